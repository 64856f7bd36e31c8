"""The addresses at which a folder's files are cited, and to which the links in them lead.

A file is parsed at a stand-in web address, so that the parsers treat it as any page, and its kept body holds
wherever the folder is cited. The stand-in is then replaced throughout.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urljoin

from crawler import urls
from crawler.models import Page
from crawler.reasons import Reason

_ORIGIN = "https://folder.invalid/"
# The folder lies this deep, so that a link which climbs out of it differs from one that starts with "/".
_LEVEL, _DEPTH = "-/", 12
_STAND_IN = _ORIGIN + _LEVEL * _DEPTH
_LINK = re.compile(re.escape(_ORIGIN) + rf"((?:{_LEVEL})*)" + r"""((?:[^\s()<>"`#?]|\([^\s()#?]*\))*)""")
_REPOSITORY = re.compile(r"://raw\.|/(?:blob|tree|raw|src|browse|\+)/")
_INDEX = re.compile(r"(?:^|(?<=/))(?:index\.html?|(?:_?index|readme)\.(?:mdx?|markdown)|index\.rst)$", re.I)
_MARKDOWN_ENDING = re.compile(r"\.(?:mdx?|markdown)$", re.IGNORECASE)


def stand_in(file: str) -> str:
    """The address at which a file is parsed."""
    return _STAND_IN + file


@dataclass(frozen=True)
class Citing:
    """How one folder is cited: at `cite_as`, or with none at its own `file://` address."""

    seed: str
    cite_as: str = ""

    @property
    def root(self) -> str:
        return self.cite_as or self.seed

    @cached_property
    def _is_site(self) -> bool:
        """A repository shows each file under its own name. A site shows the page that is built from it."""
        return bool(self.cite_as) and not _REPOSITORY.search(self.cite_as)

    def address(self, file: str) -> str:
        """Where a reader finds a file."""
        if self._is_site:
            file = _MARKDOWN_ENDING.sub("", _INDEX.sub("", file))
            file = file.removesuffix(".rst") + ".html" if file.endswith(".rst") else file
        return self._named(file)

    def _named(self, file: str) -> str:
        # People type C++ as it is, and a look-up takes %2B for another address.
        return self.cite_as + file.replace("%2B", "+") if self.cite_as else self.seed + file

    def addresses(self, files: Iterable[str]) -> dict[str, str]:
        """An address of its own for each file. Of two that would share one, the later keeps its file name."""
        files_at: dict[str, str] = {}
        for file in files:
            choices = (self.address(file), self._named(file), self.seed + file)
            files_at[next(address for address in choices if address not in files_at)] = file
        return {file: address for address, file in files_at.items()}

    def file_at(self, address: str) -> str | None:
        """The file that a page means by an address, or None if that is not in the folder."""
        url = urls.resolve(address, keep_noise=True) or ""
        for root in filter(None, (_STAND_IN, self.cite_as)):
            if url.startswith(root) and "%00" not in url:
                return _respelled(url.removeprefix(root).partition("?")[0])
        return None

    def text(self, text: str) -> str:
        """A text with each stand-in address replaced by the one to cite."""
        return _LINK.sub(self._target, text)

    def _target(self, link: re.Match[str]) -> str:
        depth, path = len(link[1]) // len(_LEVEL), link[2]
        if depth >= _DEPTH:
            return self.address(_LEVEL * (depth - _DEPTH) + _respelled(path))
        if depth:
            return urljoin(self.root, "../" * (_DEPTH - depth)) + path
        # The link starts with "/". A document's name is its place in the folder, as generators take it.
        is_from_origin = self._is_site and not _MARKDOWN_ENDING.search(path)
        return f"{urls.origin(self.root)}/{path}" if is_from_origin else self.address(_respelled(path))

    def page(self, page: Page) -> Page:
        """A parsed file as it is cited. It names nothing to fetch, since its folder is listed whole."""
        # A server may put a notice in a page's place. A file about "Not Found" is what its author wrote.
        is_authored = page.format != "html" and page.defect is Reason.SOFT_404
        return replace(
            page,
            url=self.text(page.url),
            markdown=self.text(page.markdown),
            canonical=page.canonical and self.text(page.canonical),
            redirect=page.redirect and self.text(page.redirect),
            defect=None if is_authored else page.defect,
            rendered=page.incomplete,  # as complete as it will get, since no browser is ever tried
            links=(),
            twin=None,
            specs=(),
        )


def _respelled(path: str) -> str:
    """A path from a link, encoded as the folder's own files are."""
    return urls.quoted(urls.unquoted(path))
