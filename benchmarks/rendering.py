"""CPU time for a static page of a real manual, when it is rendered in Chromium and when it is not."""

from benchmarks import measure, testweb


def main() -> None:
    parser = measure.parser(__doc__)
    testweb.add_options(parser, sites=4, pages=50)
    args = parser.parse_args()
    rows = []
    with measure.scratch() as folder, testweb.serving(folder / "web", args) as web:
        for mode in ("never", "always"):
            database = folder / f"{mode}.db"
            terms = ("--db", database, "--rate", measure.UNPACED, "--render", mode)
            usage = measure.crawler("crawl", "--seeds", web / "seeds.txt", *terms)
            pages = measure.count(database)
            rows.append(
                {
                    "--render": mode,
                    "pages": pages,
                    "CPU ms a page": 1000 * usage.cpu / pages,
                    "seconds": usage.seconds,
                    "peak MB": round(usage.peak_mb),
                }
            )
    measure.table(rows)


if __name__ == "__main__":
    main()
