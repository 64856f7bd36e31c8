"""Turns the HTML inside Markdown into Markdown. An element that would lose a word is left as it is."""

import re
import textwrap
from collections.abc import Iterator
from html import escape, unescape

from crawler.parse.html import tree
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.markdown import to_blocks
from crawler.parse.markdown.blocks import PARSER, Edit, edited, events


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names("table ul ol dl pre p blockquote h1 h2 h3 h4 h5 h6")
_PARTS = _names("thead tbody tfoot tr th td caption colgroup col li dt dd")
_INLINE = _names("a b strong i em code tt kbd samp var sup sub s del strike")
_STYLING = _names("span mark u ins font small big abbr nobr picture")  # their content is all that counts
_KNOWN = _BLOCKS | _PARTS | _INLINE | _STYLING | _names("br hr img wbr div input")

_TAG = r"""<(?P<slash>/?)(?P<name>[a-zA-Z][\w.-]*+)(?P<rest>(?:\s(?>"[^"]*+"|'[^']*+'|[^<>])*)?/?)>"""
_ANY_TAG = re.compile(_TAG)
_TAG_OR_CODE = re.compile(rf"(?<![`\\])(`++)(?s:.{{1,20000}}?)(?<!`)\1(?!`)|\\<|{_TAG}")
_MAY_HOLD_HTML = re.compile(r"</[a-zA-Z]|<[bhw]b?r\b", re.IGNORECASE)
_MEANINGFUL = re.compile(
    r"""\s(?:(?:href|src|alt|colspan|rowspan|start|type|checked)(?:=(?:"[^"]*"|'[^']*'|[^\s>]+))?"""
    r"""|class="(?:language|lang)-[\w+-]+")(?![\w-])""",
    re.IGNORECASE,
)
_HEADING_ID = re.compile(r'<h[1-6][^<>]*\sid="([^"\s]+)"')
_HTML_CODE = re.compile(r"<(code|pre)\b.*?(?:</\1>|\Z)", re.DOTALL)
_LOOKS_LIKE_MARKDOWN = re.compile(r"`|\*\*|\]\(|\\[!-/<>_|]|\S[ \t]*\n[ \t]*\n\s*\S|\n[ \t]*[-*] |\B[*_]\w")
_WORD = re.compile(r"[^\W\d_]{2,}")


def without_html(markdown: str) -> str:
    if not _MAY_HOLD_HTML.search(markdown):
        return markdown
    ends = _ends(markdown)
    edits: list[Edit[str]] = []
    for tag, in_cell in _tags(markdown):
        if (not edits or tag.start() >= edits[-1][1]) and (edit := _edit(tag, ends, in_cell)):
            edits.append(edit)
    return edited(markdown, edits)


def as_markdown(html: str) -> str:
    """A fragment of HTML as Markdown, with its links as they are written."""
    body = tree.parse(tree.decode(f"<body>{html}".encode("utf-8-sig"), "")).css("body")
    return "\n\n".join(to_blocks(body, LinkResolver(""), whole_page=False))


def _tags(markdown: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each tag that Markdown takes for HTML, and whether it lies in a cell of a Markdown table."""
    in_cell = False
    for event, start, end in events(markdown):
        match event:
            case {"Start": "TableCell"} | {"End": "TableCell"}:
                in_cell = "Start" in event
            case {"Start": "HtmlBlock"} | {"InlineHtml": _}:
                tags = _TAG_OR_CODE.finditer(markdown, start, end)
                yield from ((tag, in_cell) for tag in tags if tag["name"])


def _ends(markdown: str) -> dict[int, int]:
    """Where the element ends, by the start of each tag that opens or closes one."""
    ends: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for tag in _TAG_OR_CODE.finditer(markdown):
        starts = opened.setdefault((tag["name"] or "").lower(), [])
        if tag["slash"] and starts:
            ends[starts.pop()] = ends[tag.start()] = tag.end()
        elif tag["name"] and not tag["slash"] and not tag[0].endswith("/>"):
            starts.append(tag.start())
    return ends


def _edit(tag: re.Match[str], ends: dict[int, int], in_cell: bool) -> Edit[str] | None:
    text, name, start = tag.string, tag["name"].lower(), tag.start()
    before = text[max(0, start - 500) : start].rpartition("\n")[2]
    in_heading = before.lstrip().startswith("#")
    if name == "br" and not in_cell:
        ends_line = not text[tag.end() : tag.end() + 80].partition("\n")[0].strip()
        return start, tag.end(), "" if ends_line else " " if in_heading else f"  \n{_margin(before)}"
    if name == "hr" and not before.strip():
        return start, tag.end(), f"\n{before}***\n"
    if name == "wbr" or (name in _STYLING and start in ends) or (name == "source" and "src" in tag["rest"]):
        return start, tag.end(), ""
    if tag["slash"] or start not in ends or name not in _BLOCKS | _INLINE:
        return None
    element = text[start : ends[start]]
    if name == "a" and element[len(tag[0]) :].lower() == "</a>":
        return None if in_heading else (start, ends[start], "")  # in a heading it is the anchor
    if (in_cell and "\n" in element) or (markdown := _converted(element, before)) is None:
        return None
    if in_cell:
        gap = "<br>" if name in _BLOCKS and before.endswith(">") else ""
        return start, ends[start], gap + _as_cell(markdown)
    margin = _margin(before)
    markdown = re.sub(r"\n(?=.)" if not margin.strip() else r"\n", "\n" + margin, markdown)
    if name not in _BLOCKS:
        return start, ends[start], _with_outer_spaces(markdown, element[len(tag[0]) : element.rindex("<")])
    return _as_block(text, start, ends[start], markdown, before)


def _margin(before: str) -> str:
    """What a new line must start with to stay in the quotation or list item of the line that opens so."""
    opening = re.match(r"(?:[ \t>]|[-+*] |\d+[.)] )*", before)
    return re.sub(r"[^>\t]", " ", opening[0]) if opening else ""


def _with_outer_spaces(markdown: str, content: str) -> str:
    return " " * content.startswith(" ") + markdown + " " * content.endswith(" ")


def _as_block(text: str, start: int, end: int, markdown: str, before: str) -> Edit[str]:
    """The edit that sets a block apart from the text around it."""
    margin = _margin(before)
    blank_line = f"\n{margin.rstrip()}\n{margin}"
    above = text[max(0, start - len(before) - 80) : start - len(before)]
    if len(before) > len(margin):
        markdown = blank_line + markdown
    elif before == margin and above.removesuffix("\n").rpartition("\n")[2].strip(" \t>"):
        markdown = f"\n{margin}{markdown}"
    rest, next_line = [*text[end : end + 200].split("\n", 2), ""][:2]
    if rest.strip():
        return start, end + len(rest) - len(rest.lstrip()), markdown + blank_line
    return start, end, markdown + (f"\n{margin.rstrip()}" if next_line.strip(" \t>") else "")


def _as_cell(markdown: str) -> str:
    lines = [line.strip() for line in markdown.split("\n") if line.strip()]
    if lines and lines[0].startswith("```"):
        lines = [f"`{line}`" for line in lines[1:-1]]
    return re.sub(r"(?<!\\)\|", r"\\|", "<br>".join(lines))


def _converted(element: str, before: str) -> str | None:
    """An element as Markdown, or None if a word would be lost."""
    if ">" in _margin(before):
        element = re.sub(r"\n[ \t>]*>", "\n", element)
    html = _as_html(element)
    words = set(_WORD.findall(unescape(_ANY_TAG.sub(" ", html))))
    markdown = as_markdown(html)
    if any(word not in markdown for word in words - set(_WORD.findall(markdown))):
        return None
    heading_id = _HEADING_ID.match(element)
    return f"{markdown} {{#{heading_id[1]}}}" if heading_id else markdown


def _as_html(element: str) -> str:
    """Plain HTML. Authors write Markdown between the tags of a table or list, and MDX renders it."""
    pieces: list[str] = []
    run, done = "", 0
    is_preformatted = False
    for tag in _TAG_OR_CODE.finditer(element):
        if not tag["name"]:
            continue
        name = tag["name"].lower()
        run, done = run + element[done : tag.start()], tag.end()
        if name in _BLOCKS | _PARTS or not tag.start() or done == len(element):
            is_code = is_preformatted or name in ("code", "tt", "kbd", "samp")
            pieces += run if is_code else _rendered(run), _bare(tag)
            run, is_preformatted = "", name == "pre" and not tag["slash"]
        else:
            run += _bare(tag)
    return "".join(pieces)


def _bare(tag: re.Match[str]) -> str:
    """A tag without the classes and styles that could hide it. An unknown one, as in <YOUR_KEY>, is text."""
    name = tag["name"].lower()
    if name not in _KNOWN:
        return escape(tag[0])
    attributes = _MEANINGFUL.findall(tag["rest"])
    return f"<{tag['slash']}{name}{''.join(attributes)}>"


def _rendered(run: str) -> str:
    if not _LOOKS_LIKE_MARKDOWN.search(_ANY_TAG.sub("", _HTML_CODE.sub("", run))):
        return run
    shielded = _HTML_CODE.sub(lambda code: re.sub(r"[*_`\\\[]", _entity, code[0]), run)
    first, _, rest = shielded.partition("\n")
    html = PARSER.html(f"{first.lstrip()}\n{textwrap.dedent(rest)}").strip()
    return html[3:-4] if html.count("<p>") == 1 and html.startswith("<p>") and html.endswith("</p>") else html


def _entity(sign: re.Match[str]) -> str:
    return f"&#{ord(sign[0])};"
