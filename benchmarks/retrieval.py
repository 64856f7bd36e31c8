"""Search quality on labelled questions, and what embedding costs.

SET is a folder with questions.jsonl and pages.txt, which lists pages of a manual by their paths.
"""

import time
from pathlib import Path

from benchmarks import measure, testweb
from crawler import Corpus
from crawler.models import Chunking, Document
from crawler.parse.document import prepare
from crawler.parse.page import extract
from crawler.search import Evaluation
from crawler.store.scratch import build_corpus

DEFAULT_SET = Path(__file__).resolve().parents[2] / "shared" / "retrieval"


def document(root: Path, name: str) -> Document:
    return prepare(extract((root / name).read_bytes(), f"https://manual.example/{name}"), Chunking())


def row(evaluation: Evaluation) -> dict[str, object]:
    figures = {"hit@1": evaluation.hit_at_1, "hit@5": evaluation.hit_at_5, "MRR@10": evaluation.mrr_at_10}
    shown = {name: f"{each.value:.2f} [{each.low:.2f}-{each.high:.2f}]" for name, each in figures.items()}
    return {"mode": evaluation.mode, "questions": len(evaluation.ranks), **shown}


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("set", nargs="?", type=Path, default=DEFAULT_SET, metavar="SET", help="the labels")
    parser.add_argument("--package", default="python3.11-doc", help="the Debian package of the manual")
    parser.add_argument("--html", type=Path, help="the manual's folder, in place of --package")
    args = parser.parse_args()
    if not (args.set / "pages.txt").is_file():
        parser.error(f"{args.set} holds no pages.txt")
    root = args.html or testweb.html_root(args.package, testweb.CACHE)
    names = (args.set / "pages.txt").read_text().split()
    with measure.scratch() as folder:
        build_corpus(folder / "crawl.db", (("manual", "", document(root, name)) for name in names))
        with Corpus(folder / "crawl.db") as corpus:
            started = time.process_time()
            embedded = corpus.embed().embedded
            rate = embedded / (time.process_time() - started)
            measure.table(list(map(row, corpus.evaluate(args.set / "questions.jsonl"))))
    measure.figures({"pages": len(names), "chunks": embedded, "chunks_embedded_a_CPU_second": rate})


if __name__ == "__main__":
    main()
