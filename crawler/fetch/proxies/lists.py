"""A vendor's list of proxies: one on each line, or a table with a header row."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from crawler.errors import UsageError
from crawler.fetch.proxies.proxy import parse_proxy

_HEADINGS = {
    "host": r"(?:proxy)?(?:host(?:name)?|ip(?:address)?|address|server|endpoint|url)|proxy|proxies",
    "port": r"(?:proxy|https?)?port",
    "user": r"(?:proxy)?(?:user(?:name)?|login)",
    "password": r"(?:proxy)?(?:pass(?:word)?|pwd)",
    "scheme": r"(?:proxy)?(?:protocols?|scheme)",
    "country": r"country(?:code)?|cc|code",
}
_COMMENT = re.compile(r"\s#(?![A-Za-z]{2}$).*")  # "#de" is a country
_COUNTRY = re.compile(r"[A-Za-z]{2}")
_LONGEST_LINE = 10_000


def read_proxy_file(path: str) -> tuple[str, ...]:
    """The distinct proxies of a file."""
    proxies = []
    header: list[str] = []
    for number, line in _lines(path):
        try:
            if headings := _headings(line):
                header, delimiter = headings, _delimiter(line)
            elif len(header) > 1:
                proxies.append(parse_proxy(_from_cells(header, _cells(line, delimiter))))
            else:
                proxies.append(parse_proxy(_from_line(line)))
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not proxies:
        raise UsageError(f"{path} lists no proxy")
    return tuple(dict.fromkeys(proxies))


def _lines(path: str) -> Iterator[tuple[int, str]]:
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read the proxy file {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _LONGEST_LINE:
            raise UsageError(f"{path}, line {number} is too long; write one proxy a line")
        if line.strip(' \t,;"\xa0') and not line.lstrip().startswith(("#", "sep=")):
            yield number, line


def _delimiter(line: str) -> str:
    return max(",;\t|:", key=line.count)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _headings(line: str) -> list[str]:
    """What each column holds, if this is a header row."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in _cells(line, _delimiter(line))]
    kinds = [next((k for k, words in _HEADINGS.items() if re.fullmatch(words, name)), "") for name in names]
    return kinds if "host" in kinds and not re.search(r"://|\b\d{2,5}\b", line) else []


def _from_line(line: str) -> str:
    line = _COMMENT.sub("", line.strip()).strip()
    if columns := re.match(r"""\"?[\w.-]+"?([,;\t| ])\s*"?\d{1,5}"?(?:\1|$)""", line):
        cells = _cells(line.rstrip(columns[1]), columns[1])
        if len(cells) > 5 or (len(cells) % 2 and not _COUNTRY.fullmatch(cells[-1])):
            raise UsageError("its columns are unclear; add a header row such as host,port,user,password")
        login = ["user", "password"] if len(cells) > 3 else []
        return _from_cells(["host", "port", *login, "country"], cells)
    return re.sub(r"\s#(?=[A-Za-z]{2}$)", " ", line)


def _from_cells(header: list[str], cells: list[str]) -> str:
    row = {
        kind: cell
        for kind, cell in reversed(list(zip(header, cells, strict=False)))
        if cell and (kind != "country" or _COUNTRY.fullmatch(cell))
    }
    if "host" not in row:
        raise UsageError("the row has no host")
    scheme, _, address = row["host"].rpartition("://")
    scheme = scheme or re.split(r"\W", row.get("scheme", ""))[0]
    address += f":{row['port']}" if "port" in row else ""
    if "user" in row or "password" in row:
        login = (quote(row.get(part, ""), safe="{}") for part in ("user", "password"))
        address = f"{':'.join(login)}@{address}"
    return f"{scheme + '://' if scheme else ''}{address} {row.get('country', '')}"
