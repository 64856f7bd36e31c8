import pytest

import crawler
from tests.support.html_pages import SENTENCE, read

TEXT = f"<p>{SENTENCE}</p>"


@pytest.mark.parametrize(
    ("declared", "content", "title"),
    [
        ("UPSERT", f"<h1>1. Syntax</h1>{TEXT}<h1>2. Description</h1>{TEXT}", "UPSERT"),
        ("UPSERT", f"<h1>Syntax</h1>{TEXT}<h1>Description</h1>{TEXT}", "UPSERT"),
        ("Long Term Support", f"<h1>1. Promise</h1>{TEXT}", "Long Term Support"),
        ("Acme", f"<h1>Terms of Service</h1>{TEXT}<h1>Annex</h1>{TEXT}", "Terms of Service"),
        ("Acme Docs", f"<h1>Introduction</h1>{TEXT}<h1>Annex</h1>{TEXT}", "Introduction"),
        ("Module xslt from libxslt", f"<h1>The C library</h1><h2>Module xslt from libxslt</h2>{TEXT}", None),
        ("Gtk.Window.new", f"<h1><span>Gtk</span><span>Window</span><span>new</span></h1>{TEXT}", None),
        (
            "Modules: `module` API | Node.js v18.2.4",
            f"<h2>Modules: module API</h2>{TEXT}",
            "Modules: module API",
        ),
        ("Queues", f"<h1>Acme 2.0</h1><p>Released in May</p><h1>Queues</h1>{TEXT}", None),
        ("Untitled :: Acme", f"<h2>Wiring</h2>{TEXT}", "Wiring"),
        ("Queues — Acme 2.1 documentation", TEXT, "Queues"),
        ("Acme Docs | Queues", TEXT, "Queues"),
        ("Queues - an overview", TEXT, None),
    ],
)
def test_the_title_is_the_one_that_a_reader_would_give(declared, content, title):
    assert read(f"<title>{declared}</title><main>{content}</main>").title == (title or declared)


def test_sections_of_the_first_level_go_under_the_title():
    page = read(f"<title>UPSERT</title><main><h1>1. Syntax</h1>{TEXT * 5}<h1>2. Use</h1>{TEXT * 5}</main>")
    assert [one.section for one in crawler.chunk(page)] == ["UPSERT > 1. Syntax", "UPSERT > 2. Use"]
