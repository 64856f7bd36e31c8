import random
import re

import pytest

from crawler import limits
from crawler.models import Refusal
from crawler.parse.html import extract_html
from crawler.reasons import Reason
from tests.support.html_pages import SENTENCE, URL, convert, read

SCRIPT = "<script src=app.js></script>"
SPHINX = "<div class=bodywrapper><div class=body role=main>{}</div></div>"
CONSENT = "We use cookies to give you the best experience, and to measure how our site is used. "
LOGIN_FORM = "<form><label>User</label><input><label>Password</label><input type=password></form>"


@pytest.mark.parametrize(
    ("defect", "html"),
    [
        (Reason.SOFT_404, "<h1>Page Not Found</h1><p>We could not find what you were looking for."),
        (
            Reason.SOFT_404,
            "<title>404 | Acme</title><main><p>Nothing here. <a href=/>Return to the start</a>",
        ),
        (Reason.SOFT_404, "<h1>Oops! That page can’t be found.</h1>"),
        (Reason.SOFT_404, "<h1>Seite nicht gefunden</h1>"),
        (Reason.BOT_WALL, f"<title>Just a moment...</title>{SCRIPT}"),
        (Reason.BOT_WALL, "<p>Please verify you are a human.</p><div class=g-recaptcha></div>"),
        (Reason.BOT_WALL, "<h1>docs.example</h1><form id=challenge-form></form>"),
        (Reason.LOGIN, f"<title>Sign in - Acme</title><main><p>{SENTENCE}</p>{LOGIN_FORM}</main>"),
        (Reason.LOGIN, f"<h1>Welcome back</h1>{LOGIN_FORM}"),
        (
            Reason.NEEDS_BROWSER,
            f"<noscript>You need to enable JavaScript.</noscript><div id=root></div>{SCRIPT}",
        ),
        (Reason.NEEDS_BROWSER, "<div id=app>Loading...</div><script>window.$docsify = {}</script>"),
        (Reason.NEEDS_BROWSER, f"<h1>Acme API</h1><div id=swagger-ui></div>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, f"<nav><a href=/>Home</a></nav><main></main><footer>© Acme</footer>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, "<p>This site requires JavaScript."),
        (Reason.NEEDS_BROWSER, f"<div>Wird geladen …</div>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, f"<main><p>読み込み中...</p></main>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, f"<div id=site></div><div><p>{CONSENT}<button>Accept</button></div>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, f"<div id=root></div><h2>Your privacy</h2><p>{CONSENT * 3}</p>{SCRIPT}"),
        (Reason.NEEDS_BROWSER, "<p>Redirecting...</p><script>location.href = '/' + language()</script>"),
        (Reason.MAINTENANCE, "<h1>We'll be back soon!</h1><p>Sorry for the inconvenience."),
        (Reason.MAINTENANCE, "<title>Down for maintenance | Acme</title><p>Follow us for news."),
        (Reason.MAINTENANCE, "<h1>Maintenance</h1><p>We are upgrading our systems. Back shortly."),
        (Reason.MAINTENANCE, "<p>Our docs are temporarily unavailable. Please try again in an hour."),
        (Reason.MAINTENANCE, "<h1>503 Service Temporarily Unavailable</h1><hr><center>nginx</center>"),
        (Reason.MAINTENANCE, "<h1>メンテナンス中です</h1>"),
        (Reason.LOGIN, "<title>Sign in ・ Access</title><h1>Acme</h1><button>Continue with Okta</button>"),
        (Reason.LOGIN, "<h1>Log in to Acme</h1><form><input name=username><button>Next</button></form>"),
        (Reason.BOT_WALL, f"<div id=challenge-container></div>{SCRIPT}"),
        (Reason.BOT_WALL, "<title>Request Rejected</title>The requested URL was rejected. Support ID: 1"),
        (Reason.EMPTY, ""),
        (Reason.EMPTY, "<title>Nothing</title><div> </div>"),
        (Reason.GENERATED, SPHINX.format("<h1 id=search-documentation>Search</h1>")),
        (Reason.GENERATED, SPHINX.format("<h1>Index</h1><table class=genindextable></table>")),
        (Reason.GENERATED, SPHINX.format("<pre><div class=viewcode-block>def f(): ...</div></pre>")),
    ],
)
def test_defects(defect, html):
    page = read(f"{html}<link rel=next href=/next>")
    assert page.defect == defect
    assert "https://docs.example/next" in page.links


@pytest.mark.parametrize(
    "html",
    [
        "<article><h1>Limits</h1><p>Ten per day.</p></article>",
        f"<h1>Limits</h1><p>Ten per day.</p><div id=app></div>{SCRIPT}",
        f"<p>Ten per day.</p>{SCRIPT}",
        "<h1>404 Not Found</h1><p>The API returns this when a project was deleted.",
        "<h1>Handling 404 errors</h1><p>Sorry pages should say why.",
        "<h1>Log in</h1><p>Run <code>acme login</code> and paste your token.",
        f"<header>{LOGIN_FORM}</header><main><h1>Limits</h1><p>Ten per day.</main>",
        "<h1>Captchas</h1><p>The widget asks: verify you are human.",
        f"<h1>Browsers</h1><p>The console requires JavaScript.</p>{SCRIPT}",
        f"<h1>Data</h1><p>Loading files is slow.</p>{SCRIPT}",
        f"<h1>Log in</h1><div>POST</div><div>/session</div>{LOGIN_FORM}",
        "<h1>Maintenance</h1><p>Vacuum the database once a week.",
        "<h1>Maintenance mode</h1><p>When it is on, visitors read that we will be back soon.",
        "<h1>503 Service Unavailable</h1><p>The API returns this during a deploy.",
        "<h1>Plugins</h1><p>This page is being written. Please check back.",
        f"<h1>Cookies</h1><p>{CONSENT}</p><button>Settings</button>{SCRIPT}",
        SPHINX.format("<h1>Search</h1><p>Use a full-text index."),
    ],
)
def test_short_real_pages_are_kept(html):
    assert read(html, "https://docs.example/search.html").defect is None


@pytest.mark.parametrize(
    "html",
    [
        "<p>Redirecting...</p><script>window.location.href = '/new/';</script>",
        '<title>Redirecting</title><script>location.replace("../new/" + location.hash)</script>',
        "<p>This page has moved.</p><script>var to = '/new/'; setTimeout(() => location = to, 9)</script>",
        "<p>Redirecting to <a href=/new/>the guide</a></p><script>location.replace(base() + page)</script>",
        "<body onload=\"location.assign('/new/')\">",
    ],
)
def test_a_stub_that_forwards_by_script_is_a_redirect(html):
    assert (read(html).redirect, read(html).defect) == ("https://docs.example/new/", None)


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=root></div><script>if (!token) location.href = '/login'</script>{SCRIPT}",
        "<h1>Limits</h1><p>Ten per day.</p><script>function go() { location.href = '/new/' }</script>",
        "<h1>Redirects</h1><p>Set <code>location.href = '/new/'</code> in a script.",
        "<p>Redirecting</p><script>if (french) location.href = '/fr/'; else location.href = '/en/'</script>",
    ],
)
def test_a_script_that_only_may_move_the_reader_is_no_redirect(html):
    assert read(html).redirect is None


@pytest.mark.parametrize("tag", ["<div>", "<ul><li>", "<table><tr><td>", "<template><div>"])
def test_endless_nesting_is_refused(tag):
    with pytest.raises(Refusal) as refusal:
        read(tag * 200_000)
    assert refusal.value.failure.reason == Reason.TOO_COMPLEX


@pytest.mark.parametrize(
    "tag", ["<div>", "<blockquote>", "<ul><li>", "<div class=note>", "<b><q>", "<h2><a>"]
)
def test_nesting_within_the_limit_loses_nothing(tag):
    assert "Deep words" in convert(tag * (limits.NESTING // 2 - 5) + "Deep words")


def test_too_many_elements_are_refused():
    with pytest.raises(Refusal, match="500,000 elements") as refusal:
        read("<p>a" * (limits.ELEMENTS + 1))
    assert refusal.value.failure.reason == Reason.TOO_COMPLEX


def test_only_start_tags_count_as_elements(monkeypatch):
    monkeypatch.setattr(limits, "ELEMENTS", 9_000)
    assert convert("<p>a < b</p>" * 8_999).count("a < b") == 8_999


def test_nesting_just_past_the_limit_is_refused():
    with pytest.raises(Refusal):
        convert("<div>" * (limits.NESTING + 5) + "Deep words")


def test_tags_that_are_merely_left_open_are_not_nesting():
    assert convert("<ul>" + "<li><span>item" * 6_000).count("- item") == 6_000


def test_spans_are_capped():
    header = convert("<table><tr><th colspan=99999999999 rowspan=99999>a<th>b</table>").split("\n")[0]
    assert header.count("|") == limits.TABLE_SPAN + 2


def test_too_many_cells_are_refused():
    with pytest.raises(Refusal, match="cells"):
        convert(("<table>" + "<tr><td colspan=1000>a<td>b" * 900 + "</table>") * 3)


def test_mutated_pages_give_clean_text_and_the_same_text_twice():
    page = (
        "<title>T&#1;</title><h1 id='a&#7;'>T&#x9d;\x1b</h1><ul role=tablist><li role=tab>a</ul>"
        "<p role=tabpanel><b>b&#xD800;<a href='/x&#6;'>c<code>d</code></a></b>"
        "<table><tr><td rowspan=2>e<td><s>f</s><br></table>"
        "<pre><span class=line>g&#12;\x85</span></pre><dl class=footnote><dt class=label>1<dd>h</dl>"
        "<x-a><template shadowrootmode=open><slot></slot></template><i class=math>\\(i\\)</i></x-a>"
    )
    tokens = re.findall(r"<[^>]*>|[^<]+", page)
    for seed in range(1_000):
        chance = random.Random(seed)
        mutated = "".join(chance.choice(tokens) if chance.random() < 0.2 else token for token in tokens)
        body = mutated.encode()[: chance.randrange(2 * len(page))]
        result = extract_html(body, URL)
        text = result.title + result.markdown + "".join(entry[1] for entry in result.anchors)
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", text), mutated
        assert result == extract_html(body, URL)
