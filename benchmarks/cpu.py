"""CPU time a page on real manuals, against the same job on httpx and on Scrapy, and that of a refresh."""

import hashlib
import shutil
import sys
from pathlib import Path

from benchmarks import measure, testweb
from benchmarks.audit import audit
from crawler import Corpus
from crawler.parse.chunking.tokens import TABLE

BASELINES = Path(__file__).with_name("baseline")
# tiktoken names a cached table by the SHA-1 of the address that it would download it from.
CACHE_NAME = hashlib.sha1(
    b"https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
).hexdigest()


def crawl(name: str, web: Path, database: Path, beside: Path | None) -> measure.Usage:
    seeds = web / "seeds.txt"
    if name in ("crawler", "beside"):
        arguments = ("crawl", "--seeds", seeds, "--db", database, "--rate", measure.UNPACED)
        return measure.crawler(*arguments, checkout=beside if name == "beside" else None)
    shutil.copy(TABLE, database.with_name(CACHE_NAME))
    command = [sys.executable, BASELINES / f"{name}.py", seeds, database, measure.UNPACED]
    return measure.run(command, env={"TIKTOKEN_CACHE_DIR": str(database.parent)})


def compare(names: list[str], web: Path, folder: Path, beside: Path | None) -> dict[str, measure.Usage]:
    usages = {name: crawl(name, web, folder / f"{name}.db", beside) for name in names}
    pages = {name: measure.count(folder / f"{name}.db") for name in names}
    cost = {name: 1000 * usages[name].cpu / pages[name] for name in names}
    measure.table(
        [
            {
                "program": name,
                "pages": pages[name],
                "CPU ms a page": cost[name],
                "of that, the first process": 1000 * usage.own_cpu / pages[name],
                "times ours": cost[name] / cost["crawler"],
                "seconds": usage.seconds,
                "peak MB": round(usage.peak_mb),
            }
            for name, usage in usages.items()
        ]
    )
    return usages


def refresh(web: Path, database: Path, crawl_cpu: float) -> None:
    with Corpus(database) as corpus:
        cursor = corpus.cursor
    testweb.reset(web)
    usage = measure.crawler("refresh", "--all", "--db", database, "--rate", measure.UNPACED)
    report = audit(web, measure.UNPACED)
    with Corpus(database) as corpus:
        changes = sum(1 for _ in corpus.changes(since=cursor))
    measure.figures(
        {
            "refresh CPU as a share of the crawl's": usage.cpu / crawl_cpu,
            "requests": report["requests"],
            "answered 304": report["not_modified"],
            "rows in the change feed": changes,
        }
    )


def main() -> None:
    parser = measure.parser(__doc__)
    testweb.add_options(parser, sites=40, pages=50)
    parser.add_argument("--scrapy", action="store_true", help="also run the Scrapy baseline")
    measure.add_beside(parser)
    args = parser.parse_args()
    names = [*measure.checkouts(args), "with_httpx", *(["with_scrapy"] if args.scrapy else [])]
    with measure.scratch() as folder, testweb.serving(folder / "web", args) as web:
        usages = compare(names, web, folder, args.beside)
        refresh(web, folder / "crawler.db", usages["crawler"].cpu)


if __name__ == "__main__":
    main()
