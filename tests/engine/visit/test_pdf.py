from importlib.util import find_spec

import pytest

from tests.support.crawled import Crawled
from tests.support.extras import without
from tests.support.pdfs import column, pdf
from tests.support.site import prose

pytestmark = pytest.mark.skipif(not find_spec("pypdfium2"), reason="needs the pdf extra")


def chapter(title):
    return column(title, "", *(prose(f"{title} {n}", 12) for n in range(12)))


MANUAL = pdf([chapter("Setup"), chapter("Timeouts")], [("Setup", 1, []), ("Timeouts", 2, [])], title="Pool")


async def test_a_pdf_in_scope_is_stored_and_cited_by_page(site, crawl, refresh):
    site.page("/docs/", links=["manual.pdf#page=2", "/elsewhere.pdf"])
    site.file("/docs/manual.pdf", MANUAL, "application/pdf")
    corpus = await crawl(site.url("/docs/"))
    assert corpus.paths() == {"/docs/", "/docs/manual.pdf"}
    [hit] = corpus.read("search", prose("Timeouts 3", 4), k=1)
    assert hit.link == site.url("/docs/manual.pdf#page=2")
    assert hit.section.endswith("Timeouts")
    await refresh()
    assert [asked.status for asked in site.log if asked.path.endswith(".pdf")] == [200, 304]


async def test_a_pdf_is_known_by_its_bytes_and_may_be_the_seed(site, crawl):
    site.file("/download?id=7", MANUAL, "application/octet-stream")
    assert (await crawl(site.url("/download?id=7"))).page("/download?id=7").title == "Pool"


async def test_a_pdf_that_cannot_be_read_is_recorded_with_its_reason(site, crawl):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
    files = {
        "scanned_pdf": pdf([[]]),
        "encrypted_pdf": pdf([chapter("A")], trailer=lock),
        "unreadable": MANUAL[:99],
    }
    site.page("/", links=[f"/{reason}.pdf" for reason in files])
    for reason, body in files.items():
        site.file(f"/{reason}.pdf", body, "application/pdf")
    corpus = await crawl(site)
    assert [corpus.why(site.url(f"/{reason}.pdf")).reason for reason in files] == list(files)


def test_without_the_extra_pdfs_wait_and_a_later_run_picks_them_up(site, cli, db, tmp_path):
    site.page("/", links=["/manual.pdf", "/download"])
    site.file("/manual.pdf", MANUAL, "application/pdf")
    site.file("/download", pdf([chapter("Other")]), "application/pdf")
    run = cli("crawl", site.url(), "--rate", 500, env=without("pypdfium2", tmp_path))
    assert 'pip install ".[pdf]"' in " ".join(run.stderr.split())
    assert Crawled(db).status().skipped == {"needs_pdf": 2}
    assert "/manual.pdf" not in site.asked()
    cli("crawl")
    assert Crawled(db).paths() == {"/", "/manual.pdf", "/download"}
