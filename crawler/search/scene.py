"""Parts a query into its topic, and the words that only say which product and version are meant."""

import re
import sqlite3
from dataclasses import dataclass

from crawler.search.bm25 import KeywordIndex, Sought
from crawler.search.editions import covers
from crawler.search.query import ONLY_IN_CODE, Query, read_query
from crawler.store.index.terms import stems
from crawler.store.index.words import words

_VERSION = re.compile(
    r"(?<![\w.])(?P<cue>(?:in|for|on|with) +(?=\d+\.)|version +|v)?"
    r"(?P<number>\d+(?:\.(?:\d+|x))*)(?!\w|\.\d)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Scene:
    """A query, as it reads in one corpus."""

    query: Query
    sought: list[Sought]
    version: str  # that it names, if the corpus has it
    topic: str  # its text without the product's name
    names_a_product: bool


def read_scene(db: sqlite3.Connection, index: KeywordIndex, text: str, labels: dict[int, list[str]]) -> Scene:
    """`labels` has the versions of each source, by its id."""
    query = read_query(text)
    sought = index.look_up(db, query)
    version, rest = _version_in(text, sought, labels)
    # Release notes say their version, and the other pages of a manual do not.
    if rest != text and not read_query(rest).asks_for_history:
        query = read_query(rest)
        sought = index.look_up(db, query)
    products = {each.term for each in sought if each.names_a_product}
    items = query.text.split()
    topic = [item for item in items if not _only_names(item, products)] or items
    return Scene(query, sought, version, " ".join(topic), topic != items)


def _version_in(text: str, sought: list[Sought], labels: dict[int, list[str]]) -> tuple[str, str]:
    """Find a number that is a version of the product asked about, and the text that is left to match."""
    named = {source_id for each in sought if each.names_a_product for source_id in each.named}
    known = [label for source_id in named or labels for label in labels.get(source_id, [])]
    for match in _VERSION.finditer(text):
        typed, is_surely_one = match["number"], bool(named or match["cue"])
        if is_surely_one and any(covers(typed, label) for label in known):
            rest = text[: match.start()] + text[match.end() :]
            return typed, rest if words(rest) else text
        # 3.2.4 is answered by the manual of 3.2. And "1.2" alone may be a version of TLS.
        series = ".".join(typed.split(".")[:2])
        if "." in typed and any(covers(series, label) for label in known):
            return series, text
    return "", text


def _only_names(item: str, product_stems: set[str]) -> bool:
    typed = words(item.removesuffix("'s"))
    is_code = ONLY_IN_CODE.search(item.lower().replace(".js", "")) or "/" in item
    return bool(typed) and not is_code and product_stems.issuperset(stems(typed))
