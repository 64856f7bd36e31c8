"""An API reference's members are named, cut and cited one by one. Each page is a likeness of real output."""

import json

import pytest

import crawler
from crawler.parse.chunking.chunks import chunk
from crawler.parse.chunking.places import locate, places
from crawler.parse.redact import redacted
from tests.support.html_pages import SENTENCE, read

LONG = f"<p>{' '.join([SENTENCE] * 5)}</p>"


def sphinx(*members, after=""):
    entries = "".join(
        f"<dl><dt class=sig id=pkg.Pool.{name}><span class=descname>{name}</span>()<dd>{text}</dl>"
        for name, text in members
    )
    return (
        "<main><h1 id=pool>Pool</h1><dl><dt class=sig id=pkg.Pool>class <span class=descname>Pool</span>"
        f"<dd>{LONG}{entries}</dl>{after}</main>"
    )


def made_by(generator, title, body):
    return f"<meta name=generator content='{generator}'><title>{title}</title>{body}"


PAGES = {
    "Sphinx": (sphinx(("close", LONG)), "Pool > pkg.Pool.close", "pkg.Pool.close"),
    "Sphinx, C++": (
        "<main><h1>Pool</h1><dl><dt class=sig id=_CPPv44Pool><span class=descclassname>db::</span>"
        f"<span class=descname>Pool</span><dd>{LONG}<dl><dt class=sig id=_CPPv4N4Pool5closeEv>void "
        f"<span class=descname>close</span>()<dd>{LONG}</dl></dl></main>",
        "Pool > db::Pool::close",
        "_CPPv4N4Pool5closeEv",
    ),
    "mkdocstrings": (
        f"<main><h1>API</h1><h2 class=doc-heading id=pkg.Pool>Pool</h2>{LONG}"
        f"<h3 class=doc-heading id=pkg.Pool.close>close()</h3>{LONG}</main>",
        "API > pkg.Pool.close",
        "pkg.Pool.close",
    ),
    "rustdoc": (
        made_by("rustdoc", "Pool in db - Rust", f"<section id=main-content><h1>Struct Pool</h1>{LONG}")
        + f"<section id=method.close-1><h4 class=code-header>pub fn close(&amp;self)</h4></section>{LONG}",
        "Struct Pool > db::Pool::close",
        "method.close-1",
    ),
    "Javadoc": (
        made_by("javadoc/ClassWriter", "Pool", "<main><div class=header><div class=sub-title>Package org.db")
        + f"</div><h1 class=title>Class Pool&lt;T&gt;</h1></div>{LONG}<section class=details>"
        f"<section class=detail id='close(int)'><h3>close</h3>{LONG}",
        "Class Pool<T> > org.db.Pool.close",
        "close(int)",
    ),
    "Dokka": (
        "<main><div pageids=x><div class=breadcrumbs><a href=/m>core</a><a href=/p>org.db</a>"
        f"<span class=current>Pool</span></div><h1>Pool</h1>{LONG}<a anchor-label=close id=7%2FFunctions></a>"
        f"<div>close</div>{LONG}",
        "Pool > org.db.Pool.close",
        "7%2FFunctions",
    ),
    "TypeDoc": (
        "<header class=tsd-page-toolbar></header><div class=col-content><div class=tsd-page-title>"
        "<ul class=tsd-breadcrumb><li><a href=../index.html>Project</a><li><a href=../modules/db.html>db</a>"
        f"<li><a href=''>Pool</a></ul><h1>Class Pool</h1></div>{LONG}<section class=tsd-member>"
        f"<h3 id=close><code class=tsd-tag>Static</code><span>close</span></h3>{LONG}",
        "Class Pool > db.Pool.close",
        "close",
    ),
    "Doxygen": (
        made_by("Doxygen 1.9", "Pool", "<div class=headertitle><div class=title>db::Pool&lt; T &gt; Class ")
        + f"Template Reference</div></div><div class=contents>{LONG}<h2>Functions</h2><a id=a1f></a><h2 "
        f"class=memtitle><span class=permalink><a href=#a1f>◆</a></span>close() [1/2]</h2>{LONG}",
        "db::Pool< T > Class Template Reference > Functions > db::Pool::close",
        "a1f",
    ),
    "DocFX": (
        f"<main><h1 id=Db_Pool_1 data-uid=Db.Pool`1>Class Pool</h1>{LONG}<h4 id=Db_Pool_1_Close "
        f"data-uid='Db.Pool`1.Close(System.Int32)'>Close(int)</h4>{LONG}<h5>Returns</h5>{LONG}</main>",
        "Class Pool > Db.Pool.Close",
        "Db_Pool_1_Close",
    ),
    "ExDoc": (
        made_by("ExDoc", "Db.Pool — db", f"<div id=content><h1>Db.Pool</h1>{LONG}")
        + f"<section class=detail id=close/1><h1 class=signature>close(pool)</h1>{LONG}",
        "Db.Pool > Db.Pool.close",
        "close/1",
    ),
    "a named place after an unclosed paragraph": (
        f"<main><h1>Pragmas</h1>{LONG[:-4]}<a name=pragma_optimize></a><i style=display:none>x</i><hr>"
        f"<p>PRAGMA optimize;<br>PRAGMA optimize(MASK);{LONG}",
        "Pragmas > optimize",
        "pragma_optimize",
    ),
    "a named place": (
        f"<main><h1>Pragmas</h1>{LONG}<a name=pragma_busy_timeout></a><p><b>PRAGMA busy_timeout;</b>{LONG}",
        "Pragmas > busy_timeout",
        "pragma_busy_timeout",
    ),
}


@pytest.mark.parametrize("generator", PAGES)
def test_a_member_has_its_own_chunk_under_its_qualified_name(generator):
    html, section, anchor = PAGES[generator]
    last = crawler.chunk(read(html))[-1]
    assert (last.section, last.anchor) == (section, anchor)
    assert last.definitions == ((section.rpartition(" > ")[2], anchor),)


def test_short_members_share_a_chunk_and_keep_their_anchors():
    chunks = crawler.chunk(read(sphinx(("open", LONG), ("size", "Its size."), ("name", "Its name."))))
    assert chunks[-1].section == "Pool > pkg.Pool.open"
    assert [anchor for _, anchor in chunks[-1].definitions] == [
        f"pkg.Pool.{name}" for name in ("open", "size", "name")
    ]


def test_text_after_a_member_is_not_the_members():
    last = crawler.chunk(read(sphinx(("close", LONG), after=LONG)))[-1]
    assert (last.section, last.anchor, last.definitions) == ("Pool", "pool", ())


def test_each_part_of_a_long_member_opens_with_its_signature():
    parts = [one for one in crawler.chunk(read(sphinx(("close", LONG * 4))), 100) if "close" in one.section]
    assert len(parts) == 4
    assert all(part.text.startswith("`close()`\n\n") for part in parts)
    assert [bool(part.definitions) for part in parts] == [True, False, False, False]


def test_stored_anchors_give_the_same_chunks():
    page = read(sphinx(("open", LONG), ("close", LONG), after=LONG))
    assert chunk(page.markdown, anchors=json.loads(json.dumps(page.anchors))) == crawler.chunk(page)


def test_a_redacted_name_is_in_no_chunk():
    page = redacted(read(sphinx(("secret", LONG), ("close", LONG))), ["secret"])
    assert "secret" not in repr(crawler.chunk(page))
    assert crawler.chunk(page)[-1].section == "Pool > pkg.Pool.close"


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("## `-n`, `--dry-run`", ["-n", "--dry-run"]),
        ("**--[no-]tags**", ["--tags", "--no-tags"]),
        ("### `fs.open(path[, flags])`", ["fs.open"]),
        ("## ALLOWED_HOSTS", ["ALLOWED_HOSTS"]),
        ("- `max_retries` (int): how often", ["max_retries"]),
        ("| Name | Use |\n| --- | --- |\n| `--jobs` | Not with `--serial` |", ["--jobs"]),
        ("## Node.js", []),
        ("## git-fetch(1)", []),
        ("- `max_retries` is now read twice", []),
        ("- `--jobs`", []),
        ("```\n# max_retries\n```", []),
    ],
)
def test_options_and_settings_are_found_in_plain_markdown(line, names):
    [only] = crawler.chunk(f"# Use\n\n{line}\n\nWords.")
    assert [name for name, _ in only.definitions] == names


def test_a_page_at_a_route_is_cited_without_a_second_fragment():
    page = read(sphinx(("close", LONG)), "https://docs.example/#/pool", hash_routes=True)
    assert {(one.anchor, *dict(one.definitions).values()) for one in crawler.chunk(page)} == {(None, "")}


def test_the_id_of_an_icon_or_a_button_is_no_anchor():
    heading = "<h2>Pay<svg><symbol id=unlocked /></svg><button id=copy></button></h2>"
    assert read(f"<main><h1>API</h1>{LONG}{heading}{LONG}</main>").anchors == ()


@pytest.mark.parametrize(
    ("wanted", "first", "last"),
    [
        ("#pkg.Pool.open", "`open()`", "Opens."),
        ("Pool.open", "`open()`", "Opens."),
        ("POOL::close()", "`close()`", "Closes."),
        ("pkg.Pool", "`class Pool`", "Closes."),
        ("Pool > Tuning", "## Tuning", "Tunes."),
        ("#older", "## Tuning", "Tunes."),
        ("tun", "## Tuning", "Tunes."),
    ],
)
def test_a_place_is_found_by_its_anchor_name_or_heading(wanted, first, last):
    page = read(
        sphinx(
            ("open", "Opens."),
            ("close", "Closes."),
            after="<p>More.<a name=older></a><h2 id=tuning>Tuning</h2><p>Tunes.",
        )
    )
    place = locate(page.markdown, page.anchors, wanted)
    lines = list(filter(None, page.markdown.split("\n")[place.start : place.end]))
    assert (lines[0], lines[-1]) == (first, last)
    assert place in places(page.markdown, page.anchors)
    assert locate(page.markdown, page.anchors, "absent") is None


def test_a_named_place_in_a_layout_table_leaves_its_row_as_it_reads():
    rows = "".join(
        f"<tr><td><a id={name}></a>{kind}<td>{name}" for kind, name in [("size_t", "a"), ("int", "b")]
    )
    page = read(f"<main><table class=memberdecls>{rows}</table></main>")
    assert (page.markdown, page.anchors) == ("size_t a\n\nint b\n", ((0, "a"), (2, "b")))
