"""Pages that are no manuals lose what surrounds their text, and a page that may be a manual never does."""

import pytest

from tests.support.html_pages import SENTENCE, read

URL = "https://news.example/2024/flood"
NEWS = '<script type=application/ld+json>{"@type": "NewsArticle"}</script>'
STORY = [f"On day {day} the river rose again, and {SENTENCE.lower()}" for day in range(14)]
MENU = "".join(f"<li><a href=/topic/{n}>Topic {n}</a>" for n in range(8))
TEASERS = "".join(
    f"<div><a href=/{n}>Story {n}</a> A teaser that tempts reader {n} on.</div>" for n in range(16)
)


def site(within="", after="", head=NEWS, url=URL):
    first, second = ("".join(f"<p>{text}</p>" for text in half) for half in (STORY[:7], STORY[7:]))
    story = f"<div class=story><h1>Flood</h1>{first}{within}{second}</div>"
    return read(
        f"{head}<main><div><ul>{MENU}</ul></div>{story}{after}<div>{TEASERS}</div></main>", url
    ).markdown


def test_a_story_is_kept_without_its_teasers():
    assert site() == "\n\n".join(["# Flood", *STORY]) + "\n"


def test_the_structure_of_a_story_comes_through():
    within = (
        "<h2>What the gauges said</h2><figure><img src=/gauge.png alt=Gauge></figure>"
        "<ul><li>The upper gauge stood at nine feet.<li>The lower one was swept away.</ul>"
        "<table><tr><th>Day<th>Level<tr><td>Monday<td>Nine feet<tr><td>Friday<td>Six feet</table>"
    )
    markdown = site(within)
    for part in ("## What the gauges said", "![Gauge]", "- The lower one", "| Friday | Six feet |"):
        assert part in markdown


@pytest.mark.parametrize(
    "after",
    [
        "<aside><div class=video-controls>"
        + "<div><span>00:01 so the spoken words</span></div>" * 16
        + "</aside>",
        f"<div id=comments><div class=comment><p>As a reader I have spoken. {SENTENCE * 3}</div></div>",
    ],
)
def test_a_story_loses_players_and_comments(after):
    assert "spoken" not in site(after=after)


def test_no_hole_is_made_in_the_midst_of_a_story():
    odd = ["Sign up", "Cookies and privacy: all rights reserved, © 2024.", "Share this"]
    assert "\n\n".join(odd) in site("".join(f"<p>{text}</p>" for text in odd))


def test_a_passage_that_is_set_twice_is_written_once():
    assert site(f"<p>{STORY[0]}</p>").count(STORY[0]) == 1


def test_a_threads_posts_are_its_content():
    posts = "".join(
        f"<article class=comment><div>Member</div><div class=comment-body><p>{text}</div></article>"
        for text in STORY
    )
    head = '<script type=application/ld+json>{"@type": "DiscussionForumPosting"}</script>'
    page = read(f"{head}<ul>{MENU}</ul><main><h1>Flood</h1><div class=comments>{posts}</div></main>", URL)
    assert all(text in page.markdown for text in STORY)


@pytest.mark.parametrize(
    "sign",
    [
        {"head": ""},
        {"within": "<pre>flood --drain</pre>"},
        {"url": "https://help.acme.example/flood"},
        {"head": f"<link rel=canonical href=https://acme.example/docs/flood>{NEWS}"},
        {"head": f"<title>Flood | Acme Help Center</title>{NEWS}"},
        {"head": NEWS.replace("News", "Tech")},
    ],
)
def test_a_page_that_may_be_a_manual_keeps_all_its_main_region(sign):
    assert site(**sign).count("A teaser") == 16
