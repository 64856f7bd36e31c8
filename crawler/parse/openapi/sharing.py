"""Decides where a shared part of a specification is written out, and where it is only named.

Whatever is only named in one place is written out in another, so nothing is lost. Repeats are paid from a
budget for each operation and one for the whole page, so the text grows in proportion to the specification.
"""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

from crawler.parse.openapi.data import mapping, size_of
from crawler.parse.openapi.prose import code
from crawler.parse.openapi.references import Target

# Sizes are in characters of the specification.
_FOR_AN_OPERATION = 12_000
_FOR_ANY_PAGE = 1_000_000  # beyond the size of the specification itself
_SMALL = 2_000
_TINY = 100
_DEEPEST = 4  # fields within fields, below which a shared schema is only named
_MOST_IN_A_SECTION = 150  # shared parts, so that a chain of allOf or oneOf ends too
_STRUCTURE = ("properties", "allOf", "oneOf", "anyOf", "items", "additionalProperties", "$ref")


class Sharing:
    """What has been written so far of one specification, and what is still owed."""

    def __init__(self, size: int) -> None:
        self._page_budget = _FOR_ANY_PAGE + size
        self._budget = 0
        self._heading = ""
        self._in_schemas = False
        self._in_this_section: set[int] = set()
        # These go by a value's identity, which holds since the specification outlives this object.
        self._first_written_under: dict[int, str] = {}
        self._sizes: dict[int, int] = {}
        self._names: dict[int, str] = {}
        self._name_counts = Counter[str]()
        self._owed: deque[Target] = deque()
        self._promised: set[int] = set()

    def begin(self, heading: str) -> None:
        """Start the section of an operation or a schema."""
        self._heading, self._budget, self._in_this_section = heading, _FOR_AN_OPERATION, set()

    def name(self, target: Target) -> str:
        """A schema's name, numbered where another has the same."""
        if id(target.value) not in self._names:
            self._name_counts[target.name] += 1
            count = self._name_counts[target.name]
            self._names[id(target.value)] = target.name if count == 1 else f"{target.name} {count}"
        return self._names[id(target.value)]

    def expands(self, schema: Target, depth: int) -> bool:
        """Whether to write a schema out here, `depth` fields down. If not, it gets a section of its own."""
        key = id(schema.value)
        is_plain = not any(keyword in mapping(schema.value) for keyword in _STRUCTURE)
        if is_plain:
            fits = self._size(schema.value) <= _SMALL and self._pay(schema.value)
        elif key in self._in_this_section or self._is_too_deep(depth):
            fits = False
        elif depth == 0 and key not in self._first_written_under and not self._in_schemas:
            fits = True
        else:
            fits = (depth == 0 or self._size(schema.value) <= _SMALL) and self._pay(schema.value)
        if fits:
            self._first_written_under.setdefault(key, self._heading)
            self._in_this_section.add(key)
        else:
            self._owe(schema)
        return fits

    def written_before(self, value: Any, *, however_large: bool = False) -> str | None:
        """Where a response, example or the like stands already, as "above". None says to write it here."""
        key, size = id(value), self._size(value)
        if key in self._in_this_section and size > _TINY:
            return "above"
        if key in self._first_written_under:
            if size > self._page_budget or (size > _SMALL and not however_large):
                return f"under {code(self._first_written_under[key])}"
            self._page_budget -= size
        self._first_written_under.setdefault(key, self._heading)
        self._in_this_section.add(key)
        return None

    def owed(self, declared: list[Target]) -> Iterator[Target]:
        """The schemas that were only named, and those of `declared` that nothing has used."""
        self._in_schemas = True
        for schema in declared:
            if id(schema.value) not in self._first_written_under:
                self._owe(schema)
        while self._owed:
            schema = self._owed.popleft()
            self.begin(self.name(schema))
            self._in_this_section.add(id(schema.value))
            yield schema

    def _is_too_deep(self, depth: int) -> bool:
        deepest = 0 if self._in_schemas else _DEEPEST
        return depth > deepest or len(self._in_this_section) > _MOST_IN_A_SECTION

    def _owe(self, schema: Target) -> None:
        if id(schema.value) not in self._promised:
            self._promised.add(id(schema.value))
            self._owed.append(schema)

    def _pay(self, value: Any) -> bool:
        size = self._size(value)
        if size > min(self._budget, self._page_budget):
            return False
        self._budget -= size
        self._page_budget -= size
        return True

    def _size(self, value: Any) -> int:
        if id(value) not in self._sizes:
            self._sizes[id(value)] = size_of(value)
        return self._sizes[id(value)]
