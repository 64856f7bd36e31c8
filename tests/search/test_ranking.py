from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler import Corpus, UsageError
from crawler.search import WEAK_MATCH, cited_context
from tests.support.search import SITE, names, write

RETRIES = "# Retries\n\nA failed task is tried again {} times, and waits a little longer before each attempt."


def site(product, count=12):
    """A manual's home page, and pages that mention the product now and then."""
    pages = {
        f"{product}/{n}": f"# Topic {n}\n\nItem {n} of {product if n % 2 else 'it'}." for n in range(count)
    }
    return {f"{product}/": f"# Welcome to {product.title()}\n\nThis is {product}.", **pages}


@pytest.mark.parametrize("source", ["docs.{}project.example/en/5.0", "127.0.0.1:8000/{number}"])
def test_a_question_prefers_the_product_that_it_names(path, search, source):
    for number, product in enumerate(["heron", "badger"]):
        pages = {**site(product), f"{product}/retries": RETRIES.format(number + 3)}
        write(path, pages, source=source.format(product, number=number))
    for product in "heron", "badger":
        assert (
            names(search(f"How often is a failed task tried again in {product}?"))[0] == f"{product}/retries"
        )


def test_histories_and_contents_give_way_unless_they_are_asked_for(path, corpus):
    write(
        path,
        {
            "guide": "# Guide\n\nThe proxy rotation moves each request to the next exit.",
            "changelog": "# Changelog\n\nFixed proxy rotation. Faster proxy rotation.",
            "contents": "# Table of contents\n\n- Proxy rotation\n- More on proxy rotation",
        },
    )
    assert names(corpus.search("how does proxy rotation work"))[0] == "guide"
    assert names(corpus.search("what changed in proxy rotation"))[0] == "changelog"


def test_a_release_is_told_from_one_with_a_longer_number(path, corpus):
    releases = ["3.2.13", "3.2.1", "3.2.4", "2.3.4"]
    write(
        path,
        {each: f"# Heron {each} release notes\n\nIt fixes bugs in 3.2. See {each}." for each in releases},
    )
    assert [names(corpus.search(f"What changed in Heron {each}?"))[0] for each in releases] == releases


@pytest.mark.parametrize(
    ("query", "page"),
    [("if let", "if"), ("how does if let work", "if"), ("the WHERE clause of a query", "where")],
)
def test_a_keyword_is_not_dropped_as_a_question_word(path, corpus, query, page):
    write(
        path,
        {
            "let": "# Bindings\n\nUse let, and let again.",
            "if": "# Patterns\n\nUse if let to match a single pattern.",
            "having": "# Groups\n\nThe HAVING clause of a query is a clause.",
            "where": "# Rows\n\nA query's WHERE clause leaves out some rows.",
        },
    )
    assert names(corpus.search(query))[0] == page


@pytest.fixture
def versions(path):
    for label, times in ("3.2", "three"), ("3.10", "up to seven or so"), ("2.0", "two"):
        pages = {
            f"{label}/retries": RETRIES.format(times),
            f"{label}/shared": "# Queues\n\nA queue has a name.",
        }
        write(path, pages, version=label)
    write(path, {"2.0/legacy": "# Spools\n\nA spool holds faxes."}, version="2.0")


@pytest.mark.usefixtures("versions")
def test_the_newest_version_comes_first_unless_another_is_named(search):
    def first(query, **options):
        hit = search(query, **options)[0]
        return hit.version, hit.url.removeprefix(SITE)

    assert first("a failed task is tried again") == ("3.10", "3.10/retries")
    assert first("a failed task is tried again in 3.2") == ("3.2", "3.2/retries")
    assert first("name of a queue") == ("3.10", "3.10/shared")
    assert first("name of a queue in v2.0") == ("2.0", "2.0/shared")
    assert first("name of a queue", version="3.2") == ("3.2", "3.2/shared")
    assert first("spool of faxes") == ("2.0", "2.0/legacy")


@pytest.mark.usefixtures("versions")
def test_a_version_filter_covers_its_series_and_names_what_exists(corpus):
    assert {hit.version for hit in corpus.search("failed task", version="v2")} == {"2.0"}
    with pytest.raises(UsageError, match=r"no page has version 3\.1; there are 3\.10, 3\.2"):
        corpus.search("failed task", version="3.1")


def test_a_newer_fork_does_not_displace_the_product_that_is_named(path, corpus):
    write(path, {"heron/retries": RETRIES.format(3)}, source="heron.example", version="1.0")
    write(path, {"badger/retries": RETRIES.format(4)}, source="badger.example", version="2.0")
    assert names(corpus.search("failed task in heron"))[0] == "heron/retries"


def test_several_sources_may_be_chosen(path, corpus):
    for name in "abc":
        write(path, {name: f"# Quota\n\nThe quota of {name}."}, source=name)
    assert sorted(names(corpus.search("quota", source=["a", "c"]))) == ["a", "c"]


def test_a_question_that_is_not_covered_is_a_weak_match(search):
    covered, uncovered = (
        search("how does a session keep cookies"),
        search("renew a passport at an embassy site"),
    )
    assert [{hit.weak for hit in hits} for hits in (covered, uncovered)] == [{False}, {True}]
    assert cited_context(uncovered).startswith(WEAK_MATCH)
    assert WEAK_MATCH not in cited_context(covered)


def test_threads_search_while_the_corpus_changes(path):
    def search_often(_):
        with Corpus(path) as corpus:
            return {names(corpus.search("session cookies"))[0] for _ in range(15)}

    with ThreadPoolExecutor(4) as pool:
        found = pool.map(search_often, range(4))
        for n in range(5):
            write(path, {f"new{n}": f"# New\n\nPage {n}."})
        assert set().union(*found) == {"cookies"}
