"""A Page from an OpenAPI file, or from the viewer's page that shows one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crawler import limits, urls
from crawler.models import Files, Page, Refusal
from crawler.parse.html import tree
from crawler.parse.openapi.data import Object, load, mapping
from crawler.parse.openapi.prose import code, words
from crawler.parse.openapi.reference import Block, Reference, is_spec
from crawler.parse.openapi.references import References, Shelf
from crawler.parse.openapi.shells import MOUNTS, Shell, Shown, find_shell
from crawler.parse.openapi.viewers import Viewer
from crawler.parse.text import file_name
from crawler.reasons import Reason

_NO_CONTENT = (Reason.NEEDS_BROWSER, Reason.EMPTY)
# Said of the viewer's page, these would pass for an ordinary skip, or remove its last good copy.
_ONLY_OF_THE_FILE = (Reason.NOT_FOUND, Reason.NOT_TEXT, Reason.OUT_OF_SCOPE, Reason.EXCLUDED)


def extract_openapi(source: str, url: str, files: Files | None) -> Page:
    """Read a specification. Raises Refusal for a broken one, and FilesNeeded until `files` has the rest."""
    shelf = Shelf(files)
    page = _written(Page(url, "", "", "openapi", specs=(url,)), _root(source), url, Viewer.FILE, shelf)
    shelf.ask_for_the_rest()
    return page


def extract_shell(
    body: bytes, url: str, content_type: str, files: Files | None, read_html: Callable[[Sequence[str]], Page]
) -> Page | None:
    """Read a page that a viewer fills, or return None for any other.

    `read_html` gives the page as HTML, without the elements that the given selectors match.
    """
    shelf = Shelf(files)
    shell = find_shell(tree.decode(body, content_type), url, shelf)
    shelf.ask_for_the_rest()
    if not shell:
        return None
    own = read_html(MOUNTS)
    if own.defect and own.defect not in _NO_CONTENT:
        return None
    if own.defect:
        own = replace(own, title="", markdown="", anchors=(), format="openapi", defect=None, incomplete=False)
    page, refusals = _with_specs(replace(own, text_kept=None), shell, shelf)
    shelf.ask_for_the_rest()
    if len(refusals) < len(shell.specs):
        return page
    if files is None:
        return None
    if not own.markdown:
        raise refusals[0]
    return page


def _with_specs(page: Page, shell: Shell, shelf: Shelf) -> tuple[Page, list[Refusal]]:
    """The page followed by each specification, or by the reason why it could not be read."""
    refusals = []
    for index, shown in enumerate(shell.specs):
        # A fragment lands only in the specification that the viewer opens with.
        viewer = Viewer.OTHER if index else shell.viewer
        try:
            root, url = _fetched(shown, shelf)
            page = _written(page, root, url, viewer, shelf, shown.name if len(shell.specs) > 1 else "")
            if not shown.root:
                page = replace(page, specs=tuple(dict.fromkeys([*page.specs, shown.url, url])))
        except Refusal as refusal:
            reason, detail = refusal.failure.reason, refusal.failure.detail
            address = urls.resolve(shown.url) or shown.url
            refusals.append(
                Refusal(
                    Reason.UNREADABLE if reason in _ONLY_OF_THE_FILE else reason,
                    f"its OpenAPI file {address}: {detail or reason}",
                )
            )
            note = f"The OpenAPI file {code(address)} was not read ({words(detail) or reason})."
            page = replace(_followed_by(page, iter([Block(note)])), incomplete=True)
    return page, refusals


def _fetched(shown: Shown, shelf: Shelf) -> tuple[Object, str]:
    if shown.root:
        return shown.root, shown.url
    source, url = shelf.read(shown.url)
    if source.lstrip().startswith("<"):
        raise Refusal(Reason.UNREADABLE, "a web page answers in its place")
    return _root(source), url


def _root(source: str) -> Object:
    if not is_spec(root := load(source)):
        raise Refusal(Reason.NOT_TEXT, "JSON or YAML that does not declare an `openapi` or `swagger` version")
    return mapping(root)


def _written(page: Page, root: Object, url: str, viewer: Viewer, shelf: Shelf, name: str = "") -> Page:
    """The page followed by one specification. `name` tells it from others on the same page."""
    references = References(root, url, shelf)
    try:
        reference = Reference(references, viewer)
        title = reference.title or file_name(url) or "API reference"
        page = _followed_by(page, reference.whole(f"{title} ({name})" if name not in title else title))
    except RecursionError:
        raise Refusal(Reason.TOO_COMPLEX, "its schemas are nested too deeply") from None
    return replace(page, title=page.title or title, incomplete=page.incomplete or references.lacks_files)


def _followed_by(page: Page, blocks: Iterator[Block]) -> Page:
    written = [page.markdown.rstrip("\n")] if page.markdown else []
    anchors = list(page.anchors)
    line, length = sum(block.count("\n") + 2 for block in written), len(page.markdown)
    for markdown, anchor in blocks:
        if anchor:
            anchors.append((line, anchor))
        written.append(markdown)
        line, length = line + markdown.count("\n") + 2, length + len(markdown)
        if length > limits.SPEC_TEXT:
            raise Refusal(Reason.TOO_LARGE, f"its text is over {limits.SPEC_TEXT:,} characters")
    return replace(page, markdown="\n\n".join(written) + "\n", anchors=tuple(anchors))
