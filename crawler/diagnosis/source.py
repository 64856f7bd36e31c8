"""What is wrong across many sources, with each message said once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from crawler import urls
from crawler.diagnosis.url import attention, left_out
from crawler.store.status import SourceStatus

_LEADING_COUNT = re.compile(r"(\d[\d,]*) (URL|page|listing|removal)s? ")
_SUMMED = (
    *("found", "stored", "pages", "waiting", "skipped", "failed"),
    *("stale", "held", "expired", "listed", "listed_stored"),
)
_ITS_HOST = "the host"


@dataclass(frozen=True)
class Finding:
    message: str
    sources: tuple[str, ...]
    grave: bool  # these sources have no page, or stopped short, so a summary names them all


def problems(statuses: Iterable[SourceStatus]) -> list[Finding]:
    """What needs attention, the grave first."""
    return _grouped(statuses, _attention)


def omissions(statuses: Iterable[SourceStatus]) -> list[Finding]:
    """What was left out on purpose."""
    return _grouped(statuses, left_out)


def described(status: SourceStatus) -> dict[str, Any]:
    """A source's figures and sentences, for a program."""
    return {**status.as_json(), "attention": _attention(status), "left_out": left_out(status)}


def status_report(statuses: list[SourceStatus], cursor: int) -> dict[str, Any]:
    return {"sources": [described(one) for one in statuses], "totals": totals_of(statuses), "cursor": cursor}


def totals_of(statuses: Iterable[SourceStatus]) -> dict[str, int]:
    totals = dict.fromkeys(_SUMMED, 0)
    for status in statuses:
        for name in _SUMMED:
            value = getattr(status, name)
            totals[name] += value if isinstance(value, int) else value.total()
    return totals


def _attention(status: SourceStatus) -> list[str]:
    if status.paused:
        return []
    lines = attention(status)
    if lines or status.pages:
        return lines
    return ["no pages yet: crawler crawl continues" if status.waiting else "no pages"]


def _grouped(statuses: Iterable[SourceStatus], explain: Callable[[SourceStatus], list[str]]) -> list[Finding]:
    groups: defaultdict[tuple[bool, str], list[tuple[str, str]]] = defaultdict(list)
    for status in statuses:
        for line in explain(status):
            grave = not status.pages or line in status.notes
            groups[grave, _pattern(line, status)].append((status.name, line))
    findings = [_merged(pattern, members, grave) for (grave, pattern), members in groups.items()]
    return sorted(findings, key=lambda finding: (not finding.grave, -len(finding.sources)))


def _pattern(line: str, status: SourceStatus) -> str:
    """The line without what differs from source to source: its count and its own host."""
    line = line.replace(f"{urls.host(status.seed)} is waiting", f"{_ITS_HOST} is waiting")
    counted = _LEADING_COUNT.match(line)
    return f"{counted[2]}s {line[counted.end() :]}" if counted else line


def _merged(pattern: str, members: list[tuple[str, str]], grave: bool) -> Finding:
    if len(members) == 1:
        return Finding(members[0][1], (members[0][0],), grave)
    counts = {name: int(m[1].replace(",", "")) for name, line in members if (m := _LEADING_COUNT.match(line))}
    if not counts:
        return Finding(pattern, tuple(name for name, _ in members), grave)
    names = sorted(counts, key=lambda name: -counts[name])
    return Finding(f"{sum(counts.values()):,} {pattern}", tuple(names), grave)
