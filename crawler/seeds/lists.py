"""A list of addresses, as people save one from an editor, a web page or a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterator

from crawler.errors import UsageError
from crawler.seeds.address import COMMENT, WRAPPING, with_scheme
from crawler.seeds.folders import names_a_folder, source_at
from crawler.settings.fields import Seed

_BULLET = re.compile(r"^(?:[-*+] |[•·◦▪–—]|\d+[.)] )\s*(?:\[[ x]] )?")
_MARKDOWN_LINK = re.compile(r"^\[[^]]*]\((\S+)\)(?:[:\s].*)?$")
_BETWEEN_ADDRESSES = re.compile(r"""[,;]*\s+|[,;]+(?=["']|https?://)""")
_LONGEST_LINE = 10_000
_HEADINGS = [  # of a spreadsheet's column of addresses, the surest first
    rf"(?i)(?<![a-z])(?:{words})[\s:]*$"
    for words in ("urls?", "links?|address(?:es)?|seeds?", "(?:web)?sites?|domains?|hosts?|sources?|docs")
]


def listed_seeds(lines: list[str], label: str, beside: str) -> Iterator[tuple[str, Seed]]:
    """Each seed with its place in the file. A relative folder starts at `beside`."""
    if long := next((number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE), None):
        raise UsageError(f"{label}, line {long} is too long; write one address a line")
    start, delimiter, column = _find_header(lines, beside)
    rows = _column(lines[start:], delimiter, column) if delimiter else enumerate(lines[start:], 1)
    try:
        for number, row in rows:
            where = f"{label}, line {start + number}"
            for address in [row] if delimiter else _addresses(COMMENT.sub("", row), where, beside):
                yield where, source_at(where, address, beside)
    except csv.Error:
        raise UsageError(f"{label} has a quotation mark that does not close at the end of its cell") from None


def _column(lines: list[str], delimiter: str, column: int) -> Iterator[tuple[int, str]]:
    """A spreadsheet's cells in one column, each with the number of its line."""
    text = (line.rstrip(" ") + "\n" for line in lines)
    table = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in table:
        if any(map(str.strip, cells)) and not re.match(r"#(?!\d+$)", cells[0]):
            yield table.line_num, "".join(cells[column : column + 1])


def _find_header(lines: list[str], beside: str) -> tuple[int, str, int]:
    """For a spreadsheet: how many lines lead up to its data, its delimiter and its column of addresses."""
    found = 0, "", 0
    for count, line in enumerate(lines, 1):
        row = re.sub(r"^\s*#(?![,;\t]).*", "", line)
        delimiter = max("\t,;", key=row.count)
        cells = [cell.strip(WRAPPING) for cell in next(csv.reader([row], delimiter=delimiter), [])]
        if "://" in row or any(with_scheme(word) for cell in cells for word in cell.split()):
            break
        if any(names_a_folder(COMMENT.sub("", cell).strip(), beside) for cell in cells):
            break
        columns = [n for heading in _HEADINGS for n, cell in enumerate(cells) if re.search(heading, cell)]
        if columns:
            found = count, delimiter if len(cells) > 1 else "", columns[0]
    return found


def _addresses(row: str, where: str, beside: str) -> list[str]:
    """The addresses on a line that no header explains."""
    row = _MARKDOWN_LINK.sub(r"\1", _BULLET.sub("", row.strip())).strip("\t,; ")
    if row and os.path.isdir(os.path.join(beside, os.path.expanduser(row.strip(WRAPPING)))):
        return [row]  # its name may hold spaces and commas
    parts = [part.strip(WRAPPING) for part in _BETWEEN_ADDRESSES.split(row) if part.strip(WRAPPING)]
    full = [part for part in parts if "://" in part]
    if "\t" in row and len(full) == 1:  # pasted from a spreadsheet, with its other columns
        return full
    if row[:1] not in WRAPPING and any(re.match(r"[^?@]*[,;][^=@]*$", part) for part in parts):
        raise UsageError(
            f"{where}: a comma or semicolon may end the address or belong to it; put the address in quotes, "
            "or add a header row that names the url column"
        )
    return parts
