"""The manual is true: its commands run, its links lead somewhere, and its reference is current."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from crawler import limits
from crawler.cli import main
from crawler.store.database import open_writer
from tests.support.crawled import Crawled
from tests.support.site import html

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TIMEOUTS = "<p>To set a timeout, pass the seconds to wait for a slow server.</p>"
# These never end by themselves or need servers of their own. Their tests are elsewhere; here they are parsed.
NOT_RUN = re.compile(
    r"crawler (serve|mcp)\b|--(watch|proxy|cluster|endpoint|model|country)\b|https?://(?!docs\.example\.com)"
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("crawler ")]


def parse(line):
    words = shlex.split(re.split(r" [>|] ", line)[0], comments=True)
    root = click.Context(main, **main.context_settings)
    main.get_command(root, words[1]).make_context(words[1], words[2:], parent=root)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "(?:python|sql)")], ids=lambda page: page.name
)
async def test_a_pages_examples_run(page, site, crawl, db, tmp_path):
    def local(text):
        text = text.replace("https://docs.example.com", site.origin)
        return text.replace("docs.example.com", site.origin.removeprefix("http://"))

    def run(*command):
        path = os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))
        done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True)
        assert done.returncode == 0, (command, done.stderr.decode())

    site.page("/guide/", links=["/guide/install"])
    site.page("/guide/install", TIMEOUTS)
    await crawl(site.url("/guide/"))
    (tmp_path / "seeds.txt").write_text(site.url("/guide/"))
    (tmp_path / "page.html").write_text(html("Timeouts", TIMEOUTS))
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text("# Our tool\n\nIt has a manual of its own.")
    (tmp_path / "questions.jsonl").write_text(json.dumps({"question": "timeout", "url": "guide/install"}))
    for line in commands(page):
        parse(line) if NOT_RUN.search(line) else run("sh", "-c", local(line))
    for program in blocks(page, "python"):
        run(sys.executable, "-c", local(program))
    for statement in "".join(blocks(page, "sql")).splitlines():
        Crawled(db).sql(statement)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_the_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert generator["REFERENCE"].read_text("utf-8") == generator["reference"](), "run: make reference"


def test_every_limit_is_in_the_table():
    table = (ROOT / "docs" / "limits.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if name.endswith("_BYTES"):
            assert f"| {value / limits.MIB:g} MiB |" in table or f"| {value // 1024} KiB |" in table, name
        elif name.isupper() and name != "MIB":
            assert re.search(rf"\| {value:,}\b(?!,)", table), name


def test_every_column_of_the_views_is_documented(db):
    manual = (ROOT / "docs" / "database.md").read_text("utf-8")
    with open_writer(db, create=True) as connection:
        for view in ("pages", "chunks", "citations"):
            section = manual.partition(f"## `{view}`")[2].partition("\n## ")[0]
            columns = [row["name"] for row in connection.execute(f"PRAGMA table_info({view})")]
            assert [column for column in columns if f"`{column}`" not in section] == []
