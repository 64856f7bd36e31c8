"""Which files of a local folder belong to its source."""

import re
from dataclasses import dataclass

from crawler import urls
from crawler.reasons import Reason
from crawler.scope.junk import junk
from crawler.settings.fields import Settings

_MEDIA_TYPES = {
    **dict.fromkeys(("md", "markdown", "mdx"), "text/markdown"),
    **dict.fromkeys(("rst", "rest"), "text/x-rst"),
    **dict.fromkeys(("html", "htm", "xhtml"), "text/html"),
    **dict.fromkeys(("yaml", "yml"), "application/yaml"),
    "json": "application/json",
    "pdf": "application/pdf",
}
# A theme's templates and scripts. On the web no link leads to them.
_THEME = re.compile(r"(?:^|/)_(?:static|templates)/.*\.html$")


def media_type(file: str) -> str:
    """What a server would say that a document is. Nothing for any other file."""
    _, dot, suffix = file.rpartition(".")
    return _MEDIA_TYPES.get(suffix.lower(), "") if dot else ""


@dataclass(frozen=True)
class FolderScope:
    """A folder's documents, less what generators make beside them, with the user's patterns applied."""

    settings: Settings
    seed: str

    def skip_reason(self, file: str, address: str) -> Reason | None:
        """Why a file that is cited at `address` is not to be read."""
        if self._matching(self.settings.exclude, file, address):
            return Reason.EXCLUDED
        including = self._matching(self.settings.include, file, address)
        if not media_type(file):
            # A wide pattern such as /blog/* asks for pages, not for their images.
            return Reason.ASSET if all(glob.endswith("*") for glob in including) else None
        return Reason.GENERATED if not including and _is_generated(file) else None

    def _matching(self, globs: tuple[str, ...], file: str, address: str) -> list[str]:
        """A pattern may be for the path below the folder, for the whole path, or for the cited address."""
        forms = (f"file:///{file}", self.seed + file, address)
        return [glob for glob in globs if any(urls.matches(form, glob.removeprefix("./")) for form in forms)]


def _is_generated(file: str) -> bool:
    served = file.removesuffix("index.html") if file.endswith("/index.html") else file
    name = file.rpartition("/")[2]
    is_junk = junk(f"/{served}", "", name, listed=False, among_pages=True) is Reason.GENERATED
    return is_junk or bool(_THEME.search(file))
