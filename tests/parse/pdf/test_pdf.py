import random
import re
import shutil
import subprocess
import sys

import pytest

from crawler.models import Chunking, Refusal
from crawler.parse.document import prepare
from crawler.parse.page import extract
from crawler.reasons import Reason
from tests.support.pdfs import Rule, Text, column, pdf, row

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


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ([Text("Up to 40", 700), Text("1", 704, 110.5, 7), Text("users", 700, 118)], "Up to 40¹ users"),
        ([Text("Pure H", 700), Text("2", 698, 103.2, 7), Text("O here", 700, 107.1)], "Pure H₂O here"),
        ([Text("la v", 700), Text("´", 700, 88.5), Text("alvula", 700, 87.6)], "la válvula"),
        ([Text("Set max", 700), Rule(109.5, 700, 3.2, 0.4), Text("size", 700, 113.2)], "Set max_size"),
        (column("To make the letters bolder, pass the option -", "weight to it."), "option -weight to it."),
        (
            column("It is quick - very quick, in most of the cases -", "and it is small."),
            "cases - and it is small.",
        ),
        (column("It computes a*b*c, unlike d*e."), r"It computes a\*b\*c, unlike d\*e."),
    ],
)
def test_no_number_or_word_changes(page, expected):
    assert extract(pdf([page])).markdown.endswith(expected)


def test_a_running_head_in_large_type_is_no_heading():
    pages = [[Text("Orchard guide", 760, size=14), *column(*WRAPPED, f"Part {n} ends.")] for n in "abcd"]
    assert "Orchard" not in extract(pdf(pages)).markdown
    steps = [[Text(f"Step {n}", 760, size=14), *page[1:]] for n, page in enumerate(pages, 1)]
    assert extract(pdf(steps)).markdown.count("# Step") == 4


def test_aligned_columns_become_a_table_that_goes_on_over_the_page():
    header = row(700, "Symbol", "Example", "Meaning")
    first = [*header, *row(688, "*", "a*b", "multiplies one"), *row(676, "", "", "by the other")]
    first += row(664, "|", "a|b", "or")
    page = extract(pdf([first, [*header, *row(688, "-", "a-b", "subtracts"), *row(676, "!", "", "not")]]))
    assert page.markdown.split("\n") == [
        "| Symbol | Example | Meaning |",
        "| --- | --- | --- |",
        "| * | a*b | multiplies one by the other |",
        r"| \| | a\|b | or |",
        "| - | a-b | subtracts |",
        "| ! |  | not |",
    ]
    assert page.anchors == ((0, "page=1"), (4, "page=2"))


def test_rules_part_cells_that_nearly_touch_and_keep_wrapped_ones_whole():
    grid = [
        *(Rule(70, y, 200) for y in (712, 696, 670, 654)),
        *(Rule(x, 654, height=58) for x in (70, 170, 270)),
    ]
    text = [
        *row(700, "Plan", "Notes"),
        *row(686, "The plan for big firms", "Ask"),
        *row(674, "of people", "us"),
    ]
    assert extract(pdf([[*grid, *text, *row(658, "Free", "None")]])).markdown == (
        "| Plan | Notes |\n| --- | --- |\n| The plan for big firms of people | Ask us |\n| Free | None |"
    )


def test_labelled_definitions_are_not_a_table():
    definitions = [text for n in range(3) for text in row(700 - 12 * n, f"int open{n}()", "", "[Function]")]
    assert "|" not in extract(pdf([definitions])).markdown


def test_a_list_and_a_page_in_two_columns_are_not_tables():
    items = [
        text for n in range(4) for text in (Text(f"{n}.", 700 - 12 * n), Text("Do it", 700 - 12 * n, 100))
    ]
    prose = column(*["words that run on and on"] * 20)
    assert "|" not in extract(pdf([items, [*prose, *(text._replace(x=320) for text in prose)]])).markdown


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_arabic_as_chromium_prints_it_is_in_reading_order(tmp_path):
    words = "هذا دليل الاستخدام للمطورين رقم 123 هنا"
    (tmp_path / "a.html").write_text(
        f"<meta charset=utf-8><p dir=rtl style='font-family:DejaVu Sans'>{words}"
    )
    options = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--disable-background-networking"]
    command = ["chromium", *options, f"--user-data-dir={tmp_path}", "--print-to-pdf=a.pdf", "a.html"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert extract((tmp_path / "a.pdf").read_bytes()).markdown == words


def test_no_arrangement_of_words_and_rules_loses_a_word():
    chance = random.Random(0)
    for _ in range(150):
        places = [(x, y) for y in range(700, 620, -13) for x in (72, 150, 230, 310) if chance.random() < 0.7]
        words = [Text(f"w{n}x", y, x + chance.choice([0, 0, 9])) for n, (x, y) in enumerate(places)]
        rules = [Rule(70, y, 300) for y in range(710, 610, -13) if chance.random() < 0.4]
        rules += [
            Rule(x, 615, height=chance.choice([40, 95])) for x in (70, 145, 370) if chance.random() < 0.5
        ]
        markdown = extract(pdf([[*words, *rules]])).markdown
        assert sorted(re.findall(r"w\d+x", markdown)) == sorted(word.words for word in words)
