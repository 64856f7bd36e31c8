"""What holds for any page, judged by another Markdown parser and a plain count of the final text."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from crawler.models import Chunking
from crawler.parse.chunking.chunks import chunk
from crawler.parse.chunking.tokens import token_counter
from tests.support.prose import Author

PARSER = MarkdownIt("commonmark").enable("table")
MARK = re.compile(r"§\d+")


def count(text):
    return token_counter()(text)


def roles(markdown):
    """For each numbered word: its line of code and its language, its table's first column, or prose."""
    found, header, place = {}, None, None
    for token in PARSER.parse(markdown):
        if token.type in ("fence", "code_block"):
            lines = token.content.split("\n")
            found |= {mark: (token.info, line.strip()) for line in lines for mark in MARK.findall(line)}
        elif token.type == "table_open":
            header = None
        elif token.type == "inline":
            header = header or (token.content if place == "th_open" else None)
            found |= dict.fromkeys(MARK.findall(token.content), header if place == "td_open" else place)
        place = token.type
    return found


def leaves_a_fence_open(text):
    lines = text.split("\n")
    fences = [token for token in PARSER.parse(text) if token.type == "fence"]
    return any(
        fence.map[1] - fence.map[0] < 2 or lines[fence.map[1] - 1].strip(" >") != fence.markup
        for fence in fences
    )


def is_subsequence(short, long):
    characters = iter(long)
    return all(character in characters for character in short if not character.isspace())


@pytest.mark.parametrize("seed", range(60))
def test_chunks_keep_the_text_its_structure_and_the_budget(seed):
    markdown = Author(seed).page()
    budget = [96, 128, 256, 512][seed % 4]
    chunks = chunk(markdown, Chunking(budget))
    texts = [piece.text for piece in chunks]

    assert [piece.tokens for piece in chunks] == [count(text) for text in texts]
    assert max(map(count, texts)) <= budget
    assert MARK.findall("\n".join(texts)) == MARK.findall(markdown)
    assert is_subsequence(markdown.replace(">", ""), "".join(texts))
    assert {mark: role for text in texts for mark, role in roles(text).items()} == roles(markdown)
    assert not any(map(leaves_a_fence_open, texts))
    for piece in chunks:
        blocks = [token.type for token in PARSER.parse(piece.text) if token.type != "inline"]
        assert set(blocks) - {"heading_open", "heading_close"}


@pytest.mark.parametrize("seed", range(20))
def test_code_and_tables_that_fit_are_never_cut(seed):
    markdown = Author(seed).page()
    lines, texts = markdown.split("\n"), [piece.text for piece in chunk(markdown, Chunking(128))]
    solid = [t for t in PARSER.parse(markdown) if t.type in ("fence", "table_open")]
    blocks = ["\n".join(lines[slice(*token.map)]).rstrip() for token in solid]
    cut = [block for block in blocks if not any(block in text for text in texts)]
    assert all(count(block) > 100 for block in cut)


@pytest.mark.parametrize("seed", range(20))
def test_overlap_keeps_the_budget_and_the_structure(seed):
    markdown = Author(seed).page()
    chunks = chunk(markdown, Chunking(160, overlap=40))
    assert all(piece.tokens == count(piece.text) <= 160 for piece in chunks)
    assert {mark: role for piece in chunks for mark, role in roles(piece.text).items()} == roles(markdown)
    assert not any(leaves_a_fence_open(piece.text) for piece in chunks)


@pytest.mark.parametrize("seed", range(10))
def test_scraps_of_syntax_keep_the_budget_and_lose_nothing(seed):
    scraps = [
        *"\n\n\n\n  \t#>-*|`~/\\[]()<:.。=",
        "```",
        "\n\n",
        "    ",
        "1. ",
        "- ",
        "|-|\n",
        "# ",
        "word",
        "👍",
        "語",
    ]
    generator = random.Random(seed)
    for _ in range(60):
        markdown = "".join(generator.choices(scraps, k=generator.randint(0, 300)))
        budget = generator.choice([16, 24, 64])
        chunks = chunk(markdown, Chunking(budget, generator.choice([0, 0, 8]), links="all"))
        assert all(0 < piece.tokens == count(piece.text) <= budget for piece in chunks), markdown
        assert is_subsequence(markdown.replace(">", ""), "".join(piece.text for piece in chunks)), markdown


@pytest.mark.parametrize("seed", range(20))
def test_an_inserted_section_leaves_the_chunks_of_the_others(seed):
    author = Author(seed)
    sections = [f"## Part {n}\n\n{author.words(9)} {'and more ' * 30}\n\n{author.block()}" for n in range(8)]
    before = chunk("\n\n".join(sections), Chunking(200))
    sections.insert(seed % 8, f"## New\n\n{'fresh words ' * 30}\n\n{author.block()}")
    after = chunk("\n\n".join(sections), Chunking(200))
    assert [piece for piece in after if piece.section != "New"] == before


@pytest.mark.parametrize("place", range(0, 200, 23))
def test_an_insertion_among_tiny_sections_changes_only_the_chunks_beside_it(place):
    sections = [f"## option_{n}\n\nSets the value of number {n} for all later calls." for n in range(200)]
    before = chunk("\n\n".join(sections))
    sections.insert(place, "## added\n\nA new option that nobody had before.")
    after = chunk("\n\n".join(sections))
    assert len(before) > 15
    assert min(piece.tokens for piece in before) >= 50
    assert len(set(after) - set(before)) <= 3
