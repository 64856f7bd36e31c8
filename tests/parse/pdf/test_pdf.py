import sys

import pytest

from crawler.models import Chunking, Refusal
from crawler.parse.document import prepare
from crawler.parse.page import extract
from crawler.reasons import Reason
from tests.support.pdfs import Text, column, pdf

pytest.importorskip("pypdfium2", reason="needs the pdf extra")

WRAPPED = ("The pool keeps connections open and hands each one to the", "next request that asks for it.")


def refusal(body):
    with pytest.raises(Refusal) as caught:
        extract(body, content_type="application/pdf")
    return caught.value.failure.reason


def test_headings_come_from_the_outline_and_chunks_cite_their_page():
    filler = [f"Sentence {n} says a little more about the subject of this page." for n in range(8)]
    pages = [column("1 Setup", "", *filler), column("Timeouts", "", *filler), column(*filler)]
    body = pdf(pages, [("Setup", 1, [("Timeouts", 2, [])]), ("Unprinted", 3, [])], title="Pool manual")
    page = extract(body, "https://a.test/m.pdf")
    assert (page.title, page.format) == ("Pool manual", "pdf")
    assert page.markdown.count("Timeouts") == 1
    assert [(piece.section, piece.anchor) for piece in prepare(page, Chunking()).chunks] == [
        ("1 Setup", "page=1"),
        ("1 Setup > Timeouts", "page=2"),
        ("Unprinted", "page=3"),
    ]


def test_without_an_outline_large_type_makes_the_headings():
    page = extract(pdf([[Text("Pools", 760, size=20), Text("Reuse", 730, size=14), *column(*WRAPPED)]]))
    assert page.markdown == f"# Pools\n\n## Reuse\n\n{' '.join(WRAPPED)}"
    assert page.title == "Pools"


def test_paragraphs_are_rejoined_across_lines_hyphens_and_pages():
    first = column(
        *WRAPPED,
        "",
        "A read-only pool needs no further config-",
        "uration, and it stays read-",
        "only until the",
    )
    page = extract(pdf([first, column("process ends.")]))
    assert page.markdown.split("\n") == [
        " ".join(WRAPPED),
        "",
        "A read-only pool needs no further configuration, and it stays read-only until the",
        "process ends.",
    ]
    assert page.anchors == ((0, "page=1"), (3, "page=2"))


def test_running_heads_and_page_numbers_go():
    topics = ["Apples grow here.", "Pears grow there.", "Plums grow nowhere.", "Figs need sun."]
    pages = [
        [Text("Orchard guide", 760), *column(t), Text(f"{n + 7}", 40, 300)] for n, t in enumerate(topics)
    ]
    assert extract(pdf(pages)).markdown == "\n\n".join(topics)


def test_monospaced_lines_are_code_with_their_indentation():
    lines = [("def open(pool):", 660, 72), ("# take   one", 648, 96), ("return pool.pop()", 624, 96)]
    page = extract(pdf([[*column(*WRAPPED), *(Text(*line, font="Courier") for line in lines)]]))
    assert page.markdown.endswith("\n\n```\ndef open(pool):\n    # take   one\n\n    return pool.pop()\n```")


def test_text_that_looks_like_markup_stays_text():
    assert extract(pdf([column("# include <stdio.h> first")])).markdown == r"\# include \<stdio.h> first"


def test_a_scan_a_locked_file_and_a_damaged_file_each_give_their_reason():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
    assert refusal(pdf([[], []], [("Chapter one", 1, [])])) is Reason.SCANNED_PDF
    assert refusal(pdf([[Text("1", 40)], [Text("2", 40)]])) is Reason.SCANNED_PDF
    assert refusal(pdf([column(*WRAPPED)], trailer=lock)) is Reason.ENCRYPTED_PDF
    assert refusal(b"%PDF-1.4\nnothing more") is Reason.UNREADABLE


def test_without_the_extra_a_pdf_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert refusal(pdf([column(*WRAPPED)])) is Reason.NEEDS_PDF
