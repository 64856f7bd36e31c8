"""The URL fragments at which each viewer shows the parts of a specification."""

import re
import unicodedata
from enum import Enum, auto
from urllib.parse import quote

from crawler.parse.markdown.headings import slug
from crawler.parse.openapi.data import text
from crawler.parse.openapi.operations import Operation

_LEFT_AS_IS = "!$&'()*+,/:;=?@~{}"


class Viewer(Enum):
    """What shows a specification to its reader."""

    SWAGGER_UI = auto()
    REDOC = auto()
    SCALAR = auto()
    FILE = auto()  # the file itself, whose fragments are JSON pointers
    OTHER = auto()  # no fragment is known to land anywhere

    def tag(self, name: str) -> str | None:
        match self:
            case Viewer.SWAGGER_UI:
                return f"/{_component(name)}"
            case Viewer.REDOC:
                return _quoted(f"tag/{_redoc_slug(name)}")
            case Viewer.SCALAR:
                return _quoted(f"tag/{slug(name)}")
        return None

    def operation(self, operation: Operation) -> str | None:
        method, path = operation.method, text(operation.path)
        identifier = text(operation.declared.get("operationId"))
        tag = self.tag(operation.tags[0]) if operation.tags else None
        under_tag = f"{tag}/" if tag else ""
        match self:
            case Viewer.SWAGGER_UI if not operation.is_webhook:
                name = identifier or method + re.sub(r"\W", "_", path, flags=re.ASCII)
                return f"{tag or '/default'}/{_component(name)}"
            case Viewer.REDOC if identifier:
                return under_tag + _quoted(f"operation/{identifier}")
            case Viewer.REDOC:
                return (tag or "") + _pointer("paths", path, method)
            case Viewer.SCALAR if operation.is_webhook:
                return under_tag + _quoted(f"webhook/{method.upper()}/{slug(path)}")
            case Viewer.SCALAR:
                return under_tag + _quoted(method.upper() + path)
            case Viewer.FILE:
                return _pointer("webhooks" if operation.is_webhook else "paths", path, method)
        return None

    def schema(self, name: str) -> str | None:
        return _quoted(f"model/{slug(name)}") if self is Viewer.SCALAR else None


def _quoted(fragment: str) -> str:
    return quote(fragment, safe=_LEFT_AS_IS)


def _component(name: str) -> str:
    """As JavaScript's encodeURIComponent writes it."""
    return quote(name, safe="!'()*~")


def _pointer(*steps: str) -> str:
    return _quoted("".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps))


def _redoc_slug(name: str) -> str:
    """Redoc keeps the case of Latin letters and drops their accents. Other scripts keep their letters."""
    latin = unicodedata.normalize("NFKD", name.replace("&", "and").replace("-", " "))
    kept = re.sub(r"""[^\w\s$*+~.()'"!:@]""", "", latin, flags=re.ASCII)
    return "-".join(kept.split() or name.lower().split())
