"""Finds the specification behind a Swagger UI, Redoc or Scalar page, without running its scripts."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urljoin, urlsplit

from crawler.models import Refusal
from crawler.parse.html import tree
from crawler.parse.openapi.data import Object, load, mapping, sequence, text
from crawler.parse.openapi.reference import is_spec
from crawler.parse.openapi.references import Shelf
from crawler.parse.openapi.scripts import Scripts
from crawler.parse.openapi.viewers import Viewer

MOUNTS = ("#swagger-ui", ".swagger-ui", "redoc", "#redoc", ".redoc-wrap", ".scalar-app", "rapi-doc")
"""Where a viewer draws. What a browser or a build has drawn there gives way to the specification."""

_CALLS = {
    Viewer.SWAGGER_UI: re.compile(r"\bSwaggerUI(?:Bundle)?\s*\("),
    Viewer.REDOC: re.compile(r"\bRedoc\.(?:init|hydrate)\s*\("),
    Viewer.SCALAR: re.compile(r"\bcreateApiReference\s*\("),
}
_ELEMENTS = {
    "#swagger-ui": Viewer.SWAGGER_UI,
    "redoc, #redoc-placeholder, #redoc-container": Viewer.REDOC,
    "script#api-reference": Viewer.SCALAR,
    "rapi-doc, elements-api": Viewer.OTHER,
}
_ADDRESS_ATTRIBUTES = ("spec-url", "data-url", "apidescriptionurl")
_SETTINGS_ID = re.compile(r"swagger|redoc|api-reference")
_OWN_SCRIPT = re.compile(r"(?:init\w*|config\w*|index|main|swagger\w*)\.js(?:\?|\Z)|\?script\b")
_NAMES_A_VIEWER = re.compile(r"SwaggerUI|[Rr]edoc|createApiReference")
_MOST_SCRIPTS = 4
_DEMO_HOST = "petstore.swagger.io"  # Swagger UI ships with this address, and many sites leave it in


class Shown(NamedTuple):
    """A specification that a page shows: by its address, or whole."""

    url: str
    root: Object | None = None
    name: str = ""  # in the viewer's menu


@dataclass(frozen=True)
class Shell:
    """A page whose content a viewer draws from specifications."""

    viewer: Viewer
    specs: list[Shown]


def find_shell(html: bytes, url: str, shelf: Shelf) -> Shell | None:
    """The viewer in a page and what it shows, or None if either cannot be told."""
    root = tree.parse(html)
    inline = [script for script in root.css("script") if not script.attributes.get("src")]
    starters = [
        (viewer, s.text()) for s in inline for viewer, call in _CALLS.items() if call.search(s.text())
    ]
    elements = [(viewer, node) for css, viewer in _ELEMENTS.items() for node in root.css(css)]
    if not starters and not elements:
        return None
    viewer = starters[0][0] if starters else elements[0][0]
    base = root.css_first("base[href]")
    page = _Page(url, _joined(url, base.attributes["href"] or "") if base else url, viewer, shelf)
    settings = [script.text() for script in inline if _SETTINGS_ID.search(script.id or "")]
    specs = (
        page.named_in_query()
        or [spec for _, node in elements for spec in page.named_by(node)]
        or page.named_in([source for _, source in starters] + settings, [s.text() for s in inline])
        or page.named_in(page.own_scripts(root), [])
    )
    return Shell(viewer, list({spec.url: spec for spec in specs}.values())) if specs else None


class _Page:
    """The places where one page may name its specifications."""

    def __init__(self, url: str, base: str, viewer: Viewer, shelf: Shelf) -> None:
        self._url = url
        self._base = base
        self._viewer = viewer
        self._shelf = shelf

    def named_in_query(self) -> list[Shown]:
        """Older Springdoc redirects to `index.html?configUrl=…`."""
        if self._viewer is not Viewer.SWAGGER_UI:
            return []
        return self._configured(
            {key: values[0] for key, values in parse_qs(urlsplit(self._url).query).items()}
        )

    def named_by(self, element: tree.Node) -> list[Shown]:
        attributes = element.attributes
        if address := next(filter(None, map(attributes.get, _ADDRESS_ATTRIBUTES)), None):
            return self._configured({"url": address})
        with suppress(Refusal):
            content = element.text() if element.tag == "script" else ""
            settings = mapping(load(attributes.get("data-configuration") or ""))
            return self._configured(settings) or self._configured({"content": content})
        return []

    def named_in(self, starters: list[str], others: list[str]) -> list[Shown]:
        """Read the scripts that start the viewer. `others` may hold variables that they use."""
        scripts = Scripts(starters, others, self._url)
        for value in scripts.values("spec", "swaggerDoc", "content", r"Redoc\.init", "__redoc_state"):
            state = mapping(mapping(value).get("spec")).get("data")
            is_address = isinstance(value, str) and self._viewer is Viewer.REDOC
            if specs := self._configured({"url": value} if is_address else {"spec": state or value}):
                return specs
        for key in "configUrl", "urls", "swaggerUrls", "sources", "url", "swaggerUrl", "specURL":
            for value in scripts.values(key):
                setting = {"swaggerUrls": "urls", "swaggerUrl": "url", "specURL": "url"}.get(key, key)
                if specs := self._configured({setting: value}):
                    return specs
        return []

    def own_scripts(self, root: tree.Node) -> list[str]:
        """The site's own script files that start the viewer, such as swagger-initializer.js."""
        addresses = (_joined(self._base, node.attributes["src"] or "") for node in root.css("script[src]"))
        sources = []
        for address in list(filter(_OWN_SCRIPT.search, addresses))[:_MOST_SCRIPTS]:
            if (source := self._file(address)) and _NAMES_A_VIEWER.search(source):
                sources.append(source)
        return sources

    def _configured(self, settings: Object) -> list[Shown]:
        """What a viewer's settings name, in the order of precedence that Swagger UI gives them."""
        if address := text(settings.get("configUrl")):
            address = _joined(self._base, address)
            try:
                fetched = mapping(load(self._shelf.read(address)[0]))
            except Refusal:
                return [Shown(address)]  # reading it again reports the failure
            fetched.pop("configUrl", None)
            return [Shown(address)] if is_spec(fetched) else self._configured(fetched)
        for value in settings.get("spec"), settings.get("content"):
            if is_spec(root := _loaded(value)):
                return [Shown(self._url, root)]
        if inner := mapping(settings.get("spec")):  # as older Scalar has it
            return self._configured({key: inner.get(key) for key in ("url", "content")})
        listed = map(mapping, sequence(settings.get("urls") or settings.get("sources")) or [settings])
        shown = [
            Shown(_joined(self._base, address), name=text(entry.get("name") or entry.get("title")))
            for entry in listed
            if (address := text(entry.get("url"))) and (_DEMO_HOST not in address or _DEMO_HOST in self._url)
        ]
        first = settings.get("urls.primaryName")
        return sorted(shown, key=lambda spec: spec.name != first)

    def _file(self, address: str) -> str:
        with suppress(Refusal):
            return self._shelf.read(address)[0]
        return ""


def _loaded(value: Any) -> Any:
    with suppress(Refusal):
        return load(value) if isinstance(value, str) else value
    return None


def _joined(base: str, address: str) -> str:
    with suppress(ValueError):
        return urljoin(base, address.strip()).partition("#")[0]
    return address
