"""From the chance that each text is content to the elements that are written."""

import warnings
from itertools import accumulate

from crawler.parse.html import roles
from crawler.parse.html.articles import model
from crawler.parse.html.articles.boxes import Box, divide
from crawler.parse.html.articles.features import Features
from crawler.parse.html.tree import Node, remove

_DATA = ("table", "ul", "ol")
_WRITING = (*_DATA, "p", "h2", "h3", "h4", "h5", "h6")
_MOST_TEXTS = 3_000
_MOST_CHARACTERS = 300_000
_LEAST_CHARACTERS = 200
_LONGEST_LABEL = 50  # a shorter text may well be said many times
_CAUTION_IN_A_STORY = 1.2  # it is one run of text, so what is in doubt beside it is seldom a part of it


def find(body: Node, genres: frozenset[str]) -> list[Node]:
    """The elements that hold the content, in order. There are none if a page is too large or too bare."""
    boxes = divide(body)
    sizes = [len(box.text) for box in boxes if box.text]
    if len(sizes) > _MOST_TEXTS or not _LEAST_CHARACTERS < sum(sizes) < _MOST_CHARACTERS:
        return []
    judge = model.trained()
    features = Features(boxes, vote(body), judge.name_score, genres)
    chances = list(map(judge.chance, features.rows()))
    is_story = not genres.isdisjoint(("news", "post"))
    least = _threshold(chances, sizes) * (_CAUTION_IN_A_STORY if is_story else 1)
    likely = [box for box, chance in zip(features.texts, chances, strict=True) if chance > least]
    likely = _without_holes(set(likely), features.texts)
    kept = _without_repeats(_without_comments(likely) if is_story else likely)
    if sum(len(box.text) for box in kept) < _LEAST_CHARACTERS:
        return []
    return _roots(boxes, kept | {features.title} if features.title else kept)


def vote(body: Node) -> str:
    """The text that trafilatura takes for the page's article."""
    with warnings.catch_warnings():
        # Its downloader, which we never use, warns of a missing SOCKS package.
        warnings.simplefilter("ignore")
        import trafilatura  # here, because it takes half a second

    return trafilatura.extract(f"<html>{body.html}</html>", include_comments=False, fast=True) or ""


def _threshold(chances: list[float], sizes: list[int]) -> float:
    """Half the best F1 that can be expected. It is low where nothing is sure, so that more is kept."""
    ranked = sorted(zip(chances, sizes, strict=True), reverse=True)
    right = list(accumulate(chance * size for chance, size in ranked))
    taken = accumulate(size for _, size in ranked)
    return max(part / (size + right[-1]) for part, size in zip(right, taken, strict=True))


def _without_holes(likely: set[Box], texts: list[Box]) -> list[Box]:
    """The likely texts, and what stands in their midst and is not mostly links."""
    between = {
        box
        for before, box, after in zip(texts, texts[1:], texts[2:], strict=False)
        if box.tag in _DATA and before in likely and after in likely
    }
    for parent in {box.parent for box in likely if box.parent}:
        places = [place for place, child in enumerate(parent.children) if child in likely]
        between.update(child for child in parent.children[places[0] : places[-1]] if child.tag in _WRITING)
    return [box for box in texts if box in likely or (box in between and box.linked * 3 < len(box.text))]


def _without_comments(texts: list[Box]) -> list[Box]:
    """Readers' comments are no part of a story, unless they are all that it has."""
    threads = {box for box in _with_holders(set(texts)) if roles.of(box.node) == "discussion"}
    story = [box for box in texts if threads.isdisjoint(box.lineage())]
    return story if sum(len(box.text) for box in story) > _LEAST_CHARACTERS else texts


def _without_repeats(texts: list[Box]) -> set[Box]:
    """Such pages often hold a passage once for each width of screen."""
    first = {box.text: box for box in reversed(texts)}
    return {box for box in texts if first[box.text] is box or len(box.text) <= _LONGEST_LABEL}


def _roots(boxes: list[Box], kept: set[Box]) -> list[Node]:
    """The largest boxes that hold only kept text, and the pictures between them."""
    wanted = _with_holders(kept)
    mixed = _with_holders({box for box in boxes if box.text and box not in kept})
    for box in wanted:
        _forget_role(box.node)
    roots: list[Node] = []
    waiting = boxes[:1]
    while waiting:
        box = waiting.pop()
        if box in kept or box not in mixed:
            _prune(box, wanted, mixed)
            roots.append(box.node)
        else:
            places = [place for place, child in enumerate(box.children) if child in wanted]
            between = box.children[places[0] : places[-1] + 1]
            waiting += (child for child in reversed(between) if child in wanted or child not in mixed)
    return roots


def _with_holders(boxes: set[Box]) -> set[Box]:
    return {outer for box in boxes for outer in box.lineage()}


def _forget_role(node: Node) -> None:
    """The model has weighed a name such as "comments" already, so no rule may drop the box for it."""
    for attribute in ("class", "id"):
        if roles.suggested_by(node.attrs.sget(attribute)):
            del node.attrs[attribute]


def _prune(root: Box, wanted: set[Box], mixed: set[Box]) -> None:
    """Remove the boxes in a root that hold text, and none that is wanted."""
    waiting = [root]
    while waiting:
        for child in filter(mixed.__contains__, waiting.pop().children):
            if child in wanted:
                waiting.append(child)
            else:
                remove(child.node)
