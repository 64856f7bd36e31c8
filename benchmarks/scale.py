"""How CPU, memory and disk grow with ten times the pages, and how soon a huge frontier resumes."""

import argparse

from benchmarks import measure
from benchmarks.madeweb import MadeWeb, addresses

WATCHED_SECONDS = 15


def crawl(pages: int, args: argparse.Namespace) -> dict[str, float]:
    web = MadeWeb(dict.fromkeys(addresses(args.sites), pages // args.sites), args.port)
    with measure.scratch() as folder, web.serving(folder) as seeds:
        database = folder / "crawl.db"
        usage = measure.crawler(
            "crawl", "--seeds", seeds, "--db", database, "--rate", measure.UNPACED, "--max-pages", pages
        )
        stored, disk = measure.count(database), sum(file.stat().st_size for file in folder.glob("crawl.db*"))
    return {
        "pages": stored,
        "CPU ms a page": 1000 * usage.cpu / stored,
        "peak MB": round(usage.peak_mb),
        "disk kB a page": disk / 1000 / stored,
        "seconds": usage.seconds,
    }


def growth(args: argparse.Namespace) -> None:
    small, large = crawl(args.pages // 10, args), crawl(args.pages, args)
    measure.table([small, large, {figure: f"x {large[figure] / small[figure]:.2f}" for figure in small}])


def resume(args: argparse.Namespace) -> None:
    """A first run reads each sitemap and stops at one page, which leaves the rest waiting."""
    pages = args.frontier // args.hosts
    web = MadeWeb(dict.fromkeys(addresses(args.hosts), pages), args.port)
    with measure.scratch() as folder, web.serving(folder) as seeds:
        database = folder / "crawl.db"
        measure.crawler("crawl", "--seeds", seeds, "--db", database, "--max-pages", 1)
        waiting = measure.count(database, "urls WHERE state = 'waiting'")
        web.arrivals.clear()
        usage = measure.crawler(
            "crawl", "--db", database, "--max-pages", pages, "--max-time", WATCHED_SECONDS
        )
    firsts = [times[0] - usage.started for times in web.arrivals.values()]
    measure.figures(
        {
            "URLs waiting": waiting,
            "seconds to the first request": min(firsts, default=None),
            f"hosts asked within {WATCHED_SECONDS} s": len(firsts),
            "seconds until the last of those was asked": max(firsts, default=None),
            "peak MB": round(usage.peak_mb),
        }
    )


def main() -> None:
    parts = {"growth": growth, "resume": resume}
    parser = measure.parser(__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--pages", type=int, default=100_000, help="of the larger crawl")
    parser.add_argument("--sites", type=int, default=100, help="hosts of both crawls")
    parser.add_argument("--frontier", type=int, default=2_000_000, help="URLs to resume")
    parser.add_argument("--hosts", type=int, default=1_000, help="hosts to resume")
    parser.add_argument("--port", type=int, default=8481, help="of every site")
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        parts[name](args)


if __name__ == "__main__":
    main()
