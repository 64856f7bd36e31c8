"""Pages that are stored with a part missing are never a silent success."""

import shlex

import pytest

from crawler.diagnosis.findings import problems
from crawler.fetch.browser.browser import Browser
from crawler.notes import NoteKind
from tests.support.site import prose

FILLED_BY_SCRIPT = (
    f"<p>{prose('pets')}</p><h2>Request</h2><div id=request><div class=openapi-skeleton></div></div>"
    "<script>request.innerHTML = '<p>Send the name of the pet.</p>'</script>"
)


def findings(corpus):
    return {finding.kind: finding for finding in problems([corpus.status()])}


def essays(site, count):
    paths = [f"/{number}" for number in range(count)]
    site.page("/", links=paths)
    for path in paths:
        essay = "".join(f"<p>{prose(f'{path} {number}')}</p>" for number in range(6))
        site.page(path, f"<p class=lead>{prose(path, 30)}</p>{essay}")


async def test_a_selector_that_matches_nothing_is_said_with_the_count_of_pages(site, crawl, refresh):
    essays(site, 3)
    corpus = await crawl(site, content_selector=".absent")
    assert "matches nothing on 4 pages" in findings(corpus)[NoteKind.SELECTOR_UNMATCHED].message
    await crawl(site, content_selector="", remove_selectors=[".absent"])
    assert not findings(await refresh())


async def test_a_source_that_keeps_little_text_is_named_with_a_command_that_shows_a_page(site, crawl, cli):
    essays(site, 4)
    finding = findings(await crawl(site, content_selector=".lead"))[NoteKind.LITTLE_TEXT]
    assert "kept on 4 pages" in finding.message
    shown = cli(*shlex.split(finding.command)[1:])
    assert "of this page's text was kept" in shown.stderr
    assert shown.stdout.count("\n\n") == 1  # the title and the lead


async def test_a_removed_page_takes_its_gap_along(site, crawl, refresh):
    site.page("/", links=["/pets"])
    site.page("/pets", FILLED_BY_SCRIPT)
    assert "1 page incomplete" in findings(await crawl(site, render="never"))[NoteKind.UNRENDERED].message
    site.status("/pets", 410)
    assert NoteKind.UNRENDERED not in findings(await refresh())


@pytest.mark.skipif(not Browser.available(), reason="needs the browser extra and Chromium")
async def test_an_incomplete_page_is_rendered_once_there_is_a_browser(site, crawl):
    site.page("/", links=["/pets"])
    site.page("/pets", FILLED_BY_SCRIPT)
    assert "Send the name" not in (await crawl(site, render="never")).text()
    corpus = await crawl(site, render="auto")
    assert "Send the name" in corpus.text()
    assert not findings(corpus)
