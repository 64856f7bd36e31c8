import json
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.cli.crawl import crawl
from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.settings.fields import SETTINGS, Settings
from crawler.settings.layers import (
    build_chunking,
    build_settings,
    check_options,
    parse_duration,
    without_secrets,
)


def built(**raw):
    return build_settings(check_options(raw))


def test_every_setting_has_an_option_that_changes_nothing_when_it_is_absent():
    given = crawl.make_context("crawl", []).params
    assert check_options({name: given[name] for name in SETTINGS}) == {}
    given = crawl.make_context("crawl", ["--version", "3.10", "--no-keep-bodies", "--prefer-html"]).params
    expected = Settings(version="3.10", keep_bodies=False, prefer_markdown=False)
    assert built(**{name: given[name] for name in SETTINGS}) == expected


def test_a_citation_address_is_a_folder_on_the_web():
    assert built(cite_as=" HTTPS://Docs.Example/my guide").cite_as == "https://docs.example/my%20guide/"
    for wrong in ("docs.example", "javascript:alert(1)", "https://me:hunter2@docs.example/", "https://a/?b"):
        with pytest.raises(UsageError, match="cite_as must be an address") as refused:
            built(cite_as=wrong)
        assert "hunter2" not in str(refused.value)


def test_a_version_that_toml_would_round_needs_quotes():
    assert built(version=3).version == "3"
    with pytest.raises(UsageError, match="in quotes"):
        built(version=3.10)


def test_what_is_not_given_keeps_its_default():
    assert check_options({"rate": None, "include": ()}) == {}
    assert built(chunk_tokens=100) == Settings()


def test_an_empty_list_and_false_are_values():
    assert check_options({"include": [], "prefer-markdown": False}) == {
        "include": [],
        "prefer_markdown": False,
    }


@pytest.mark.parametrize(
    ("key", "written", "expected"),
    [
        ("rate", "0.5", 0.5),
        ("max_pages", "25_000", 25_000),
        ("timeout", "2m", 120),
        ("ttl", "News", 3600),
        ("ttl", timedelta(days=2), 172_800),
        ("include", "/a,b/*", ("/a,b/*",)),
        ("lang", ("EN, de", "pt_BR"), ("en", "de", "pt-br")),
        ("lang", "en,all", ("all",)),
        ("versions", "3.10,Latest", ("3.10", "latest")),
        ("country", "DE,us", ("de", "us")),
        ("follow_links", "yes", True),
        ("render", "Never", "never"),
        ("allow_hosts", ["http://Wiki.corp:8080/", "::1"], ("wiki.corp", "::1")),
        ("ttl_overrides", {"/z/*": "1h", "/a/*": "prices"}, (("/z/*", 3600), ("/a/*", 300))),
        ("ttl_overrides", ("/p?x=*=5m",), (("/p?x=*", 300),)),
        ("headers", {"X-Key": "a: b", "X-N": 2}, (("X-Key", "a: b"), ("X-N", "2"))),
        ("headers", ("X-Key: a: b",), (("X-Key", "a: b"),)),
        ("cookies", "a=1; b=x==;", (("a", "1"), ("b", "x=="))),
        ("cookies", {"a": "1"}, (("a", "1"),)),
    ],
)
def test_typed_values_become_settings(key, written, expected):
    options = json.loads(json.dumps(check_options({key: written}), sort_keys=True))
    assert getattr(build_settings(options), key) == expected
    assert check_options(options) == options


@pytest.mark.parametrize(
    ("key", "written"),
    [
        *[("rate", value) for value in ("nan", "inf", 0, -1, True, "fast", "0,5", 1e-320)],
        *[("max_pages", value) for value in (0, -1, 25.0, "25.000", True, "9" * 5000)],
        *[("timeout", value) for value in (0, "-1s", "1M", "soon", float("nan"), 1e300, True)],
        ("ttl", "weekly"),
        ("lang", "english"),
        ("versions", 3.10),
        ("country", "germany"),
        ("rotate", "always"),
        ("follow_links", "maybe"),
        ("allow_hosts", "10.0.0.0/8"),
        ("user_agent", ""),
        ("user_agent", "bot\r\nX: y"),
        ("contact", "連絡@example.com"),
        ("headers", "Host: other"),
        ("headers", ("A: 1", "a: 2")),
        ("ttl_overrides", "/a/*"),
        ("redact", "("),
    ],
)
def test_a_senseless_value_is_refused_with_its_place_and_name(key, written):
    with pytest.raises(UsageError, match=f"^here: {key} "):
        check_options({key: written}, "here")


@pytest.mark.parametrize(("typed", "meant"), [("max_page", "max_pages"), ("language", "lang")])
def test_an_unknown_key_gets_a_suggestion(typed, meant):
    with pytest.raises(UsageError, match=f"did you mean {meant}"):
        check_options({typed: 1})


@pytest.mark.parametrize(
    "raw",
    [
        {"headers": "Bearer hunter2"},
        {"headers": "Bearer hunter2: x"},
        {"headers": {"A": "hunter2\nB: c"}},
        {"cookies": "hunter2"},
        {"cookies": {"a": "hunter2; b"}},
        {"basic_auth": "hunter2"},
        {"proxy": [["hunter2"]]},
        {"redact": "hunter2("},
    ],
)
def test_an_error_never_echoes_a_secret(raw):
    with pytest.raises(UsageError) as error:
        check_options(raw)
    assert "hunter2" not in str(error.value)


def test_durations():
    assert [parse_duration(time) for time in (90, "1.5", "5m", "2 hours", "7d")] == [
        90,
        1.5,
        300,
        7200,
        604_800,
    ]
    with pytest.raises(UsageError, match="'later'"):
        parse_duration("later")


def test_variables_are_expanded_only_for_a_run(monkeypatch):
    monkeypatch.setenv("PASS", "p/a#ss\n")
    monkeypatch.setenv("JAR", "a=1; b=2")
    raw = {"proxy": "http://u-{country}:${PASS}@h:1", "basic_auth": "me:${PASS}", "cookies": "${JAR}"}
    assert "p/a" not in json.dumps(check_options(raw))
    assert built(**raw) == Settings(
        proxy=("http://u-{country}:p%2Fa%23ss@h:1",), basic_auth="me:p/a#ss", cookies=(("a", "1"), ("b", "2"))
    )


def test_a_missing_variable_is_named(monkeypatch):
    monkeypatch.delenv("DOCS_TOKEN", raising=False)
    with pytest.raises(UsageError, match="DOCS_TOKEN"):
        built(headers="Authorization: Bearer ${DOCS_TOKEN}")


def test_a_variable_cannot_add_a_header(monkeypatch):
    monkeypatch.setenv("TOKEN", "a\r\nX: y")
    with pytest.raises(UsageError, match="line break"):
        built(headers={"Authorization": "${TOKEN}"})


@pytest.mark.parametrize(
    ("key", "value", "kept"),
    [
        ("proxy", "http://host:1", True),
        ("proxy", "socks5://[2001:db8::1]:1080", True),
        ("proxy", "${PROXY}", True),
        ("proxy", "http://user:${PASS}_country-{country}@host:1", True),
        ("proxy", "host:1:user:${PASS}", True),
        ("proxy", "http://${USER}:secret@host:1", False),
        ("proxy", "http://token@host:1", False),
        ("proxy", ["http://host:1", "host:1:user:secret"], False),
        ("basic_auth", "me:${PASS}", True),
        ("basic_auth", "${USER}:secret", False),
        ("basic_auth", "token:", False),
        ("headers", "Authorization: Bearer ${TOKEN}", True),
        ("headers", "Cookie: a=${A}; b=secret", False),
        ("cookies", "a=${A}", True),
        ("cookies", "a=${A}; b=secret", False),
    ],
)
def test_literal_secrets_are_withheld(key, value, kept):
    options = check_options({key: value, "rate": 2})
    assert without_secrets(options) == ((options, []) if kept else ({"rate": 2}, [key]))


def test_paths_become_absolute_and_names_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tokenizer.json").touch()
    assert check_options({"ca_file": Path("ca.pem"), "tokenizer": "tokenizer.json"}) == {
        "ca_file": str(Path.cwd() / "ca.pem"),
        "tokenizer": str(Path.cwd() / "tokenizer.json"),
    }
    names = {"chromium": "chromium", "tokenizer": "org/model"}
    assert check_options(names) == names


def test_chunking_changes_only_what_is_given():
    options = check_options({"chunk_tokens": "256", "chunk_links": "none", "rate": 2})
    assert build_chunking(options, Chunking(overlap=8)) == Chunking(256, 8, links="none")
    with pytest.raises(UsageError, match="overlap"):
        build_chunking({"overlap": 512}, Chunking())


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.text("a1=:; ,${}@/."),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab /"), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(sorted(SETTINGS)), VALUES)
def test_any_value_is_refused_or_can_be_stored_and_checked_again(key, value):
    try:
        options = check_options({key: value})
    except UsageError as error:
        assert str(error).startswith(key)
    else:
        assert check_options(json.loads(json.dumps(options, allow_nan=False))) == options
