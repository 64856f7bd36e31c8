"""The service's CPU time for each screen, route and tool, on a small corpus and on a large one.

Then twenty assistants search the large one at once, while a writer changes pages as a refresh would.
"""

import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks import madepages, measure
from crawler.models import Chunking, Document, Page
from crawler.parse.document import prepare
from crawler.store.scratch import build_corpus

SOURCES = 300
CLIENTS = 20
PAGE = "https://site-0.example/0"
PATHS = (
    *("/", "/ui/source?source=site-0", "/ui/search?q=exception+raised", "/ui/pages?containing=nowhere"),
    *("/ui/urls?state=stored", "/ui/changes?since=30d", f"/ui/page?url={PAGE}"),
    *("/status", "/search?q=exception+raised", "/pages", "/urls", "/diff?since=30d", "/changes"),
)
CALLS = {
    "search": {"query": "how is an exception raised?"},
    "read_page": {"url": PAGE},
    "list_sources": {},
    "list_pages": {"source": "site-0"},
}


def made(number: int, chance: random.Random) -> tuple[str, str, Document]:
    source, title = f"site-{number % SOURCES}", f"Topic {number}"
    markdown = f"# {title}\n\n{' '.join(chance.sample(madepages.SENTENCES, 4))}\n"
    return source, "", prepare(Page(f"https://{source}.example/{number}", title, markdown), Chunking())


@contextmanager
def serving(db: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "crawler", "serve", "--port", "0", "--db", db]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            origin = server.stderr.readline().split()[-1]
            with httpx.Client(base_url=origin, trust_env=False, timeout=300) as client:
                call(client, "search", {"query": "load the index and the tokenizer"})
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def call(client: httpx.Client, tool: str, arguments: dict[str, str]) -> None:
    parameters = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    result = client.post("/mcp", json=message, headers={"Accept": "application/json"}).json()["result"]
    if result.get("isError"):
        sys.exit(result["content"][0]["text"])


def cpu_ms(db: Path) -> dict[str, int]:
    """The first answer to each request, so that nothing comes from a cache."""
    costs = {}
    with serving(db) as (client, server):
        for name in (*PATHS, *CALLS):
            before = sum(server.cpu_times()[:2])
            if name in CALLS:
                call(client, name, CALLS[name])
            else:
                client.get(name).raise_for_status()
            costs[name] = round(1000 * (sum(server.cpu_times()[:2]) - before))
    return costs


def under_load(db: Path, searches: int) -> dict[str, object]:
    done, chance = threading.Event(), random.Random()

    def write() -> None:
        while not done.wait(0.3):  # as often as a crawl commits
            build_corpus(db, [made(chance.randrange(SOURCES), chance) for _ in range(5)])

    def search(sentence: str) -> float:
        started = time.perf_counter()
        call(client, "search", {"query": " ".join(sentence.split()[:8])})
        return 1000 * (time.perf_counter() - started)

    with serving(db) as (client, server), ThreadPoolExecutor(CLIENTS + 1) as threads:
        writer, before = threads.submit(write), sum(server.cpu_times()[:2])
        try:
            times = list(threads.map(search, random.Random(0).choices(madepages.SENTENCES, k=searches)))
        finally:
            done.set()
        writer.result()
        return {
            "CPU_ms_a_search": round(1000 * (sum(server.cpu_times()[:2]) - before) / searches),
            "median_ms": round(statistics.median(times)),
            "worst_ms": round(max(times)),
            "server_MB": server.memory_info().rss // measure.MB,
        }


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--pages", type=int, nargs=2, default=[1_000, 100_000], help="of the two corpora")
    parser.add_argument("--searches", type=int, default=200, help="by all the assistants together")
    args = parser.parse_args()
    with measure.scratch() as folder:
        costs = {}
        for pages in args.pages:
            db, chance = folder / f"{pages}.db", random.Random(0)
            build_corpus(db, (made(number, chance) for number in range(pages)))
            costs[f"{pages:,} pages, CPU ms"] = cpu_ms(db)
        rows = [{"request": name} | {size: costs[size][name] for size in costs} for name in (*PATHS, *CALLS)]
        measure.table(rows)
        measure.figures(under_load(db, args.searches))


if __name__ == "__main__":
    main()
