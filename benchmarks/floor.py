"""Many hosts at the default pace: how near the crawl comes to the politeness floor, by the server's log."""

from benchmarks import measure, testweb
from benchmarks.audit import audit
from crawler.settings.fields import Settings


def main() -> None:
    parser = measure.parser(__doc__)
    testweb.add_options(parser, sites=300, pages=20)
    parser.add_argument("--kill", action="store_true", help="kill -9 the crawl three times on its way")
    args = parser.parse_args()
    rate = Settings().rate
    with measure.scratch() as folder, testweb.serving(folder / "web", args) as web:
        command = ["crawl", "--seeds", web / "seeds.txt", "--db", folder / "crawl.db"]
        lives = [share * args.pages / rate for share in (0.2, 0.25, 0.3)] if args.kill else []
        runs = [measure.crawler(*command, kill_after=seconds) for seconds in (*lives, None)]
        report, pages = audit(web, rate), measure.count(folder / "crawl.db")
    seconds = sum(run.seconds for run in runs)
    measure.figures(
        {
            "pages stored": pages,
            **report,
            "seconds with start-up and shutdown": seconds,
            "those seconds over floor": seconds / report["floor_s"],
            "kills": sum(run.killed for run in runs),
            "CPU ms a page": 1000 * sum(run.cpu for run in runs) / pages,
            "peak MB": round(max(run.peak_mb for run in runs)),
        }
    )


if __name__ == "__main__":
    main()
