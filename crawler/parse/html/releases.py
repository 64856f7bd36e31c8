"""Where a page with no version tag or switcher still shows its version: in its title, or through a script."""

import re

from stringzilla import contains

from crawler.parse.html.links import LinkResolver
from crawler.parse.html.tree import Node, text_of

_NUMBER = r"v?\d+(?:\.(?:\d+|x\b))+(?:[-+.~]?[a-z\d]+)*"
_SEPARATOR = re.compile(r" [-–—|·] ")
_BOOK = r"(?:documentation|docs|manual)"
# "Node.js v18.2.0 Documentation", "Flask Documentation (2.2.x)"
_NAMED_MANUAL = re.compile(rf"\S ({_NUMBER}) {_BOOK}$|\S {_BOOK} \(({_NUMBER})\)$", re.IGNORECASE)
# Sphinx ends each title with the project's name and release, which need not have a dot: "Clang 14".
_SPHINX_SUFFIX = re.compile(rf"\S ({_NUMBER})(?: |$)|\S (v?\d+) documentation$", re.IGNORECASE)
_INLINE_OPTIONS = re.compile(rb"DOCUMENTATION_OPTIONS = \{[^{}]{0,300}?\bVERSION:\s*'([^']{1,60})'")
_DOXYGEN_NUMBER = re.compile(_NUMBER)

_SPHINX_OPTIONS = "_static/documentation_options.js"
_MIKE_SCRIPT = "js/version-select.js"
_PYDATA_SETTING = b"theme_switcher_json_url = "
_PYDATA_LIST = re.compile(_PYDATA_SETTING + rb"""['"]([^'"]+)""")
_MATERIAL_VERSIONS = re.compile(rb'"version": ?\{')
_MATERIAL_BASE = re.compile(rb'"base": ?"([^"]*)"')
_HEAD_BYTES = 16 * 1024  # Sphinx loads its scripts early, and a search of a whole page costs more


def own_release(page: Node, html: bytes, title: str, generator: str) -> str | None:
    """The release of the product that a page's title or generator names."""
    *own_part, suffix = _SEPARATOR.split(title[-200:])
    is_sphinx = _is_sphinx(html, generator)
    # With no separator the title may be the page's own, such as "Upgrading to 2.0".
    match = _NAMED_MANUAL.search(suffix) if own_part or is_sphinx else None
    if is_sphinx:
        match = match or (_SPHINX_SUFFIX.search(suffix) if own_part else None)
        if not match and (options := _INLINE_OPTIONS.search(html)):
            return options[1].decode(errors="replace")
    if match:
        return match[1] or match[2]
    if generator == "Doxygen" and (box := page.css_first("#projectnumber")):
        return number[0] if (number := _DOXYGEN_NUMBER.search(text_of(box))) else None
    return None


def version_list(
    page: Node, html: bytes, generator: str, resolver: LinkResolver, has_version: bool
) -> str | None:
    """The address of the file from which a page's scripts would learn the site's versions, or its own."""
    # The Read the Docs theme of MkDocs looks like that of Sphinx.
    if generator in ("MkDocs", "Zensical") or (
        generator == "Sphinx" and contains(html, _MIKE_SCRIPT.encode())
    ):
        return _mike_list(page, html, resolver)
    if _is_sphinx(html, generator):
        return _sphinx_list(page, html, resolver, has_version)
    # Documenter also writes through VitePress, with the same two scripts.
    if generator == "Documenter" or (generator == "VitePress" and contains(html, b"siteinfo.js")):
        return _beside_script(page, "/versions.js", "versions.js", resolver)
    return None


def _is_sphinx(html: bytes, generator: str) -> bool:
    """Whether Sphinx made a page, even with a theme that we do not know."""
    return generator == "Sphinx" or contains(html[:_HEAD_BYTES], _SPHINX_OPTIONS.encode())


def _sphinx_list(page: Node, html: bytes, resolver: LinkResolver, has_version: bool) -> str | None:
    if contains(html, _PYDATA_SETTING) and (switcher := _PYDATA_LIST.search(html)):
        # A relative address starts at the top of the manual.
        options = _beside_script(page, _SPHINX_OPTIONS, "../", resolver)
        return LinkResolver(options or resolver.base).address(switcher[1].decode(errors="replace"))
    return (
        None if has_version else _beside_script(page, _SPHINX_OPTIONS, "documentation_options.js", resolver)
    )


def _mike_list(page: Node, html: bytes, resolver: LinkResolver) -> str | None:
    """Material's settings say whether the site has versions. To other themes mike adds a script."""
    start = html.rfind(b"__config")
    settings = html[start : html.find(b"</script>", start)] if start >= 0 else b""
    if _MATERIAL_VERSIONS.search(settings) and (base := _MATERIAL_BASE.search(settings)):
        return resolver.address(f"{base[1].decode(errors='replace')}/../versions.json")
    return _beside_script(page, _MIKE_SCRIPT, "../../versions.json", resolver)


def _beside_script(page: Node, ending: str, relative: str, resolver: LinkResolver) -> str | None:
    """Resolve an address against that of a script, if the page has that script."""
    script = page.css_first(f'script[src*="{ending}"]')
    address = resolver.address(script.attributes["src"] or "") if script else None
    return LinkResolver(address).address(relative) if address else None
