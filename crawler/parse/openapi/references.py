"""Follows `$ref`, within a file and into the other files that the caller has supplied."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from crawler import limits
from crawler.decoding import to_text
from crawler.inflate import decoded_body
from crawler.models import Failure, Files, FilesNeeded, Refusal
from crawler.parse.openapi.data import Object, load, mapping, text
from crawler.reasons import Reason

_HOPS = 20  # from one bare reference to the next
_PROSE_SUFFIXES = (".md", ".markdown", ".txt")


class Shelf:
    """The other files of one page. It remembers those that were asked for and have not been supplied.

    With `files` as None, nobody will supply any.
    """

    def __init__(self, files: Files | None) -> None:
        self._files = files
        self._wanted: dict[str, None] = {}
        self._room = limits.PAGE_BYTES

    def read(self, url: str) -> tuple[str, str]:
        """A file's text, and its address after redirects. Raises Refusal for one that cannot be had."""
        if self._files is None:
            raise Refusal(Reason.OUT_OF_SCOPE, "other files are read only in a crawl")
        if (file := self._files.get(url)) is None:
            self._wanted[url] = None
            raise Refusal(Reason.OUT_OF_SCOPE, "it has not been fetched")
        if isinstance(file, Failure):
            raise Refusal(file.reason, file.detail)
        body = decoded_body(file, limits.PAGE_BYTES)
        self._room -= len(body)
        if self._room < 0:
            raise Refusal(Reason.TOO_LARGE, f"the files together are over {limits.PAGE_BYTES:,} bytes")
        return to_text(body, file.headers.get("content-type", "")), file.url

    def ask_for_the_rest(self) -> None:
        if self._wanted:
            raise FilesNeeded(tuple(self._wanted))


class _ForeignReference(str):
    """A `$ref` in another file than the first, whose address it keeps."""

    base: str


class Target(NamedTuple):
    """What a reference leads to. Where it leads nowhere, `problem` says why."""

    name: str
    value: Any = None
    problem: str = ""


class References:
    """One specification, with the files that it refers to."""

    def __init__(self, root: Object, url: str, shelf: Shelf) -> None:
        self.root = root
        self.url = url.partition("#")[0]
        self.lacks_files = False
        self._shelf = shelf
        self._documents: dict[str, Any] = {self.url: root}
        self._targets: dict[tuple[str, str], Target] = {}

    def target(self, node: Any) -> Target | None:
        """Where a node's `$ref` leads, or None if it has none."""
        reference = mapping(node).get("$ref")
        if not isinstance(reference, str):
            return None
        key = (reference.base if isinstance(reference, _ForeignReference) else self.url), reference
        if key not in self._targets:
            self._targets[key] = self._find(*key)
        return self._targets[key]

    def followed(self, node: Any) -> Any:
        """What a node stands for. The keys beside a `$ref` overrule its target's."""
        beside: Object = {}
        for _ in range(_HOPS):
            if not (target := self.target(node)):
                return node | beside if beside and isinstance(node, dict) else node
            beside = {key: value for key, value in node.items() if key != "$ref"} | beside
            if target.problem:
                return {"name": target.name} | beside | {"description": target.problem}
            node = target.value
        return beside

    def _find(self, base: str, reference: str) -> Target:
        file, _, fragment = reference.partition("#")
        steps = [step.replace("~1", "/").replace("~0", "~") for step in unquote(fragment).split("/")]
        name = text(steps[-1] or file.rpartition("/")[2].rsplit(".", 1)[0])
        if (file or steps[0]) and (named := self._identified.get(reference)):
            return Target(name, named)
        value = self._identified.get(file) if file else None
        value = value or self._document(base, file)
        if isinstance(value, Failure):
            self.lacks_files = True
            why = f"{value.reason}: {value.detail}" if value.detail else value.reason
            return Target(name, problem=f"Defined in `{text(reference)}`, which was not read ({why}).")
        for step in steps[1:]:
            if isinstance(value, list):
                value = {str(index): item for index, item in enumerate(value)}
            value = mapping(value).get(step)
        if value is None or steps[0]:
            return Target(name, problem=f"Refers to `{text(reference)}`, which does not exist.")
        return Target(name, value)

    def _document(self, base: str, file: str) -> Any:
        """The value of a whole file, or the Failure that stands in its place."""
        try:
            url = urljoin(base, file)
        except ValueError:
            return Failure(Reason.NOT_FOUND, "it is not an address")
        if url not in self._documents:
            try:
                source, address = self._shelf.read(url)
                self._documents[url] = source if url.endswith(_PROSE_SUFFIXES) else _loaded(source, address)
                self._documents.setdefault(address, self._documents[url])
            except Refusal as refusal:
                self._documents[url] = refusal.failure
        return self._documents[url]

    @cached_property
    def _identified(self) -> dict[str, Object]:
        """The schemas that JSON Schema's `$id` and `$anchor` give names of their own."""
        found = {}
        for node in _objects(self.root):
            if isinstance(node.get("$id"), str):
                found[node["$id"]] = node
            if isinstance(node.get("$anchor"), str):
                found["#" + node["$anchor"]] = node
        return found


def _loaded(source: str, url: str) -> Any:
    if source.lstrip().startswith("<"):
        raise Refusal(Reason.NOT_TEXT, "it is a web page")
    document = load(source)
    for node in _objects(document):
        if isinstance(node.get("$ref"), str):
            node["$ref"] = _ForeignReference(node["$ref"])
            node["$ref"].base = url
    return document


def _objects(value: Any) -> Iterator[Object]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
