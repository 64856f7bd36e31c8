"""One typed value to its checked form. A check's error reads on from the setting's name.

The checks that may meet a secret never put the value in their message.
"""

import math
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from os import PathLike

from crawler.clock import DAY
from crawler.errors import UsageError

Check = Callable[[object], object]

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
TTL_NAMES = {"prices": 300.0, "news": 3600.0, "catalog": DAY, "docs": 7 * DAY}

_TIME = re.compile(r"(\d*\.?\d+) ?(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?)?|(d)(?:ays?)?)?")
_UNIT_SECONDS = (1, 60, 3600, DAY)
_LONGEST_TIME = 36_500 * DAY
_LARGEST_COUNT = 10**15
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_TEXT = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")
_OWN_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "user-agent"}
_FLAGS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def text(value: object) -> str:
    if not isinstance(value, str | PathLike):
        raise UsageError("must be text, in quotes")
    written = str(value).strip()
    if _CONTROL.search(written):
        raise UsageError(
            "holds a line break or control character (in TOML, put backslashes in 'single quotes')"
        )
    return written


def _items(value: object) -> list[object]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple) else [value]


def texts(value: object) -> list[str]:
    return list(dict.fromkeys(filter(None, map(text, _items(value)))))


def words(value: object) -> list[str]:
    return list(dict.fromkeys(" ".join(texts(value)).lower().replace(",", " ").split()))


def flag(value: object) -> bool:
    if (word := str(value).strip().lower()) not in _FLAGS:
        raise UsageError(f"must be true or false, not {value!r}")
    return _FLAGS[word]


class OneOf:
    """The check of a setting that has a few fixed choices."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: object) -> str:
        if (word := str(value).strip().lower()) not in self.choices:
            raise UsageError(f"must be {', '.join(self.choices[:-1])} or {self.choices[-1]}, not {value!r}")
        return word


def count_from(least: int) -> Check:
    def check(value: object) -> int:
        digits = str(value).strip().replace("_", "")
        if not (digits.isdecimal() and least <= float(digits) <= _LARGEST_COUNT):
            raise UsageError(f"must be a whole number from {least} up, in plain digits, not {value!r}")
        return int(float(digits))

    return check


def rate(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 1 / DAY <= number < math.inf:
        raise UsageError(f"must be a number of requests a second above 0, such as 1 or 0.5, not {value!r}")
    return number


def _seconds(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, float):
        return value
    if time := _TIME.fullmatch(str(value).strip()[:100]):
        units = (seconds for seconds, unit in zip(_UNIT_SECONDS, time.groups()[1:], strict=True) if unit)
        return float(time[1]) * next(units, 1)
    return math.nan


def duration(value: object) -> float:
    if not 0 < (seconds := _seconds(value)) <= _LONGEST_TIME:
        raise UsageError(
            f"must be a time above 0 and within a century, such as 90, 5m, 2h or 7d, not {value!r}"
        )
    return seconds


def ttl(value: object) -> float:
    try:
        return TTL_NAMES.get(str(value).strip().lower()) or duration(value)
    except UsageError as error:
        raise UsageError(f"{error}; it may also be one of {', '.join(TTL_NAMES)}") from None


def _pairs(
    value: object, split: Callable[[str], tuple[str, str, str]], form: str
) -> list[tuple[str, object]]:
    """A table, a list of pairs, or strings that `split` takes apart."""
    pairs: list[tuple[str, object]] = []
    for item in _items(value):
        if isinstance(item, Mapping):
            pairs += [(text(name), content) for name, content in item.items()]
        elif isinstance(item, list | tuple) and len(item) == 2:
            pairs.append((text(item[0]), item[1]))
        elif isinstance(item, str) and (parts := split(text(item)))[1]:
            pairs.append((parts[0].strip(), parts[2]))
        else:
            raise UsageError(f'must be a table, or written as "{form}"')
    return pairs


def ttl_overrides(value: object) -> list[list[object]]:
    """Pairs and not a table, since the first match wins and JSON need not keep a table's order."""
    return [[glob, ttl(time)] for glob, time in _pairs(value, lambda item: item.rpartition("="), "GLOB=TIME")]


def _codes(value: object, pattern: str, form: str) -> list[str]:
    codes = [code.replace("_", "-") for code in words(value)]
    for code in codes:
        if not re.fullmatch(pattern, code):
            raise UsageError(f"must be {form}, not {code!r}")
    return codes


def languages(value: object) -> list[str]:
    codes = _codes(value, r"[a-z]{2,3}(-[a-z0-9]{2,8})*", "language codes such as en,pt-br, or all")
    return ["all"] if "all" in codes else codes


def versions(value: object) -> list[str]:
    labels = words(value)
    return ["all"] if "all" in labels else labels


def countries(value: object) -> list[str]:
    return _codes(value, "[a-z]{2}", "two-letter country codes such as de,us")


def hosts(value: object) -> list[str]:
    return list(dict.fromkeys(map(_host, words(value))))


def _host(word: str) -> str:
    from crawler import urls  # here, so that commands with no address to read do not load the URL parser

    url = urls.resolve(word if "://" in word else f"http://{word}") or urls.resolve(f"http://[{word}]")
    if url is None or "*" in word or urls.target(url) != "/":
        raise UsageError("must be host names or IP addresses, with no wildcard, range or path")
    return urls.host(url)


def folder_url(value: object) -> str:
    """A web address that the paths of files can be appended to."""
    from crawler import urls

    if not (written := text(value)):
        return ""
    url = urls.resolve(written) if re.fullmatch(r"(?i)https?://[^/@?#]+(/[^?#]*)?", written) else None
    if url is None:
        raise UsageError("must be an address such as https://docs.example.com/, with no login, ? or #")
    return url.removesuffix("/") + "/"


def label(value: object) -> str:
    """Text, or a whole number. A fraction needs quotes, since TOML reads 3.10 as 3.1."""
    return str(value) if type(value) is int else text(value)


def patterns(value: object) -> list[str]:
    """A pattern is named by its position, since it may spell out the secret that it removes."""
    found = texts(value)
    for number, pattern in enumerate(found, 1):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise UsageError(f"pattern {number} is not a regular expression: {error}") from None
    return found


def header_text(value: object) -> str:
    written = label(value)
    if not _HEADER_TEXT.fullmatch(written):
        raise UsageError("holds a character that an HTTP header cannot carry; keep to Latin-1")
    return written


def user_agent(value: object) -> str:
    if not re.match("[A-Za-z]", agent := header_text(value)):
        raise UsageError("must start with your crawler's name, as in docs-bot/1.0")
    return agent


def headers(value: object) -> dict[str, str]:
    pairs = _pairs(value, lambda item: item.partition(":"), "Name: value")
    for name, _ in pairs:
        if not _TOKEN.fullmatch(name):
            raise UsageError('has a name that is empty or holds a space or sign; write "Name: value"')
        if name.lower() in _OWN_HEADERS:
            raise UsageError(f"cannot set {name}, which the crawler sets itself")
    if len({name.lower() for name, _ in pairs}) < len(pairs):
        raise UsageError("names one header twice; join its values with a comma")
    return {name: header_text(content) for name, content in pairs}


def cookies(value: object) -> list[str]:
    """Each is `name=value`, or a `${NAME}` that stands for any number of them."""
    found: list[str] = []
    for item in _items(value):
        if isinstance(item, str):
            found += filter(None, map(str.strip, re.sub("(?i)^cookie:", "", header_text(item)).split(";")))
        else:
            pairs = _pairs([item], lambda pair: pair.partition("="), "a=1; b=2")
            found += [f"{name}={header_text(content)}" for name, content in pairs]
    if not all(VARIABLE.fullmatch(cookie) or re.fullmatch(r"[!-:<>-~]+=[^;]*", cookie) for cookie in found):
        raise UsageError('must be a table, or written as "a=1; b=2"')
    return found


def basic_auth(value: object) -> str:
    if (login := text(value)) and ":" not in login and not VARIABLE.fullmatch(login):
        raise UsageError('must be written as "user:password"')
    return login
