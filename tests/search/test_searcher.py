import json

import pytest

from crawler import UsageError
from crawler.parse.chunking.tokens import token_counter
from crawler.search import cited_context
from crawler.store.index import query_log, retrieval
from tests.support.search import MANUAL, SITE, age, names, remove, write

LONG = " ".join(f"Step {n} of the upgrade moves table number {n * 7} to the new disk." for n in range(12))


@pytest.fixture(params=["listed", "checked"])
def either_way_of_filtering(request, monkeypatch):
    if request.param == "checked":
        monkeypatch.setattr(retrieval, "_FEW", 1)  # as if a great many passages passed


def crowd(count):
    return {f"crowd{n}": f"# Proxy\n\nproxy rotation proxy rotation {n}" for n in range(count)}


def test_a_hit_cites_its_place(path, search):
    write(
        path,
        {"tls": "# TLS\n\nTrust a private certificate authority."},
        anchors=((0, "trust"),),
        language="en",
    )
    hit = search("private certificates authority")[0]
    assert (hit.link, hit.title, hit.section, hit.source) == (SITE + "tls#trust", "TLS", "TLS", "docs")
    assert [hit.excerpt[start:end] for start, end in hit.highlights] == [
        "private",
        "certificate",
        "authority",
    ]
    assert hit.age < 600
    assert json.loads(json.dumps(hit.as_json())) == hit.as_json()


def test_a_hit_has_the_id_of_its_exported_chunk(corpus):
    hit = corpus.search("cookies")[0]
    assert {chunk.id: chunk.text for chunk in corpus.chunks()}[hit.id] == hit.text


def test_the_excerpt_is_where_the_terms_gather(path, corpus):
    write(path, {"long": f"# Notes\n\nA quota exists. {LONG} Raise the quota of a bucket here. {LONG}"})
    shown = corpus.search("bucket quota")[0].excerpt
    assert "Raise the quota of a bucket" in shown
    assert shown.startswith("… ") and shown.endswith(" …") and len(shown) < 250


def test_the_excerpt_is_plain_text(path, corpus):
    text = (
        "# Limits\n\nSet **the** [quota](https://x.example/) as `a*b`.\n\n| *n* | m |\n|---|---|\n| 1 | 2 |"
    )
    write(path, {"limits": text})
    assert corpus.search("quota")[0].excerpt == "Set the quota as a*b. n m 1 2"
    hit = corpus.search("limits")[0]
    assert hit.excerpt[slice(*hit.highlights[0])] == "Limits"


@pytest.mark.parametrize("prefix", [SITE + "gr%C3%B6", SITE + "grö", "docs.example/gr"])
def test_a_url_prefix_is_taken_as_a_browser_shows_it(path, corpus, prefix):
    write(path, {"gr%C3%B6sse": "# Size\n\nOf cookies."})
    assert names(corpus.search("cookies", url_prefix=prefix)) == ["gr%C3%B6sse"]


def test_a_warm_search_follows_the_corpus(path, search):
    assert names(search("session cookies"))[0] == "cookies"
    remove(path, "cookies")
    write(path, {"bread": "# Baking\n\nUse a sourdough starter."})
    assert "cookies" not in names(search("session cookies"))
    assert "sourdough" in search("sourdough starter")[0].text
    assert not any("yeast" in hit.text for hit in search("yeast"))


@pytest.mark.parametrize(
    "chosen",
    [{"source": "other"}, {"country": "DE"}, {"language": "pt"}, {"url_prefix": SITE + "50%_"}],
)
@pytest.mark.usefixtures("either_way_of_filtering")
def test_filters_apply_before_the_cut(path, search, chosen):
    write(path, crowd(60) | {"50%x": "# Proxy\n\nproxy rotation"}, language="ptx")
    write(path, {"50%_off": f"# Far\n\n{LONG} proxy"}, source="other", country="de", language="pt-BR")
    assert names(search("proxy rotation", k=3, **chosen)) == ["50%_off"]


@pytest.mark.usefixtures("either_way_of_filtering")
def test_a_filter_finds_a_passage_beyond_the_shortlist_of_vectors(path, corpus, endpoint):
    write(path, crowd(600))
    write(path, {"far": "# Far\n\nUnrelated words."}, source="other")
    corpus.embed(model="words", endpoint=endpoint.url, batch_size=500)
    assert names(corpus.search("proxy rotation", mode="vector", source="other")) == ["far"]
    assert names(corpus.search("proxy rotation 577", mode="vector"))[0] == "crowd577"


def test_a_shared_passage_is_cited_where_the_filter_found_it(path, search):
    write(path, {"mirror/cookies": MANUAL["cookies"]}, source="mirror")
    first = search("session cookies")[0]
    assert (first.url, first.also_at) == (SITE + "cookies", (SITE + "mirror/cookies",))
    [hit] = search("session cookies", source="mirror")
    assert (hit.id, hit.url, hit.source, hit.also_at) == (first.id, SITE + "mirror/cookies", "mirror", ())


def test_fresh_and_recent(path, search):
    write(path, {"old": "# Quota\n\nThe quota is ten.", "new": "# Quota\n\nThe quota is now twenty."})
    age(path, "old", days=400)
    assert names(search("quota"))[:2] == ["old", "new"]
    assert names(search("quota", prefer_recent=True))[:2] == ["new", "old"]
    assert "old" not in names(search("quota", fresh="30d"))


def test_near_duplicates_are_one_hit(path, search):
    write(path, {f"v{n}": f"# Upgrade\n\n{LONG} Since release r{n}." for n in range(70)})
    write(path, {"other": "# Disks\n\nAn upgrade needs room."})
    hits = search("upgrade table disk", k=2)
    assert names(hits)[1] == "other"
    assert {hits[0].url, *(each.url for each in hits[0].near_duplicates)} == {
        f"{SITE}v{n}" for n in range(70)
    }


def test_look_alikes_that_differ_in_what_was_asked_stay_apart(path, corpus):
    write(path, {name: f"# Upgrade\n\n{LONG} On {name}." for name in ("linux", "windows")})
    assert sorted(names(corpus.search("upgrade linux windows"))) == ["linux", "windows"]


def test_hybrid_is_the_default_and_finds_what_is_not_embedded(path, corpus, endpoint):
    corpus.embed(model="words", endpoint=endpoint.url)
    write(path, {"late": "# Webhooks\n\nA webhook posts events to your server."})
    assert names(corpus.search("webhook events for a server"))[0] == "late"
    assert len(corpus.search("unheard")) == 3


@pytest.mark.parametrize("budget", [10, 70, 120, 3000])
def test_context_keeps_to_its_budget(corpus, budget):
    hits = corpus.search("request session dough")
    context = cited_context(hits, budget)
    assert token_counter()(context) <= budget
    fitting = corpus.search("request session dough", max_tokens=budget)
    assert cited_context(fitting) == context
    assert len(fitting) == {10: 0, 70: 1, 120: 2, 3000: 3}[budget]
    for number, hit in enumerate(fitting, 1):
        assert f"[{number}] {hit.title}\nSource: {hit.link} " in context and hit.text in context


def test_the_log_keeps_evidence_that_a_refresh_replaced(path, corpus):
    corpus.search("not recorded")
    corpus.search("dough", log=True, source="docs")
    write(path, {"bread": "# Baking\n\nBuy it instead."})
    [entry] = query_log.entries(corpus.connection)
    assert (entry["query"], entry["source"], entry["mode"]) == ("dough", "docs", "keyword")
    assert [(hit["url"], hit["text"]) for hit in entry["hits"]] == [(SITE + "bread", MANUAL["bread"])]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must"),
        ({"mode": "fuzzy"}, "fuzzy"),
        ({"mode": "vector"}, "crawler embed"),
        ({"source": "doc"}, "did you mean docs"),
    ],
)
def test_bad_options_are_named(corpus, options, message):
    with pytest.raises(UsageError, match=message):
        corpus.search("cookies", **options)
