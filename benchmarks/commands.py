"""Time the commands on an input and on one ten times its size. Linear growth is a ratio of ten or less.

With --upkeep, time those that repair, compare and delete, on corpora that are written with no crawl.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks import madepages, measure
from benchmarks.madeweb import MadeWeb, addresses
from crawler.engine.workers.jobs import Expected, Extraction, parse_response
from crawler.models import Chunking, Document, Response
from crawler.store.scratch import build_corpus

Timings = Iterator[tuple[str, measure.Usage]]


def on_a_corpus(folder: Path, pages: int, port: int) -> Timings:
    first, second = addresses(2)
    web, db = MadeWeb({first: pages // 2, second: pages // 2}, port), ("--db", folder / "corpus.db")
    with web.serving(folder) as seeds:
        yield "crawl", measure.crawler("crawl", "--seeds", seeds, "--rate", measure.UNPACED, *db)
        yield "crawl, already finished", measure.crawler("crawl", *db)
        yield (
            "refresh --all, with no validators",
            measure.crawler("refresh", "--all", "--rate", measure.UNPACED, *db),
        )
    page = web.origin(first) + madepages.path(1)
    commands = {
        "status": ["status"],
        "why": ["why", page],
        **{f"export {rows}": ["export", rows] for rows in ("pages", "chunks", "changes")},
        "search": ["search", "how is an exception raised in a function?"],
        "report": ["report", "--output", folder / "report.html"],
        "rechunk": ["rechunk", "--chunk-tokens", 128],
        "forget one page": ["forget", page],
        "forget half the pages": ["forget", f"{web.origin(second)}/*"],
    }
    for name, command in commands.items():
        yield name, measure.crawler(*command, *db)


def made_documents(pages: int) -> Iterator[tuple[str, str, Document]]:
    """Short pages of two sources, with their bodies."""
    extraction = Extraction(Chunking(), keeps_bodies=True)
    for number in range(pages):
        source = ("first.example", "second.example")[number % 2]
        url = f"https://{source}{madepages.path(number)}"
        response = Response(url, 200, {"content-type": "text/html"}, madepages.page(url, [], sections=2))
        document = parse_response(response, extraction, Expected.PAGE)
        assert isinstance(document, Document)
        yield source, "", document


def on_upkeep(folder: Path, pages: int) -> Timings:
    db, page = folder / "upkeep.db", f"https://first.example{madepages.path(2)}"
    build_corpus(db, made_documents(pages))
    commands = {
        "reextract, every page changed": ["reextract", "--remove-selector", "pre"],
        "diff": ["diff"],
        "diff --list": ["diff", "--list"],
        "diff of one page": ["diff", page],
        "export changes of two sources": [
            "export",
            "changes",
            "--source",
            "first.example",
            "--source",
            "second.example",
        ],
        "remove half the pages": ["remove", "second.example"],
        "forget one page": ["forget", page],
    }
    for name, command in commands.items():
        yield name, measure.crawler(*command, "--db", db)


def on_a_page(folder: Path, size: int) -> Timings:
    file = folder / "page.html"
    file.write_bytes(madepages.page("long", [], sections=size // madepages.SECTION_BYTES))
    yield "extract", measure.crawler("extract", file)
    yield "extract --chunks", measure.crawler("extract", file, "--chunks")


def on_a_sitemap(folder: Path, entries: int, port: int) -> Timings:
    web = MadeWeb(dict.fromkeys(addresses(1), entries), port)
    with web.serving(folder) as seeds:
        crawl = ["crawl", "--seeds", seeds, "--rate", measure.UNPACED, "--db", folder / "sitemap.db"]
        yield "crawl --dry-run on the sitemap", measure.crawler(*crawl, "--dry-run")
        yield "crawl --max-pages 1 on the sitemap", measure.crawler(*crawl, "--max-pages", 1)


def timings(args: argparse.Namespace, factor: int) -> dict[str, measure.Usage]:
    with measure.scratch() as folder:
        if args.upkeep:
            return dict(on_upkeep(folder, args.pages * factor))
        return dict(
            [
                ("--help", measure.crawler("--help")),
                *on_a_corpus(folder, args.pages * factor, args.port),
                *on_a_page(folder, round(args.page_mb * measure.MB * factor)),
                *on_a_sitemap(folder, args.sitemap * factor, args.port),
            ]
        )


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--pages", type=int, default=1_000, help="of the small corpus")
    parser.add_argument("--page-mb", type=float, default=1, help="of the small page")
    parser.add_argument("--sitemap", type=int, default=5_000, help="URLs of the small sitemap")
    parser.add_argument("--port", type=int, default=8481, help="of every site")
    parser.add_argument("--factor", type=int, default=10, help="how many times larger the large inputs are")
    parser.add_argument("--upkeep", action="store_true", help="time reextract, diff, remove and forget")
    args = parser.parse_args()
    small, large = timings(args, 1), timings(args, args.factor)
    measure.table(
        [
            {
                "command": name,
                "small, s": small[name].seconds,
                "large, s": large[name].seconds,
                "large, CPU s": large[name].cpu,
                "CPU ratio": large[name].cpu / small[name].cpu,
                "small, MB": round(small[name].peak_mb),
                "large, MB": round(large[name].peak_mb),
            }
            for name in small
        ]
    )


if __name__ == "__main__":
    main()
