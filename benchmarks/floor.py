"""Many hosts at the default pace: how near the crawl comes to the politeness floor, by the server's log."""

import argparse
from contextlib import closing
from pathlib import Path

from benchmarks import measure, testweb
from benchmarks.audit import audit
from crawler.settings.fields import Settings
from crawler.store.database import open_reader
from crawler.store.index import vectors


def crawl(web: Path, database: Path, args: argparse.Namespace, checkout: Path | None) -> dict[str, object]:
    rate = Settings().rate
    testweb.reset(web)
    command = ["crawl", "--seeds", web / "seeds.txt", "--db", database]
    command += ["--embed"] if args.embed else []
    lives = [share * args.pages / rate for share in (0.2, 0.25, 0.3)] if args.kill else []
    runs = [measure.crawler(*command, kill_after=seconds, checkout=checkout) for seconds in (*lives, None)]
    report, pages = audit(web, rate), measure.count(database)
    seconds = sum(run.seconds for run in runs)
    return {
        "pages stored": pages,
        **(_embedded(database) if args.embed else {}),
        **report,
        "seconds with start-up and shutdown": seconds,
        "those seconds over floor": seconds / report["floor_s"],
        "kills": sum(run.killed for run in runs),
        "CPU ms a page": 1000 * sum(run.cpu for run in runs) / pages,
        "of that, the first process": 1000 * sum(run.own_cpu for run in runs) / pages,
        "peak MB": round(max(run.peak_mb for run in runs)),
    }


def _embedded(path: Path) -> dict[str, int]:
    with closing(open_reader(path)) as db:
        return {"passages embedded": vectors.count(db), "passages with no vector": len(vectors.lacking(db))}


def main() -> None:
    parser = measure.parser(__doc__)
    testweb.add_options(parser, sites=300, pages=20)
    parser.add_argument("--kill", action="store_true", help="kill -9 the crawl three times on its way")
    parser.add_argument("--embed", action="store_true", help="embed the passages beside the crawl")
    measure.add_beside(parser)
    args = parser.parse_args()
    with measure.scratch() as folder, testweb.serving(folder / "web", args) as web:
        results = {
            name: crawl(web, folder / f"{name}.db", args, checkout)
            for name, checkout in measure.checkouts(args).items()
        }
    measure.table(
        [
            {"figure": figure.replace("_", " "), **{name: result[figure] for name, result in results.items()}}
            for figure in results["crawler"]
        ]
    )


if __name__ == "__main__":
    main()
