"""A long crawl of many hosts, a fifth of them faulty. Memory must stay level and the run must end."""

import sys
from itertools import cycle

from benchmarks import measure
from benchmarks.faults import FAULTS
from benchmarks.madeweb import MadeWeb, addresses

GRACE = 300  # seconds past the healthy hosts' work, after which the crawl counts as stuck


def memory_by_tenths(usage: measure.Usage) -> list[dict[str, object]]:
    peaks: dict[int, float] = {}
    for second, size in usage.memory:
        tenth = min(int(10 * second / usage.seconds), 9)
        peaks[tenth] = max(size, peaks.get(tenth, 0))
    return [{"until second": round(usage.seconds * (n + 1) / 10), "peak MB": round(peaks[n])} for n in peaks]


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--sites", type=int, default=200, help="hosts in all")
    parser.add_argument("--minutes", type=float, default=10, help="of work for each healthy host")
    parser.add_argument("--port", type=int, default=8481, help="of every site")
    args = parser.parse_args()
    hosts, pages = addresses(args.sites), round(args.minutes * 60)
    faults = dict(zip(hosts[::5], cycle(FAULTS.values())))
    # Retries and back-off slow a faulty host, so it has fewer pages.
    web = MadeWeb(
        {host: pages // 4 + 1 if host in faults else pages for host in hosts}, args.port, faults=faults
    )
    with measure.scratch() as folder, web.serving(folder) as seeds:
        database = folder / "crawl.db"
        usage = measure.crawler(
            "crawl", "--seeds", seeds, "--db", database, "--timeout", 5, kill_after=pages + GRACE
        )
        healthy = [host for host in hosts if host not in faults]
        stored = measure.count(
            database, f"urls WHERE kind = 'page' AND state = 'stored' AND host IN {(*healthy, '')}"
        )
        damage = measure.count(database, "pragma_integrity_check WHERE integrity_check != 'ok'")
    measure.table(memory_by_tenths(usage))
    measure.figures(
        {
            "ended by itself": not usage.killed,
            "seconds": usage.seconds,
            "pages of healthy hosts": pages * len(healthy),
            "of those, stored": stored,
            "short gaps": web.short_gaps(rate=1),
            "integrity faults": damage,
        }
    )
    if usage.killed or damage or stored != pages * len(healthy):
        sys.exit("the soak failed")


if __name__ == "__main__":
    main()
