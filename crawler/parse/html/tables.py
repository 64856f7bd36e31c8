"""Tables of data become GFM tables with their columns in place. Tables that only lay a page out unroll."""

import re
from itertools import pairwise, zip_longest

from crawler import limits
from crawler.models import Refusal
from crawler.parse.html import anchors, code, code_text, syntax
from crawler.parse.html.icons import Icons
from crawler.parse.html.tree import HEADINGS, Attributes, Node, classes, link_size, prose_size, size
from crawler.parse.html.writer import Writer
from crawler.reasons import Reason

Rows = list[list[Node]]

_CANNOT_BE_IN_A_CELL = f"pre,table:not(.admonitionblock > table),div.fragment,{HEADINGS}"
_ARIA_CELLS = "[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]"
_LAYOUT_CLASS = re.compile(r"\b(?:memberdecls|mlabels|t?params|simplelist|hlist|footnote)\b")
_LAYOUT_PARENT = re.compile(r"\b(?:admonitionblock|hdlist|colist|calloutlist)\b")
_GUTTER = re.compile(r"\b(?:linenos|gutter|blob-num|line-numbers?|listing_lines|icon-cell)\b")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SPANS = ("colspan", "rowspan")
_MOST_HEADER_ROWS = 4
_LONGEST_REPEAT = 60
_LONGEST_LONE_ROW = 600


def table(writer: Writer, node: Node, attributes: Attributes) -> bool:
    rows: Rows = []
    for child in node.iter():
        if child.tag == "caption":
            writer.add_label(writer.label(child))
        else:
            rows += filter(None, map(_cells, child.iter()))
    if not code.numbered_rows(writer, rows):
        _write(writer, node, rows)
    return True


def aria_table(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A table built of boxes that say by their roles what they are."""
    if node.tag == "table" or len(node.css("[role=table]")) > 1:
        return False
    rows = [cells for row in node.css("[role=row]") if (cells := row.css(_ARIA_CELLS))]
    _write(writer, node, rows)
    return bool(rows)


def styled_grid(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Cells with no rows, which a style sheet sets in as many columns as there are headers."""
    cells = list(node.iter())
    width = sum("table-header" in classes(cell) for cell in cells)
    if width:
        _write(writer, node, [cells[start : start + width] for start in range(0, len(cells), width)])
    return width > 0


def _write(writer: Writer, node: Node, rows: Rows) -> None:
    if _is_layout(node, rows):
        _unroll(writer, rows)
        return
    height = _header_height(rows)
    if height > 1:
        if len(rows[0]) == 1 and size(rows[0][0]) > _LONGEST_REPEAT:
            writer.add_label(writer.label(rows[0][0]))  # too long to say in every column
            rows, height = rows[1:], height - 1
        header = _joined_header(_grid(writer, rows[:height], fills_spans=True))
        writer.add(_markdown([header, *_grid(writer, rows[height:])], has_header=True))
    elif grid := _grid(writer, rows):
        writer.add(_markdown(grid, has_header=_is_header(rows[0], grid[0])))


def _header_height(rows: Rows) -> int:
    """How many rows a header has whose upper cells span the columns that its lower ones name."""
    height = 1
    while height < min(len(rows) - 1, _MOST_HEADER_ROWS) and len(rows[height]) > 1:
        upper, lower = rows[height - 1], rows[height]
        if not any(_span(cell.attrs.get(name)) > 1 for cell in upper for name in _SPANS):
            break
        if len(upper) == 1:
            continues = _names_columns(lower) and not _has_later_title(rows)
        elif _heads(upper):
            continues = _heads(lower)  # under real header cells, a bold row is data, such as a total
        else:
            continues = _is_bold(upper) and _names_columns(lower)
        if not continues:
            break
        height += 1
    return height


def _has_later_title(rows: Rows) -> bool:
    """Whether a table is several in one, so that the title on top is not that of all its rows."""
    return any(len(upper) == 1 < len(lower) and _names_columns(lower) for upper, lower in pairwise(rows[1:]))


def _names_columns(row: list[Node]) -> bool:
    return _heads(row) or _is_bold(row)


def _is_bold(row: list[Node]) -> bool:
    filled = [cell for cell in row if size(cell)]
    return bool(filled) and all(sum(map(size, cell.css("b,strong"))) >= size(cell) for cell in filled)


def _heads(row: list[Node]) -> bool:
    is_all_titles = row[-1].tag == "th" and all(cell.tag == "th" or not size(cell) for cell in row)
    return is_all_titles or _in_head(row[0])


def _joined_header(grid: list[list[str]]) -> list[str]:
    width = max(map(len, grid[1:] or grid), default=0)
    if grid and len(set(grid[0])) == 1:
        grid[0] = grid[0][:width]  # a title often spans more columns than there are
    columns = zip_longest(*grid, fillvalue="")
    return [" ".join(dict.fromkeys(filter(None, column))).replace("** **", " ") for column in columns]


def _cells(row: Node) -> list[Node]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _is_layout(node: Node, rows: Rows) -> bool:
    if all(len(row) < 2 for row in rows) and not (len(rows) > 1 and _in_head(rows[0][0])):
        return True
    if (
        len(rows) < 3
        and not _in_head(rows[0][0])
        and all(sum(size(cell) > 0 for cell in row) < 2 for row in rows)
    ):
        return True  # a note beside its icon, or a quotation set to one side
    if any(part.css_first(_CANNOT_BE_IN_A_CELL) for part in node.iter()):
        return True
    if any(cell.tag == "th" for cell in rows[0]):
        return False
    if _LAYOUT_CLASS.search(classes(node)) or _LAYOUT_PARENT.search(classes(node.parent or node)):
        return True
    is_lone_row = len(rows) == 1 and size(node) > _LONGEST_LONE_ROW
    return is_lone_row or node.attributes.get("role") in ("presentation", "none")


def _unroll(writer: Writer, rows: Rows) -> None:
    """Cells in reading order. Neighbours that are one line each stay on one line."""
    for row in rows:
        line: list[str] = []
        separator = " | " if row[0].tag == "th" else " "
        for cell in row:
            blocks = [] if len(row) > 1 and _is_margin(writer, cell, row) else writer.capture((cell,))
            if len(blocks) == 1 and "\n" not in blocks[0] and not syntax.starts_block(blocks[0]):
                line += blocks
            elif blocks:
                writer.blocks += [anchors.joined(line, separator), *blocks] if line else blocks
                line = []
        if line:
            writer.add(anchors.joined(line, separator))


def _is_margin(writer: Writer, cell: Node, row: list[Node]) -> bool:
    """Line numbers beside code, or a column of links beside the text of a page that is one big table."""
    if cell is not row[-1] and _is_gutter(cell):
        return True
    if not writer.whole_page or len(row) > 4 or len(cell.css("a[href]")) < 5:
        return False
    return link_size(cell) > 0.7 * size(cell) and any(prose_size(other) > size(cell) for other in row)


def _is_gutter(cell: Node) -> bool:
    if _GUTTER.search(classes(cell)):
        return True
    return cell.css_first("pre") is not None and bool(code_text.line_numbers(cell.text(separator=" ")))


def _grid(writer: Writer, rows: Rows, *, fills_spans: bool = False) -> list[list[str]]:
    """Each cell in its column. A short cell that spans rows is repeated, so that every row reads alone."""
    grid: list[list[str]] = []
    hanging: dict[int, tuple[int, str]] = {}  # by column: (the last row that a span covers, its text)
    width, icons = 0, Icons()
    for number, row in enumerate(rows):
        line: list[str] = []
        writer.target = _row_target(row[0]) or writer.target
        for cell in row:
            while hanging and hanging.get(len(line), (-1,))[0] >= number:
                line.append(hanging[len(line)][1])
            text = _cell_text(writer, cell, icons)
            attributes, column = cell.attributes, len(line)
            line.append(text)
            if "colspan" in attributes and (fills_spans or cell is not row[-1]):
                line += [text if fills_spans else ""] * (_span(attributes["colspan"]) - 1)
                _check_size(len(line))
            if "rowspan" in attributes and (height := _span(attributes["rowspan"], len(rows))) > 1:
                repeated = text if len(text) <= _LONGEST_REPEAT and not _in_head(cell) else ""
                for covered in range(column, len(line)):
                    hanging[covered] = (number + height - 1, repeated if covered == column else "")
        while hanging and hanging.get(len(line), (-1,))[0] >= number:
            line.append(hanging[len(line)][1])
        if any(line):
            grid.append(line)
        width = max(width, len(line))
        _check_size(writer.cell_count + width * len(rows))
    writer.cell_count += width * len(rows)
    return grid


def _row_target(first: Node) -> str:
    """The mark for a row whose id was made from the name in its first cell."""
    if not (fragment := first.id or (first.parent or first).id) or first.tag == "th":
        return ""
    name = _NOT_ALPHANUMERIC.sub("", first.text()).lower()
    return (
        syntax.mark(fragment) if name and _NOT_ALPHANUMERIC.sub("", fragment).lower().endswith(name) else ""
    )


def _cell_text(writer: Writer, cell: Node, icons: Icons) -> str:
    text = "<br>".join(writer.lines(cell)) or syntax.finish(icons.in_cell(cell))
    if text and "line-through" in (cell.attrs.get("style") or ""):
        text = f"<del>{text}</del>"
    return text.replace("|", "\\|")


def _check_size(cells: int) -> None:
    if cells > limits.TABLE_CELLS:
        raise Refusal(Reason.TOO_COMPLEX, f"its tables have more than {limits.TABLE_CELLS:,} cells")


def _span(value: str | None, if_zero: int = 1) -> int:
    digits = (value or "").strip()[:9]
    return min((int(digits) or if_zero) if digits.isdecimal() else 1, limits.TABLE_SPAN)


def _in_head(cell: Node) -> bool:
    row = cell.parent
    return row is not None and row.parent is not None and row.parent.tag == "thead"


def _is_header(cells: list[Node], texts: list[str]) -> bool:
    if _in_head(cells[0]) or cells[-1].attributes.get("role") == "columnheader":
        return True
    if "table-header" in classes(cells[0]):
        return True
    if all(cell.tag == "th" or not size(cell) for cell in cells):
        return True
    return all(text.startswith("**") and text.endswith("**") for text in texts if text)


def _markdown(grid: list[list[str]], *, has_header: bool) -> str:
    width = max(map(len, grid))
    header, body = (grid[0], grid[1:]) if has_header else ([], grid)
    rows = [header, ["---"] * width, *body]
    return "\n".join("| " + " | ".join(row + [""] * (width - len(row))) + " |" for row in rows)
