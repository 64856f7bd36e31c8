"""robots.txt as RFC 9309 defines it, with Crawl-delay, Sitemap and Content-Signal.

Patterns are matched by searching for their literal parts in turn, so nothing ever backtracks.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from crawler import limits

_LINE = re.compile(rb"[ \t]*+([A-Za-z_-]++(?>(?: agent)?))(?:[ \t]*+:|[ \t])(.*)", re.IGNORECASE)
_TOKEN = re.compile(r"[\w.-]*", re.ASCII)
_DELAY = re.compile(rb"(\d{1,12}(?:[.,]\d*)?|\.\d+)(?:e\+?\d{1,2})?(?=\s*(?:s|secs?|seconds?)?$)", re.I)
_NO_AI_INPUT = re.compile(r"(?<![\w-])ai-input\s*+=\s*+[\"']?no\b", re.IGNORECASE)
_URL_START = re.compile(r"[A-Za-z][\w+.-]*://[^/?]*")
_RESPELLED = re.compile(rb"%[0-9A-Fa-f]{2}|[^\w/?&=.~:@!()+,;\[\]-]")
_PLAIN = re.compile(rb"[\w.~-]")
_RECENT_VERDICTS = 32
_AGENT_KEYS = (b"user-agent", b"useragent", b"user agent", b"user_agent")
_DISALLOW_KEYS = (b"disallow", b"dissallow", b"dissalow", b"disalow", b"diasllow", b"disallaw")


def product_token(user_agent: str) -> str:
    """`docbot` for `DocBot/1.0 (+https://example.com)`."""
    match = _TOKEN.match(user_agent.strip())
    return match[0].lower() if match else ""


def refuses_ai_input(header_value: str) -> bool:
    """Whether a Content-Signal value holds `ai-input=no`."""
    return _NO_AI_INPUT.search(header_value) is not None


def _respell(match: re.Match[bytes]) -> bytes:
    if len(match[0]) == 1:
        return quote_from_bytes(match[0], safe="").encode()
    octet = bytes([int(match[0][1:], 16)])
    return octet if _PLAIN.match(octet) else match[0].upper()


def _canonical(text: bytes) -> str:
    """One spelling for each octet, the same for rules and URLs. A literal `*` or `$` is escaped."""
    return _RESPELLED.sub(_respell, text).decode("ascii")


def _target(url: str) -> str:
    start = _URL_START.match(url)
    target = url[start.end() if start else 0 :].partition("#")[0]
    return _canonical((target if target.startswith("/") else "/" + target).encode(errors="replace"))


class _Rule(NamedTuple):
    """Rules sort by precedence: the longest wins, and between equals the one that allows."""

    length: int
    allows: bool
    prefix: str
    parts: tuple[str, ...]  # the literals that follow each wildcard
    anchored: bool

    @classmethod
    def parse(cls, pattern: bytes, allows: bool) -> "_Rule":
        anchored = pattern.endswith(b"$")
        prefix, *parts = map(_canonical, pattern.removesuffix(b"$").split(b"*"))
        length = len(prefix) + sum(len(part) + 1 for part in parts) + anchored
        return cls(length, allows, prefix, (*filter(None, parts[:-1]), *parts[-1:]), anchored)

    def fits(self, target: str) -> bool:
        """For a target that is known to start with the prefix."""
        position = len(self.prefix)
        for part in self.parts:
            position = target.find(part, position)
            if position < 0:
                return False
            position += len(part)
        if not self.anchored:
            return True
        return target.endswith(self.parts[-1]) if self.parts else position == len(target)


class _Rules:
    """Indexed by literal prefix, so that a check meets only the rules that could apply."""

    def __init__(self, rules: Iterable[_Rule]) -> None:
        self._by_prefix: dict[str, list[_Rule]] = defaultdict(list)
        for rule in sorted(set(rules), reverse=True):
            self._by_prefix[rule.prefix].append(rule)
        self._lengths = sorted({len(prefix) for prefix in self._by_prefix})
        self._verdicts: dict[str, bool] = {}

    def allow(self, url: str) -> bool:
        if not self._lengths:
            return True
        # A URL is checked at each step from its queue to the network, so recent verdicts are kept.
        if url not in self._verdicts:
            if len(self._verdicts) == _RECENT_VERDICTS:
                self._verdicts.clear()
            self._verdicts[url] = self._judge(_target(url))
        return self._verdicts[url]

    def _judge(self, target: str) -> bool:
        winner = max(self._fitting(target), default=None)
        return winner is None or winner.allows or target == "/robots.txt"

    def _fitting(self, target: str) -> Iterator[_Rule]:
        for length in self._lengths:
            if length > len(target):
                return
            for rule in self._by_prefix.get(target[:length], ()):
                if (not rule.parts or rule.parts[0] in target) and rule.fits(target):
                    yield rule
                    break


_Record = tuple[bytes, bytes]


def _records(body: bytes) -> Iterator[_Record]:
    lines = body[: limits.ROBOTS_BYTES].removeprefix(codecs.BOM_UTF8).splitlines()
    if len(body) >= limits.ROBOTS_BYTES and body[limits.ROBOTS_BYTES - 1] not in b"\r\n":
        # "Allow: /public" cut to "Allow: /" would open the whole site.
        lines.pop()
    for line in lines:
        if match := _LINE.match(line.partition(b"#")[0]):
            yield match[1].lower(), match[2].strip()


def has_records(body: bytes) -> bool:
    """Whether a body addresses crawlers, as a login or maintenance page served in its place does not."""
    return any(
        key in _AGENT_KEYS or (key == b"sitemap" and value.startswith((b"http", b"/")))
        for key, value in _records(body)
    )


def is_blank(body: bytes) -> bool:
    """Whether a body is a robots.txt that asks nothing: only comments, or rules for no agent."""
    lines = (line.partition(b"#")[0].strip() for line in body.removeprefix(codecs.BOM_UTF8).splitlines())
    return all(line.lower().startswith((b"allow:", b"disallow:")) for line in lines if line)


def _group(records: Iterable[_Record], agent: str) -> list[_Record]:
    """The records of every group that names the agent, or else of every group for `*`."""
    groups: dict[str, list[_Record]] = {}
    members: set[str] = set()
    has_rules = False
    for key, value in records:
        if key in _AGENT_KEYS:
            if has_rules:
                members, has_rules = set(), False
            name = "*" if value.split()[:1] == [b"*"] else product_token(value.decode("latin-1"))
            if name and name in ("*", agent):
                members.add(name)
                groups.setdefault(name, [])
            continue
        has_rules = has_rules or key == b"allow" or key in _DISALLOW_KEYS
        for name in members:
            groups[name].append((key, value))
    return groups.get(agent, groups.get("*", []))


def _access_rules(group: list[_Record]) -> Iterator[_Rule]:
    for key, value in group:
        if value and (key == b"allow" or key in _DISALLOW_KEYS):
            yield _Rule.parse(value, allows=key == b"allow")


def _ai_input_rules(group: list[_Record]) -> Iterator[_Rule]:
    for key, value in group:
        if key == b"content-signal" and b"ai-input" in value.lower():
            pattern = value.split()[0] if value.startswith((b"/", b"*")) else b"/"
            yield _Rule.parse(pattern, allows=not refuses_ai_input(value.decode("latin-1")))


def _crawl_delay(group: list[_Record]) -> float | None:
    numbers = (_DELAY.match(value) for key, value in group if key == b"crawl-delay")
    return max((float(number[0].replace(b",", b".")) for number in numbers if number), default=None)


@dataclass(frozen=True)
class Robots:
    """What one robots.txt asks of one crawler."""

    crawl_delay: float | None
    sitemaps: tuple[str, ...]
    _access: _Rules
    _ai_input: _Rules

    @classmethod
    def parse(cls, body: bytes, agent: str) -> "Robots":
        """Read any bytes for a product token. A body that reaches the size limit counts as cut there."""
        records = list(_records(body))
        group = _group(records, agent.lower())
        sitemaps = (value.decode(errors="replace") for key, value in records if key == b"sitemap" and value)
        return cls(
            _crawl_delay(group),
            tuple(dict.fromkeys(sitemaps)),
            _Rules(_access_rules(group)),
            _Rules(_ai_input_rules(group)),
        )

    def allows(self, url: str) -> bool:
        return self._access.allow(url)

    def allows_ai_input(self, url: str) -> bool:
        return self._ai_input.allow(url)
