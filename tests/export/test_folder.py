import re

import pytest
import yaml

from crawler.export.columns import PAGES
from crawler.export.markdown import file_name, write_markdown
from crawler.export.target import new_file, new_folder

SITE = "https://docs.example"


def page(path, **fields):
    return {**dict.fromkeys(PAGES), "url": SITE + path, "source": "docs", "markdown": path, **fields}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/", "docs.example/index.md"),
        (":8080/Guide/Intro.html", "docs.example-8080/guide/intro.md"),
        ("/a?page=2#/route", "docs.example/a-page-2-route.md"),
        ("/%E6%BC%A2%E5%AD%97", "docs.example/漢字.md"),
        ("/%2e%2e/..%2f..%5cup", "docs.example/_/up.md"),
        ("/CON/aux.txt", "docs.example/_con/_aux.txt.md"),
        ("/.git/-rf%00%0a", "docs.example/git/rf.md"),
    ],
)
def test_a_name_follows_the_address_and_is_safe_everywhere(path, name):
    assert str(file_name(page(path))) == name


def test_addresses_that_share_a_name_each_get_a_file(tmp_path):
    paths = ["/a", "/A", "/a.html", "/a.md", "/a.md/b", "/a/", "/a/index", "/%C3%A9", "/e%CC%81"]
    paths += [f"/{'漢' * 300}{n}" for n in range(2)] + [f"{'/deep' * 200}{n}/x" for n in range(2)]
    pages = [*map(page, paths), page("/a", source="other"), page("/a", country="de")]
    write_markdown(pages, tmp_path)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    bodies = [file.read_text("utf-8").splitlines()[-1] for file in files]
    assert sorted(bodies) == sorted(one["markdown"] for one in pages)
    assert max(len(str(file.relative_to(tmp_path)).encode()) for file in files) < 220


@pytest.mark.parametrize("title", ['a: "b"\n---\nurl: c', "no", "1.10", "#x\x85\u2028\x7f🙂", "&a [*a]"])
def test_front_matter_gives_a_title_back_as_it_was(tmp_path, title):
    write_markdown([page("/a", title=title, aliases=[SITE + "/b"], markdown="---\nText\n")], tmp_path)
    text = (tmp_path / "docs.example" / "a.md").read_text("utf-8")
    _, head, body = re.split("^---\n", text, maxsplit=2, flags=re.MULTILINE)
    assert yaml.safe_load(head) == {
        "url": SITE + "/a",
        "aliases": [SITE + "/b"],
        "source": "docs",
        "title": title,
    }
    assert body == "\n---\nText\n"


def test_an_interrupted_export_leaves_things_as_they_were(tmp_path, db):
    earlier = tmp_path / "chunks.jsonl"
    earlier.write_text("earlier")
    with (
        pytest.raises(KeyboardInterrupt),
        new_file(earlier, db) as file,
        new_folder(tmp_path / "md") as folder,
    ):
        file.write_text("half")
        write_markdown([page("/a")], folder)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "earlier"
