"""Judge a crawl of the test web from the server's log alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

OFFSITE = "127.1.0.1"  # where every link that leaves a site points
JITTER = 0.9  # a gap counts as too short below this share of 1 / rate


class Request(NamedTuple):
    start_ms: int
    origin: str
    path: str
    status: int
    size: int
    connection: str
    method: str


def read_log(web: Path) -> list[Request]:
    requests = []
    for line in (web / "access.log").read_text("latin-1").splitlines():
        end, took, origin, status, size, connection, method, path = line.split(" ", 7)
        start_ms = round((float(end) - float(took)) * 1000)
        requests.append(Request(start_ms, origin, path, int(status), int(size), connection, method))
    return sorted(requests, key=lambda request: request.start_ms)


def audit(web: Path, rate: float) -> dict[str, float | None]:
    """Judge the logged crawl. Gaps are between request starts, on the worst site."""
    expected = set((web / "expected.txt").read_text().split())
    log = read_log(web)
    sites: defaultdict[str, list[Request]] = defaultdict(list)
    for request in log:
        if f"//{OFFSITE}:" not in request.origin:
            sites[request.origin].append(request)
    answered = (r for r in log if r.method == "GET" and r.status in (200, 304))
    fetches = Counter(r.origin + r.path for r in answered)
    covered = expected & fetches.keys()
    gaps: list[int] = []
    page_gaps: list[int] = []
    early = window = 0
    for requests in sites.values():
        starts = [r.start_ms for r in requests]
        gaps += [b - a for a, b in pairwise(starts)]
        page_starts = [r.start_ms for r in requests if r.origin + r.path in expected]
        page_gaps += [b - a for a, b in pairwise(page_starts)]
        window = max(window, *(bisect_left(starts, t + 1000) - n for n, t in enumerate(starts)))
        early += next((n for n, r in enumerate(requests) if r.path == "/robots.txt"), len(requests))
    span = (log[-1].start_ms - log[0].start_ms) / 1000 if log else 0.0
    # The first request needs no wait, so a perfect crawl ends one interval short of the floor.
    floor = max(map(len, sites.values()), default=0) / rate
    return {
        "pages_expected": len(expected),
        "pages_covered": len(covered),
        "requests": len(log),
        "requests_per_page": round(len(log) / len(covered), 2) if covered else None,
        "repeated_page_fetches": sum(fetches[url] - 1 for url in covered),
        "repeated_other_fetches": sum(n - 1 for url, n in fetches.items() if url not in expected),
        "disallowed_fetches": sum(r.path.startswith("/private/") for r in log),
        "offsite_fetches": len(log) - sum(map(len, sites.values())),
        "requests_before_robots": early,
        "smallest_gap_ms": min(gaps, default=None),
        "smallest_page_gap_ms": min(page_gaps, default=None),
        "short_gaps": sum(gap < JITTER * 1000 / rate for gap in gaps),
        "short_page_gaps": sum(gap < JITTER * 1000 / rate for gap in page_gaps),
        "most_in_one_second": window,
        "connections": len({r.connection for r in log}),
        "bytes": sum(r.size for r in log),
        "not_modified": sum(r.status == 304 for r in log),
        "errors": sum(r.status >= 400 for r in log),
        "span_s": round(span, 2),
        "floor_s": round(floor, 2),
        "span_over_floor": round(span / floor, 2) if floor else None,
    }
