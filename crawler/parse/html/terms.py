"""Where the description of a term ends, which Markdown cannot say and chunking needs to know."""

from crawler.parse.html import anchors, syntax
from crawler.parse.html.tree import Attributes, Node
from crawler.parse.html.writer import Writer

_MOST_TERMS = 50  # that share one description


def description(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Write a <dd>, and mark its last line as the end of the first anchored term that it describes."""
    if writer.parts:
        writer.flush()
    blocks = writer.blocks
    terms = range(max(0, len(blocks) - _terms_before(node)), len(blocks))
    anchored = [number for number in terms if blocks[number].endswith(syntax.ANCHOR)]
    if not anchored:
        return False
    fragment = anchors.last_in(blocks[anchored[0]])
    for number in anchored[1:]:
        blocks[number] += anchors.end_mark(anchors.last_in(blocks[number]))  # it has no text of its own
    writer.walk(node.iter(True))
    if writer.parts:
        writer.flush()
    if blocks and not _is_continued(node):
        blocks[-1] += anchors.end_mark(fragment)
    return True


def _terms_before(description: Node) -> int:
    count, node = 0, description.prev
    while node is not None and count < _MOST_TERMS and (node.tag == "dt" or not node.is_element_node):
        count, node = count + (node.tag == "dt"), node.prev
    return count


def _is_continued(description: Node) -> bool:
    node = description.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node is not None and node.tag == "dd"
