import pytest

from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.parse.chunking.chunks import chunk


def prose(sentences, topic="pool"):
    """About ten tokens a sentence."""
    return " ".join(f"The {topic} has rule number {n} to keep." for n in range(sentences))


def texts(markdown, *chunking, **options):
    return [piece.text for piece in chunk(markdown, Chunking(*chunking, **options))]


def sections(markdown):
    return [piece.section for piece in chunk(markdown)]


def test_a_chunk_opens_with_its_heading_and_carries_the_path():
    chunks = chunk(
        f"# Guide\n\n{prose(6)}\n\nThe `Pool` [class](/c)\n---\n\n{prose(6)}\n\n## Next\n\n{prose(6)}"
    )
    assert [piece.section for piece in chunks] == ["Guide", "Guide > The Pool class", "Guide > Next"]
    assert chunks[2].text == f"## Next\n\n{prose(6)}"


def test_a_long_section_repeats_its_heading_and_is_cut_between_sentences():
    parts = texts(f"## Rules\n\n{prose(40)}", 100)
    assert len(parts) > 3
    assert all(part.startswith("## Rules\n\nThe pool") and part.endswith("keep.") for part in parts)


def test_a_hash_in_code_is_no_heading():
    assert sections(
        f"# A\n\n{prose(6)}\n\n```\n# step two\n{prose(6)}\n```\n\n    # three\n    {prose(6)}"
    ) == ["A"]


def test_each_part_of_long_code_is_fenced_and_together_they_are_the_code():
    code = "".join(f"    step({n})\n" + "\n" * (n % 3) for n in range(90))
    parts = texts(f"# A\n\n```python\n{code}```", 100)
    assert len(parts) > 3
    assert "".join(part.removeprefix("# A\n\n```python\n").removesuffix("```") for part in parts) == code


def test_each_part_of_a_long_table_has_the_header():
    header, rows = "| Name | Use |\n| --- | --- |\n", [f"| option_{n} | sets {n} |" for n in range(60)]
    parts = texts(header + "\n".join(rows), 100)
    assert len(parts) > 3
    assert all(part.startswith(header) for part in parts)
    assert [row for part in parts for row in part.removeprefix(header).split("\n")] == rows


def test_the_rest_of_an_overlong_row_stays_in_its_column():
    parts = texts(f"| A | B |\n| - | - |\n| key | {prose(30)} |", 100)
    assert len(parts) > 2
    assert all(part.startswith("| A | B |\n| - | - |\n| |  The pool") for part in parts[1:])


def test_a_long_list_is_cut_between_items():
    items = [f"- {prose(2, n)}\n  - {prose(1, n)}" for n in range(20)]
    assert all(any(item in part for part in texts("\n".join(items), 100)) for item in items)


def test_a_fence_that_the_page_leaves_open_is_closed():
    assert texts("# A\n\n````sh\nls\n```") == ["# A\n\n````sh\nls\n```\n````"]


def test_code_that_fits_only_without_the_heading_stays_whole():
    code = "```\n" + "step()\n" * 47 + "```"
    assert texts(f"# A heading of several words\n\n{prose(8)}\n\n{code}", 100)[-1] == code


def test_a_lead_in_stays_with_what_it_introduces():
    example = "Call it like this:\n\n```\n" + "step()\n" * 20 + "```"
    assert texts(f"{prose(7)}\n\n{example}", 100) == [prose(7), example]


def test_a_signature_starts_its_chunk_and_gives_it_its_anchor():
    entries = [f"`def f{n}(x)`\n\n{prose(3)}\n\n{prose(3)}" for n in range(4)]
    anchors = ((0, "api"), *((2 + 6 * n, f"f{n}") for n in range(4)))
    chunks = chunk("# API\n\n" + "\n\n".join(entries), Chunking(130), anchors)
    assert [piece.text for piece in chunks] == [f"# API\n\n{entries[0]}", *entries[1:]]
    assert [piece.anchor for piece in chunks] == ["f0", "f1", "f2", "f3"]


def test_a_heading_with_no_anchor_cites_its_parent_and_never_its_neighbour():
    markdown = f"# Top\n\n{prose(6)}\n\n## One\n\n{prose(6)}\n\n## Two\n\n{prose(6)}"

    def cited(*anchors):
        return [piece.anchor for piece in chunk(markdown, anchors=anchors)]

    assert cited() == [None, None, None]
    assert cited((4, "one")) == [None, "one", None]
    assert cited((0, "top"), (4, "one")) == ["top", "one", "top"]
    assert cited((0, "page=1"), (6, "page=2"), (99, "page=3")) == ["page=1", "page=1", "page=2"]


def test_a_tiny_section_joins_a_neighbour_under_the_same_parent():
    assert sections(f"# T\n\n## A\n\n{prose(6)}\n\n## B\n\nShort.\n\n## C\n\n{prose(6)}") == [
        "T > A",
        "T > C",
    ]
    assert texts(f"# A\n\n## A1\n\n{prose(6)}\n\n# B\n\n## B1\n\nShort.\n\n## B2\n\n{prose(6)}") == [
        f"# A\n\n## A1\n\n{prose(6)}",
        f"# B\n\n## B1\n\nShort.\n\n## B2\n\n{prose(6)}",
    ]


def test_a_heading_with_no_text_is_never_a_chunk():
    assert texts(f"# A\n\n## B\n\n{prose(6)}\n\n## Empty\n\n# C\n\n{prose(6)}\n\n## End") == [
        f"# A\n\n## B\n\n{prose(6)}\n\n## Empty",
        f"# C\n\n{prose(6)}\n\n## End",
    ]


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ("outside", "a b c [d](https://other.test/d) e `[f](/f)`"),
        ("none", "a b c d e `[f](/f)`"),
        ("all", None),
    ],
)
def test_which_links_keep_their_targets(links, expected):
    markdown = (
        '[a](../a) [b](https://www.a.test/b_(1) "B") [![c](/c.png)](#c) [d](https://other.test/d) ![e](e) '
    )
    markdown += "`[f](/f)`"
    assert chunk(markdown, Chunking(links=links), url="http://a.test/x")[0].text == (expected or markdown)


def test_a_links_text_does_not_become_a_heading():
    assert texts("[# of retries](/r) is three, as [# 2](/s) says") == [r"\# of retries is three, as # 2 says"]


def test_overlap_repeats_the_last_sentences():
    first, second, *_ = texts(f"# A\n\n{prose(30)}", 100, overlap=25)
    repeated = second.removeprefix("# A\n\n").split(". ")[:2]
    assert first.endswith(". ".join(repeated) + ".")


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    markdown = f"# A\n\n{prose(30)}\n\n```\nx\n```\n"
    assert texts("\ufeff" + markdown.replace("\n", "\r\n"), 100) == texts(markdown, 100)


@pytest.mark.parametrize("unit", ["a", "語", "👩‍👩‍👧", "e\u0301"])
def test_a_giant_word_is_cut_between_characters(unit):
    parts = texts(unit * 20_000)
    assert "".join(parts) == unit * 20_000
    assert not any(part.replace(unit, "") for part in parts)


def test_deep_nesting_is_cut_like_lines():
    assert "".join(texts("> " * 3_000 + prose(100))).count("keep") == 100


def test_an_empty_page_has_no_chunks():
    assert chunk("") == chunk(" \n\n") == []


@pytest.mark.parametrize("sizes", [(0, 0), (100, 51), (100, -1)])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(UsageError):
        Chunking(*sizes)
