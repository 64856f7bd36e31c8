from markdown_it import MarkdownIt

from crawler.parse.chunking.chunks import chunk
from crawler.parse.page import extract
from crawler.reasons import Reason


def read(text, name="a.txt"):
    return extract(text.encode(), f"https://a.test/{name}", content_type="text/plain")


def test_titles_take_their_level_from_the_order_of_their_styles():
    page = read("=====\nGuide\n=====\n\nSetup\n~~~~~\nWords.\n\nDetail\n======\n\nUse\n~~~\n\nMore.")
    assert page.markdown == "# Guide\n\n## Setup\nWords.\n\n### Detail\n\n## Use\n\nMore."
    assert page.title == "Guide"


def test_literal_blocks_become_fences():
    page = read(
        "Run::\n\n   # one\n\n     two\n\n.. code-block:: sh\n   :linenos:\n\n   ls\n\n.. note::\n\n   Care."
    )
    fences = [(t.info, t.content) for t in MarkdownIt().parse(page.markdown) if t.type == "fence"]
    assert fences == [("", "# one\n\n  two\n"), ("sh", "ls\n")]
    assert page.markdown.endswith(".. note::\n\n   Care.")


def test_plain_text_loses_nothing_and_gains_no_structure():
    text = "Notes\n# a comment\n  table[i](x) <b>\n<!-- open\nlast\n---\n~~~~\nend"
    [piece] = chunk(read(text, "a.txt").markdown)
    assert piece.text.replace("\\", "") == text
    assert [token.type for token in MarkdownIt().parse(piece.text)] == [
        "paragraph_open",
        "inline",
        "paragraph_close",
    ]


def test_control_characters_go():
    assert read("\x1b[1mN\x08NAME\x1b[0m\r\none\x0ctwo\x00").markdown == "NAME\none\ntwo"


def test_a_blank_file_is_empty():
    page = read(" \n", "my%20notes.txt")
    assert (page.defect, page.title) == (Reason.EMPTY, "my notes.txt")
