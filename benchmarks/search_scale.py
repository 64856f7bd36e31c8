"""Search time and memory on a large corpus.

The passages are made of words drawn by Zipf's law, and their vectors are random, so this says nothing
about quality. The index, the queries' vectors and the search itself are the real ones.
"""

import sqlite3
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks import measure
from crawler import Corpus
from crawler.search import embed
from crawler.search.model import stored_model
from crawler.search.packing import pack, unit_length
from crawler.search.query import FILLERS
from crawler.store.database import open_writer, set_meta, transaction
from crawler.store.index import keywords, names, vectors

COMMON = """set file value use function return error type name default request server option list object
method string data table user example create connection timeout change module class path call"""
LETTERS = str.maketrans("0123456789", "acdfilmprt")
MADE = [str(rank)[::-1].translate(LETTERS) + "zq" for rank in range(200_000)]
VOCABULARY = np.array([*sorted(FILLERS), *COMMON.split(), ":=", *MADE], dtype=object)
SOURCES = 100
PAGE = 10  # passages
BATCH = 2_000

QUERIES = {
    "rare words": ("{c} {d} {e}", {}),
    "a question, common and rare words": ("How do I set the default timeout of a {b} {c} request?", {}),
    "middling words": ("What does {a} do with a {b} file?", {}),
    "common words alone": ("How do I change the default value of a connection option?", {}),
    "symbols alone": (":=", {}),
    "a symbol that no passage holds": ("<=>", {}),
    "a name": ("{b}.close", {}),
    "the beginning of a word": ("conne", {}),
    "a question that names its product": ("How do I set a {b} timeout in productah?", {}),
    "one source of a hundred": ("How do I set a {b} {c} timeout?", {"source": "productah.example"}),
    "a filter that most pass": ("How do I set a {b} {c} timeout?", {"language": "en"}),
    "fetched within 30 days": ("How do I set a {b} {c} timeout?", {"fresh": "30d"}),
    "a URL prefix": ("How do I set a {b} {c} timeout?", {"url_prefix": "https://docs.example/777"}),
}


def build(path: Path, passages: int, words: int, windows: float) -> None:
    """Writes the tables directly, which is many times faster than chunking pages."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(3, len(VOCABULARY) + 3)
    running_text = VOCABULARY[random.choice(len(VOCABULARY), 1 << 22, p=shares / shares.sum())]
    with open_writer(path, create=True) as db:
        embed(db)
        for key in range(SOURCES):
            db.execute(
                "INSERT INTO sources VALUES (?, ?, '', NULL, '{}', 1, 1)",
                (key, f"product{chr(97 + key // 26)}{chr(97 + key % 26)}.example"),
            )
            db.execute("INSERT INTO lanes (id, source_id, country) VALUES (?, ?, '')", (key, key))
        for first in range(0, passages, BATCH):
            ids = range(first, min(passages, first + BATCH))
            texts = running_text[random.integers(len(running_text), size=(len(ids), words + 5))].tolist()
            with transaction(db):
                add_text(
                    db,
                    [
                        (k, " ".join(t[:2]), " ".join(t[2:5]), " ".join(t[5:]))
                        for k, t in zip(ids, texts, strict=True)
                    ],
                )
                add_vectors(db, ids, windows, random)


def add_text(db: sqlite3.Connection, entries: list[keywords.Entry]) -> None:
    now, pages = time.time(), {key // PAGE: title for key, title, _, _ in entries}
    db.executemany(
        "INSERT INTO documents (id, lane_id, url, fingerprint, title, language, format, content_hash,"
        " chunk_tokens, body_tokens, sketch, fetched_at, changed_at, expires_at, seq)"
        " VALUES (?, ?, ?, randomblob(8), ?, 'en', 'html', '', 0, 0, '', ?, 0, 0, 0)",
        [(page, page % SOURCES, f"https://docs.example/{page}", title, now) for page, title in pages.items()],
    )
    db.executemany(
        "INSERT INTO passages VALUES (?, randomblob(32), ?, 0, ?, NULL, ?, ?, 0, ?)",
        [(key, key, key // PAGE, *fields) for key, *fields in entries],
    )
    db.executemany(
        "INSERT INTO occurrences VALUES (?, ?, ?, ?, NULL)",
        [(key // PAGE, key % PAGE, key, section) for key, _, section, _ in entries],
    )
    for page, title in pages.items():
        names.add(
            db, page, title, [(f"{MADE[page % 5_000]}.{member}", 1, "") for member in ("open", "close")]
        )
    set_meta(db, "seq", entries[-1][0])


def add_vectors(db: sqlite3.Connection, ids: range, windows: float, random: np.random.Generator) -> None:
    counts = (windows + random.random(len(ids))).astype(int)
    made = unit_length(random.random((counts.sum(), stored_model(db).dimensions), np.float32) - 0.5)
    vectors.save(db, list(map(pack, ids, np.split(made, counts.cumsum()[:-1]))))


def typed(pattern: str, turn: int) -> str:
    """Other words on each turn, so that no answer is remembered."""
    ranks = {"a": 20, "b": 400, "c": 5_000, "d": 20_000, "e": 90_000}
    return pattern.format(**{name: MADE[rank + turn] for name, rank in ranks.items()})


def warm(corpus: Corpus, name: str, turns: int) -> dict[str, object]:
    pattern, filters = QUERIES[name]
    times, cpu_before = [], time.process_time()
    for turn in range(turns):
        started = time.perf_counter()
        hits = corpus.search(typed(pattern, turn), mode="hybrid", **filters)
        times.append(1000 * (time.perf_counter() - started))
    return {
        "query": name,
        "hits": len(hits),
        "median ms": statistics.median(times),
        "worst ms": max(times),
        "mean CPU ms": 1000 * (time.process_time() - cpu_before) / turns,
    }


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--passages", type=int, default=1_000_000, help="the size of the corpus")
    parser.add_argument("--words", type=int, default=180, help="in a passage; as in real manuals")
    parser.add_argument("--windows", type=float, default=2, help="vectors a passage; as in real manuals")
    parser.add_argument("--turns", type=int, default=15, help="queries of each kind")
    parser.add_argument("--db", type=Path, help="keep the corpus here, and use it again if it exists")
    args = parser.parse_args()
    with measure.scratch() as folder:
        path = args.db or folder / "crawl.db"
        if not path.exists():
            build(path, args.passages, args.words, args.windows)
        with Corpus(path) as corpus:
            corpus.search("load the model and the sign bits")
            measure.table([warm(corpus, name, args.turns) for name in QUERIES])
        cold = measure.crawler("search", "--db", path, typed(QUERIES["middling words"][0], args.turns))
        measure.figures(
            {
                "passages": measure.count(path, "passages"),
                "file_MB": path.stat().st_size // measure.MB,
                "new_process_seconds": cold.seconds,
                "new_process_CPU_seconds": cold.cpu,
                "new_process_peak_MB": cold.peak_mb,
            }
        )


if __name__ == "__main__":
    main()
