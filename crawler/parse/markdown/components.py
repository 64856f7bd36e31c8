"""What the components of documentation platforms mean to a reader."""

import re

HTML_WRAPPERS = frozenset({"div", "section", "details", "summary", "figure", "figcaption", "center", "aside"})

_KINDS = frozenset(
    "note tip info warning danger caution important check success error hint attention seealso question "  # noqa: SIM905
    "example bug failure abstract deprecated experimental".split()
)
_ADMONITIONS = frozenset({"callout", "admonition", "aside", "alert", "hint", "notice", "banner"})
_ENDPOINTS = frozenset({"swagger", "openapi", "openapi-operation", "api-method"})  # GitBook's
_KIND_KEYS = ("type", "style", "intent", "variant", "kind", "theme", "severity")
_TITLE_KEYS = ("title", "label", "heading", "summary", "caption", "text")
_FIELD_KEYS = ("name", "path", "query", "body", "header", "param")
_TARGET_KEYS = ("href", "to", "url", "link")

# With no content these stand for pictures, layout or navigation, so the page lacks nothing.
_DECORATION = re.compile(
    r"icon|badge|logo|image|img|video|youtube|spacer|divider|separator|\A[bh]r\Z|toc|card|feedback|button"
    r"|anchor|breadcrumb|pagination|field\Z",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w-]++)(?:=\{?(?:"([^"]*+)"|'([^']*+)'|([\w.-]++)))?""")


def attributes(tag: str) -> dict[str, str]:
    """Those of a tag whose values are plain. One with no value maps to ""."""
    return {name: " ".join("".join(values).split()) for name, *values in _ATTRIBUTE.findall(tag)}


def first_argument(tag: str, name: str) -> str:
    """What follows a template tag's name, as in {{< ref "setup.md" >}}."""
    found = re.match(r'\s*(?:\w+=)?(?:"([^"]*)"|([^\s%>}]*))', tag.partition(name)[2])
    return (found[1] or found[2] or "") if found else ""


def is_decoration(name: str, values: dict[str, str]) -> bool:
    return name in HTML_WRAPPERS or bool(_DECORATION.search(name) or _first(values, _TARGET_KEYS))


def label(name: str, values: dict[str, str]) -> str:
    """The line of Markdown that says what a component's tag says: its kind, title, target or field."""
    name = name.lower()
    if name.endswith(("field", "param", "parameter", "property")) and (field := _first(values, _FIELD_KEYS)):
        return _field(field, values)
    if name in _ENDPOINTS and "method" in values:
        address = values.get("baseUrl", "") + values.get("path", "")
        return f"**{values['method'].upper()} {address}** {values.get('summary', '')}".rstrip()
    if name.endswith("response") and "status" in values:
        return f"**Response {values['status']}** {values.get('description', '')}".rstrip()
    title = _first(values, (*_TITLE_KEYS, "value", "name") if "tab" in name else _TITLE_KEYS)
    kind = name if name in _KINDS else ""
    if name in _ADMONITIONS:
        kind = _first(values, _KIND_KEYS) or kind or "note"
    words = ": ".join(filter(None, [kind.capitalize(), title]))
    if target := _first(values, _TARGET_KEYS):
        # GitBook's content-ref wraps a link of its own.
        words = "" if name == "content-ref" else f"[{words or target}](<{target}>)"
    description = _first(values, ("description", "tip"))
    return " ".join(filter(None, [f"**{words}**" if words else "", description]))


def _field(name: str, values: dict[str, str]) -> str:
    facts = [values.get("type", "").replace("<", "\\<"), f"in {values['in']}" if values.get("in") else ""]
    facts += [flag for flag in ("required", "deprecated") if values.get(flag, "false") != "false"]
    facts += [f"default: {values['default']}"] if values.get("default") else []
    said = ", ".join(filter(None, facts))
    return f"**`{name}` ({said})**" if said else f"**`{name}`**"


def _first(values: dict[str, str], keys: tuple[str, ...]) -> str:
    return next((values[key] for key in keys if values.get(key)), "")
