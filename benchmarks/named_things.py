"""Names to look up in the corpus of many manuals. They label themselves, through the anchors of the HTML."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from crawler import Corpus

Places = dict[str, set[str]]
"""For each name, the links that are right for it. A page's URL stands for any place on the page."""

_SPHINX = re.compile(r'<dt [^>]*?id="(\w+(?:\.\w+)+)"')
_OPTION = re.compile(
    r'<dt [^>]*?id="(cmdoption-[\w-]+)">(?:(?!</dt>).)*?class="pre">(--[\w-]{4,})<', re.DOTALL
)
_RUST_TYPE = re.compile(r"/(?:struct|enum|trait)\.(\w+)\.html")
_RUST_METHOD = re.compile(r'id="((?:ty)?method\.(\w+)(?:-\d+)?)"')
_JAVA_METHOD = re.compile(r'<section class="detail" id="((\w+)\([^"]*\))"')
_ERROR_CODE = re.compile(r'id="((?:ERR|err)_\w+|E0\d{3}|sqlite_(?:busy|ioerr)\w*)"')


def by_kind(corpus: Corpus, sites: Path) -> dict[str, Places]:
    kinds: dict[str, Places] = defaultdict(lambda: defaultdict(set))
    hosts: dict[str, set[str]] = defaultdict(set)  # that mention each option
    for url, title, markdown in corpus.connection.execute("SELECT url, title, markdown FROM pages"):
        address = urlsplit(url)
        for option in re.findall(r"--[\w-]+", markdown):
            hosts[option].add(address.netloc)
        file = sites / str(address.hostname) / unquote(address.path).lstrip("/")
        page = (file / "index.html" if file.is_dir() else file).read_text(errors="replace")
        kinds["page title"][title].add(url)
        for kind, name, anchor in _anchored(address.path, page):
            kinds[kind][name].add(f"{url}#{html.unescape(anchor)}")
    # Many programs have a --force, and most of their manuals give it no anchor by which to tell.
    kinds["--option"] = {name: links for name, links in kinds["--option"].items() if len(hosts[name]) == 1}
    return kinds


def _anchored(path: str, page: str) -> Iterator[tuple[str, str, str]]:
    for name in _SPHINX.findall(page):
        yield "package.Class.member", name.removeprefix("c."), name
        if name.count(".") > 1:
            yield "Class.member", ".".join(name.split(".")[-2:]), name
    for anchor, option in _OPTION.findall(page):
        yield "--option", option, anchor
    if rust_type := _RUST_TYPE.search(path):
        own_members = page.partition('id="blanket-implementations"')[0]  # every type has those
        for anchor, method in _RUST_METHOD.findall(own_members):
            yield "Type::method", f"{rust_type[1]}::{method}", anchor
    for anchor, method in _JAVA_METHOD.findall(page):
        yield "JavaClass.method", f"{Path(path).stem}.{method}", anchor
    for code in _ERROR_CODE.findall(page):
        yield "error code", code.upper(), code
