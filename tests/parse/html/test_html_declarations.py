import itertools

import pytest

from crawler import limits, urls
from crawler.parse.html import extract_html
from tests.support.html_pages import URL, read

SITE = "https://docs.example"


def test_links_are_distinct_and_in_order():
    page = read(
        "<link rel=next href=next><link rel=stylesheet href=s.css><nav><a href=/a#x>a</a></nav>"
        "<main><a href='/a?utm_source=x'>a</a><a href=../b rel=nofollow>b</a><a href=mailto:a@b.example>m</a>"
        "<map><area href=/c></map><iframe src=/d></iframe></main>"
    )
    assert page.links == tuple(SITE + path for path in ("/guide/next", "/a", "/b", "/c", "/d"))


def test_base_applies_to_links_and_to_the_markdown():
    page = read("<base href=/v2/><p>See <a href=c>c</a>")
    assert (page.links, page.markdown) == ((f"{SITE}/v2/c",), f"See [c]({SITE}/v2/c)\n")


def test_frames_are_followed():
    assert read("<frameset><frame src=/a><frame src=/b></frameset>").links == (f"{SITE}/a", f"{SITE}/b")


def test_hash_routes():
    html = "<a href=#/a>a</a><a href=#top>top</a>"
    assert read(html).links == (URL,)
    assert read(html, hash_routes=True).links == (f"{URL}#/a", URL)


def test_cached_links_are_those_of_a_fresh_resolution():
    bases = [f"{SITE}/a/b", f"{SITE}/a/c?x=/y", f"{SITE}/a/", f"{SITE}/d/b", "http://docs.example/a/b"]
    hrefs = [
        "",
        "x",
        "?q",
        " ?q",
        "/x",
        "//o.example",
        "https:",
        "https:x",
        "https:?q",
        "\\x",
        "..",
        "a b #c",
    ]
    for base, href in itertools.product(bases, hrefs):
        expected = tuple(filter(None, [urls.resolve(href, base)]))
        assert read(f"<a href='{href}'>x</a>", base).links == expected, (base, href)


def test_links_are_capped(monkeypatch):
    monkeypatch.setattr(limits, "LINKS_PER_PAGE", 2)
    assert len(read("<a href=1>a</a><a href=2>a</a><a href=3>a</a>").links) == 2


@pytest.mark.parametrize(("url", "target"), [("", "b.html#c"), ("file:///d/a.html", "file:///d/b.html#c")])
def test_a_page_from_a_file(url, target):
    page = read(f"<p>See <a href=b.html#c>b</a> or <a href={SITE}>us</a>", url)
    assert page.markdown == f"See [b]({target}) or [us]({SITE}/)\n"
    assert page.links == (f"{SITE}/",)


def test_declarations():
    page = read(
        "<html lang=de_AT><link rel=canonical href=/c><link rel=alternate type=text/markdown href=page.md>"
        "<link rel=alternate hreflang=en href=/en><link rel=alternate hreflang=x-default href=/>"
        "<meta name=ROBOTS content='NoIndex, max-image-preview: none'><meta name=ourbot content=nofollow>"
        "<meta name=otherbot content=none><ul><li><a hreflang=fr href=/fr>Français</a></ul>"
        "<p>As in <a hreflang=ja href=/paper>this paper</a>.",
        agent="OurBot",
    )
    assert (page.language, page.canonical, page.twin) == ("de-AT", f"{SITE}/c", f"{SITE}/guide/page.md")
    assert page.translations == (("en", f"{SITE}/en"), ("fr", f"{SITE}/fr"))
    assert page.directives == {"noindex", "max-image-preview:none", "nofollow"}


@pytest.mark.parametrize(
    ("html", "modified"),
    [
        ("<meta property=article:modified_time content=2024-05-03T12:00:00+02:00>", "2024-05-03T10:00:00Z"),
        ("<meta http-equiv=last-modified content='Fri, 03 May 2024 10:00:00 GMT'>", "2024-05-03T10:00:00Z"),
        (
            '<script type="application/ld+json">{"dateModified": "2024-05-03"}</script>',
            "2024-05-03T00:00:00Z",
        ),
        ('<time datetime="2024-05-03T10:00:00.000Z" itemprop="dateModified">', "2024-05-03T10:00:00Z"),
        ("<meta name=revised content=yesterday><p>Copyright 2019", None),
        ('<pre>{"dateModified": "2024-05-03"}</pre>', None),
    ],
)
def test_only_a_declared_date_counts(html, modified):
    assert read(html).modified == modified


@pytest.mark.parametrize(
    "switcher",
    [
        "<div class=version-menu><a href=/v1/>v1</a><a class=is-current href=/v2/>v2</a><a href=/>All</a>",
        "<select id=version><option value=/v1/>v1<option value=/v2/ selected>v2</select>",
        '<div class="rst-versions"><dd><a href=/v1/>v1</a><dd><strong><a href=/v2/>v2</a></strong></div>',
        "<meta name=docusaurus_version content=v2><nav class=navbar><ul class=dropdown__menu>"
        "<li><a href=/v1/>v1</a><li><a href=/v2/>v2</a></ul></nav>",
    ],
)
def test_version_switchers(switcher):
    page = read(switcher)
    assert (page.version, page.versions) == ("v2", (("v1", f"{SITE}/v1/"), ("v2", f"{SITE}/v2/")))


def test_neither_a_path_nor_a_list_of_releases_declares_a_version():
    page = read(
        '<main><ul class="versions"><li><a href=/1>1.0</a><li><a href=/2>2.0</a></ul>', f"{SITE}/v2/a"
    )
    assert (page.version, page.versions) == (None, ())


@pytest.mark.parametrize(
    ("refresh", "words", "redirect"),
    [
        ("0; URL='/new'", 3, f"{SITE}/new"),
        ("0;url=/new", 0, f"{SITE}/new"),
        ("0;url=/new", 300, None),
        ("900;url=/new", 3, None),
        ("5;url=page.html", 3, None),
        ("5", 3, None),
    ],
)
def test_only_a_stub_redirects(refresh, words, redirect):
    page = read(f'<meta http-equiv=refresh content="{refresh}"><p>{"word " * words}')
    assert (page.redirect, page.defect) == (redirect, None)
    assert (f"{SITE}/new" in page.links) == ("/new" in refresh)


def test_an_encoding_declared_only_in_the_page():
    assert extract_html("<meta charset=windows-1252><p>Größe".encode("cp1252"), URL).markdown == "Größe\n"


def test_xhtml_may_close_any_element_at_once():
    assert (
        read("<script src='a'/><p>a<br/>b</p>", content_type="application/xhtml+xml").markdown == "a  \nb\n"
    )
