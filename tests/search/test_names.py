import pytest

import crawler
from crawler import Corpus
from crawler.store.database import open_writer, transaction
from crawler.store.format_2.search import fill
from tests.support.search import SITE, names, serving, write

PAGES = {
    "queues": "# Queues\n\nIt hands items over.\n\n`get()`\n\nTake one.\n\n`put(item)`\n\nAdd one.",
    "guide": "# Using asyncio.Queue.put\n\nCall asyncio.Queue.put often. Queue.put, Vec::push and"
    " --dry-run help. POST /invoices may fail with E0308. See the rate limits, and rate limits again.",
    "threads": "# Threads\n\n`put(item)`\n\nBlock until there is room.",
    "vec": "# Struct Vec\n\n## `push(value)`\n\nAppend an element.",
    "cli": "# Options\n\n- `--force`: Go on regardless.\n- `--dry-run`: Show what would happen.",
    "create": "# Billing\n\n## POST /invoices\n\nCreate one.",
    "send": "# Invoices\n\n## POST /invoices/{id}/send\n\nPOST invoices to send invoices.",
    "errors": "# Errors\n\n| Code | Meaning |\n|---|---|\n| E0307 | No receiver |\n| E0308 | Wrong type |",
    "summary": "# Summary\n\n| Member | Use |\n|---|---|\n| `Queue.put()` | Put an item in a queue |",
    "flags": "# Flags\n\n`-q, --quiet`\n\nSay less.\n\n## W0101\n\nUnreachable.\n\n## W0102\n\nUnsafe.",
    "limits": "# 4.2. Rate limits\n\nTen a second.",
}
ANCHORS = {
    "queues": ((4, "get", "asyncio.Queue.get", None), (8, "put", "asyncio.Queue.put", None)),
    "threads": ((2, "put", "threads.Pool.put", None),),
    "flags": ((2, "option-q", "-q", 5), (6, "W0101"), (10, "W0102")),
    "vec": ((2, "method.push", "std::vec::Vec::push", None),),
}


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "crawl.db"
    for name, markdown in PAGES.items():
        write(path, {name: markdown}, anchors=ANCHORS.get(name, ()))
    with Corpus(path) as corpus, serving() as endpoint:
        corpus.embed(model="words", endpoint=endpoint.url)
        yield corpus


@pytest.mark.parametrize("mode", ["keyword", "vector", "hybrid"])
@pytest.mark.parametrize(
    ("query", "link"),
    [
        ("asyncio.Queue.put", "queues#put"),
        ("Queue.put", "queues#put"),
        ("`queue.get()`", "queues#get"),
        ("Queue.put(item, timeout)", "queues#put"),
        ("What is asyncio.queues.Queue.put?", "queues#put"),
        ("Pool.put", "threads#put"),
        ("Vec::push", "vec#method.push"),
        ("--dry-run", "cli"),
        ("POST /invoices", "create"),
        ("E0308", "errors"),
        ("--quiet", "flags#option-q"),
        ("W0101", "flags#W0101"),
        ("W0102", "flags#W0102"),
        ("rate limits", "limits"),
    ],
)
def test_a_name_finds_its_definition_first(manual, mode, query, link):
    first = manual.search(query, mode=mode)[0]
    assert (first.link, first.weak) == (SITE + link, False)


def test_a_definition_goes_with_its_text(path, corpus):
    write(path, {"cli": PAGES["cli"], "guide": PAGES["guide"]})
    write(path, {"cli": "# Options\n\nThere are none."})
    assert names(corpus.search("--dry-run")) == ["guide"]


def test_an_option_is_looked_up_in_the_product_that_is_named(path, corpus):
    for product in "alpha", "beta":
        page = f"# Options\n\n- `--force`: Go on, whatever {len(product)} checks say."
        write(path, {product: page}, source=f"docs.{product}.example")
    assert [names(corpus.search(f"{product} --force"))[0] for product in ("alpha", "beta")] == [
        "alpha",
        "beta",
    ]
    assert names(corpus.search("--force", source="docs.beta.example")) == ["beta"]


def test_a_page_of_format_1_gets_its_names_from_its_anchors_and_keeps_them(path, corpus):
    write(path, {"guide": PAGES["guide"]})
    write(path, {"queues": PAGES["queues"]}, anchors=((4, "asyncio.Queue.get"), (8, "asyncio.Queue.put")))
    write(
        path,
        {"vec": "# Struct std::vec::Vec\n\n## pub fn push(value)\n\nAppend."},
        anchors=((2, "method.push"),),
    )
    with open_writer(path) as db, transaction(db):
        db.execute("DELETE FROM definitions")
        fill(db)
    for _ in range(2):
        links = [corpus.search(name)[0].link for name in ("Queue.put", "Vec::push")]
        assert links == [SITE + "queues#asyncio.Queue.put", SITE + "vec#method.push"]
        crawler.rechunk(db=path, chunk_tokens=300)


async def test_a_member_that_shares_its_chunk_is_shown_under_its_own_name(site, crawl):
    member = '<dl class="py exception"><dt class="sig" id="net.{0}">net.{0}</dt><dd>{0}.</dd></dl>'
    site.page("/", "".join(map(member.format, ("Refused", "Timeout", "Closed"))), title="Errors")
    corpus = await crawl(site)
    assert len(corpus.chunks()) == 1
    hit = corpus.read("search", "net.Timeout")[0]
    assert (hit.anchor, hit.section) == ("net.Timeout", "Errors > net.Timeout")
