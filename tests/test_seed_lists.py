"""The seed files that ship with the project, and the manual's page on them."""

import re
import tomllib
from pathlib import Path

import pytest

from crawler.models import Chunking
from crawler.seeds import read_seed_file
from crawler.settings.fields import SETTINGS, Settings
from crawler.settings.layers import build_chunking, build_settings, check_options, without_secrets

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/settings.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("file", sorted(ROOT.glob("seeds/*.txt")), ids=lambda file: file.name)
def test_a_list_parses_and_says_that_it_is_unchecked(file):
    text = file.read_text(encoding="utf-8")
    assert [seed.url for seed in read_seed_file(file)] == re.findall("^https://.*", text, re.MULTILINE)
    assert "Unchecked" in text


def test_the_example_shows_every_setting_and_no_literal_secret():
    seeds = read_seed_file(ROOT / "seeds/example.toml")
    shown = {key: value for seed in seeds for key, value in {**seed.defaults, **seed.own}.items()}
    assert set(shown) == set(SETTINGS)
    assert without_secrets(shown) == (shown, [])


def test_the_manual_lists_every_setting_with_its_true_default():
    rows = dict(re.findall(r"^\| `(\w+)` \| (?:`(.+?)` )?\|", MANUAL, re.MULTILINE))
    assert set(rows) == set(SETTINGS)
    defaults = check_options(tomllib.loads("\n".join(f"{key} = {rows[key]}" for key in rows if rows[key])))
    assert build_settings(defaults) == Settings()
    assert build_chunking(defaults, Chunking(20, 1, "other", "all")) == Chunking()


@pytest.mark.parametrize("example", re.findall(r"```(?:text|toml)\n(.*?)```", MANUAL, re.DOTALL), ids=len)
def test_the_manual_s_examples_parse(example, tmp_path):
    (tmp_path / "seeds").write_text(example, encoding="utf-8")
    assert len(read_seed_file(tmp_path / "seeds")) == example.count(".example/") + example.count("https://")
