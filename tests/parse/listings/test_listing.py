import gzip
import random
from datetime import UTC, datetime

import pytest

from crawler import limits
from crawler.models import Entry, Listing, Refusal
from crawler.parse.listings.listing import read_listing

SITE = "https://a.example"
A, B = f"{SITE}/a", f"{SITE}/b?x=1&y=2"
ENTRIES = f"<url><loc>{A}</loc></url><url><loc>{SITE}/b?x=1&amp;y=2</loc></url>"
SITEMAP = (
    f'<?xml version="1.0"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRIES}</urlset>'
)
LLMS = f"# Manual\n\n> What it is.\n\n## Guides\n\n- [A]({A}): first\n- [B](/b?x=1&y=2)\n"


def read(body, path="/anything"):
    return read_listing(body if isinstance(body, bytes) else body.encode(), SITE + path)


def addresses(entries):
    return [entry.url for entry in entries]


@pytest.mark.parametrize(
    "body",
    [
        SITEMAP,
        f"<urlset>{ENTRIES}{ENTRIES}</urlset>",
        SITEMAP.replace("<", "<sm:").replace("<sm:/", "</sm:").replace("<sm:?", "<?"),
        f"\r\n\r\n<br /><b>Warning</b>: größe\r\n{SITEMAP}<script>if (a < b) c()</script>",
        "<b>Deprecated</b>: an old call in <b>map.php</b> on line 3<br />\n" * 20 + SITEMAP,
        f"<!-- <html> -->{SITEMAP}",
        SITEMAP.replace("&amp;", "&"),
        SITEMAP.replace("&amp;", "&amp;amp;"),
        SITEMAP.replace("&amp;", "&#38;").replace("<loc>", "<loc>\n  \x0b"),
        SITEMAP.replace(SITE, ""),
        SITEMAP.replace("https://", ""),
        SITEMAP.replace("</url>", "<image:image><image:loc>/i</image:loc></image:image></url>"),
        f"<urlset><url><loc>{A}</loc></url></urlset><?xml version='1.0'?>"
        f"<urlset><url><loc>{B}</loc></url></urlset>",
        f"<URLSET><URL><LOC>{A}</LOC></URL><url><loc><![CDATA[{B}]]></loc></url><url><loc/></url></URLSET>",
        SITEMAP.encode("utf-16"),
        SITEMAP.encode("utf-8-sig"),
        gzip.compress(SITEMAP.encode(), mtime=0),
        gzip.compress(gzip.compress(SITEMAP.encode(), mtime=0), mtime=0),
        f"{A}\r\n\r\n{B}\r\n".encode("utf-16"),
        f'URL\n"{A}",\n{B}\t2024-05-01\n',
        f"<rss><channel><link>/</link><image><url>/i</url></image><item><link>{A}</link><guid>/z</guid></item>"
        f"<item><guid>{B}</guid></item></channel></rss>",
        f'<feed xml:base="{SITE}/x/"><link href="/"/>'
        '<entry><link rel="edit" href="/e"/><link href="../a"/></entry>'
        f'<entry><link rel="alternate" href="{B}"/></entry></feed>',
    ],
)
def test_sitemaps_as_they_really_are(body):
    listing = read(body)
    assert (listing.format, addresses(listing.pages), listing.listings, listing.problem) == (
        "sitemap",
        [A, B],
        (),
        "",
    )


def test_a_declared_encoding_is_honoured():
    body = '<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>/é</loc></url></urlset>'
    assert addresses(read(body.encode("latin-1")).pages) == [f"{SITE}/%C3%A9"]


def test_an_index_names_listings_but_never_itself():
    children = "".join(f"<sitemap><loc>{path}</loc></sitemap>" for path in ("/one", "/index"))
    assert read(f"<sitemapindex>{children}</sitemapindex>", "/index") == Listing(
        "sitemap", (), (Entry(f"{SITE}/one"),)
    )


def test_a_sitemap_listed_as_a_page_is_a_listing():
    listing = read("<urlset><url><loc>/sitemap-2.xml.gz</loc></url><url><loc>/sitemaps</loc></url></urlset>")
    assert addresses(listing.listings) == [f"{SITE}/sitemap-2.xml.gz"]
    assert addresses(listing.pages) == [f"{SITE}/sitemaps"]


def test_translations():
    links = '<xhtml:link rel="alternate" hreflang="pt_BR" href="/pt/a"/><xhtml:link rel="amphtml" href="/m"/>'
    assert read(f"<urlset><url>{links}<loc>/a</loc></url></urlset>").pages == (
        Entry(A, None, (("pt-br", f"{SITE}/pt/a"),)),
    )


@pytest.mark.parametrize(
    "written",
    [
        *["2024-05-01", "2024-05", " 2024/5/1 ", "20240501", "2024-05-01Z", "1714521600", "1714521600000"],
        *["2024-05-01T02:00+02:00", "2024-05-01T00:00:00.0000000Z", "2024-05-01 00:00:00 UTC"],
        *["2024-05-01 02:00:00 +0200", "Wed, 01 May 2024 00:00:00 GMT"],
    ],
)
def test_odd_dates(written):
    [entry] = read(f"<urlset><url><loc>/a</loc><lastmod>{written}</lastmod></url></urlset>").pages
    assert entry.lastmod == datetime(2024, 5, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "written", ["", "None", "0001-01-01T00:00:00Z", "1970-01-01", "2024-13-45", "01/02/2024"]
)
def test_a_useless_date_costs_only_the_date(written):
    assert read(f"<urlset><url><loc>/a</loc><lastmod>{written}</lastmod></url></urlset>").pages == (Entry(A),)


def test_a_file_cut_anywhere_gives_whole_entries_and_says_so():
    for end in range(SITEMAP.index("<urlset ") + 8, len(SITEMAP)):
        listing = read(SITEMAP[:end])
        assert addresses(listing.pages) == [A, B][: SITEMAP[:end].count("</url>")]
        assert "line 2" in listing.problem


def test_ampersands_survive_in_a_file_of_many_blocks():
    expected = [f"{SITE}/{n}?a=1&b=2&c=3&d=4" for n in range(8_000)]
    entries = "".join(f"<url><loc>{url.replace('&', '&amp;', 2)}</loc></url>" for url in expected)
    assert addresses(read(f"<urlset>{entries}</urlset>").pages) == expected


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ('<!DOCTYPE u [<!ENTITY e SYSTEM "x">]><urlset><url><loc>&e;</loc></url></urlset>', "entities"),
        ("<urlset>" + "<a>" * 2_000, "nested"),
        ("<urlset><url><loc>" + "a" * 6_000_000, "megabytes"),
    ],
    ids=["entities", "nesting", "endless"],
)
def test_hostile_xml_is_stopped(body, problem):
    listing = read(body)
    assert not listing.pages
    assert problem in listing.problem


@pytest.mark.parametrize("body", [SITEMAP, LLMS, f"{A}\n{B}\n"])
def test_entries_past_the_limit_are_reported(body, monkeypatch):
    monkeypatch.setattr(limits, "LISTING_ENTRIES", 1)
    listing = read(body)
    assert (addresses(listing.pages), listing.problem) == ([A], "it has more than 1 entries")


def test_a_gzip_bomb_is_refused():
    with pytest.raises(Refusal, match="larger than the limit"):
        read(gzip.compress(bytes(limits.MIB)) * 51)


@pytest.mark.parametrize("path", ["/sitemap.xml", "/llms.txt"])
@pytest.mark.parametrize(
    "body",
    [
        "",
        "Not found",
        '{"error": "see https://a.example/help"}',
        f"Moved to\n{A}\n",
        f"<!-- x -->\n<!DOCTYPE html><html><body><pre>{SITEMAP}\n{LLMS}</pre>",
        "<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>",
        b"%PDF-1.7\n\xff\xfe\x00",
    ],
)
def test_what_is_served_in_a_listing_s_place_is_none(body, path):
    assert read(body, path) is None


@pytest.mark.parametrize(
    "body",
    [
        f"# Sitemaps\n\nWrite one:\n\n```xml\n{SITEMAP}\n```\n",
        f"Sitemaps\n========\n\nWrite one::\n\n    {SITEMAP}\n",
        "A text file that explains how to list pages.\n" * 9 + SITEMAP,
        LLMS + "\nA paragraph that explains how the thing works.\n" * 5,
        "# Contents\n" + "- [Section](#section)\n" * 9,
        "# All\n" + f"- [A]({A})\n" * 2_000 + "The text of every page follows its contents.\n" * 2_000,
    ],
    ids=["fenced sitemap", "indented sitemap", "quoted sitemap", "prose", "own sections", "full text"],
)
def test_a_page_is_not_a_listing(body):
    assert read(body) is None


@pytest.mark.parametrize("path", ["/llms.txt", "/index.md"])
def test_llms_txt_under_any_name(path):
    assert read(LLMS, path) == Listing("llms", (Entry(A, label="A"), Entry(B, label="B")))


def test_under_its_own_name_a_title_is_enough():
    assert read("# Manual\n", "/docs/llms.txt") == Listing("llms")
    assert read("# Manual\n", "/docs/page.txt") is None


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("- [A](a.md)", ["/docs/a.md"]),
        (f"Base URL: {SITE}/v2\n- [A](a.md)", ["/v2/a.md"]),
        ('1. **[`f[0]`](/f_(x) "Title")**', ["/f_(x)"]),
        ("* [A](<a b.md>)\n* [B](c d.md)\n* [C](e\\_f)", ["/docs/a%20b.md", "/docs/c%20d.md", "/docs/e_f"]),
        (f"- A page: {A}.", ["/a"]),
        (f"- [{A}]({A})", ["/a"]),
        ("- [A][a]\n\n[a]: /a", ["/a"]),
        ("- [A](/a): like [B](/b) and [X](https://x.example/)", ["/a", "/b"]),
        ("Made by [X](https://x.example/). ![logo](/l.png) `[C](/c)`\n```\n- [D](/d)\n```", []),
        ("- [Mail](mailto:me@a.example)\n- [Top](#top)\n- [None]()", []),
    ],
)
def test_links_of_llms_txt(line, paths):
    assert addresses(read(f"# T\n{line}\n", "/docs/llms.txt").pages) == [SITE + path for path in paths]


def test_llms_txt_names_further_lists_and_other_hosts():
    listing = read(
        f"See {SITE}/api/llms.txt.\n- [Full](/llms-full.txt)\n- [Map](/sitemap.xml)\n- [X](https://x.example/)",
        "/llms.txt",
    )
    assert addresses(listing.listings) == [f"{SITE}/api/llms.txt", f"{SITE}/sitemap.xml"]
    assert addresses(listing.pages) == [f"{SITE}/llms-full.txt", "https://x.example/"]


def test_damage_never_raises_or_yields_a_bad_address():
    chance = random.Random(1)
    pieces = [
        b"<",
        b">",
        b"&",
        b"</files>",
        b"<![CDATA[",
        b"\xff",
        b"\0",
        b"](",
        b"\n",
        b"<url>",
        b"</url>",
        b"",
    ]
    for _ in range(1_500):
        body = bytearray(chance.choice([SITEMAP, LLMS]).encode())
        for _ in range(3):
            start = chance.randrange(len(body))
            body[start : start + chance.randrange(9)] = chance.choice(pieces)
        listing = read(bytes(body), "/llms.txt") or Listing("llms")
        assert all(url.startswith(("http://", "https://")) for url in addresses(listing.pages))


def test_an_llms_txt_link_keeps_its_text_as_a_label():
    lines = [
        "# Docs",
        "- [Getting started](/a.md): read [this](/b.md) too",
        "- [`items[0]` &amp; \\[more\\]](/c.md)",
        "- [**Bold**](/d.md)",
        "- https://docs.test/e.md",
    ]
    listing = read_listing("\n".join(lines).encode(), "https://docs.test/llms.txt")
    assert [page.label for page in listing.pages] == [
        "Getting started",
        "this",
        "items[0] & [more]",
        "Bold",
        "",
    ]


def test_undeclared_prefixes_cost_nothing_and_hide_no_damage():
    entry = "<url><loc xmlns=''>/{}</loc><image:image x:y='1'><image:loc>/i</image:loc></image:image></url>\n"
    start = "<urlset xmlns='not a uri'>" + "".join(map(entry.format, range(6_000)))
    whole, damaged = read(start + "</urlset>"), read(start + "<url><loc>/half</url>" + entry + "</urlset>")
    assert addresses(whole.pages) == addresses(damaged.pages) == [f"{SITE}/{n}" for n in range(6_000)]
    assert whole.problem == ""
    assert damaged.problem == "its XML is damaged at line 6001: Opening and ending tag mismatch"
