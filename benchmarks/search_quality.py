"""Search quality on the corpus that many_manuals builds: questions, weak matches, and names.

Tune on the development questions. The held-back ones are for a last look.
"""

import random
from pathlib import Path
from urllib.parse import unquote

from benchmarks import many_manuals, measure, named_things, retrieval, testweb
from crawler import Corpus
from crawler.search import MODES
from crawler.store.index import vectors


def weak_matches(corpus: Corpus, mode: str, covered: list[str], uncovered: list[str]) -> dict[str, object]:
    def called_weak(questions: list[str]) -> int:
        return sum(all(hit.weak for hit in corpus.search(question, mode=mode)) for question in questions)

    return {
        "mode": mode,
        "covered, called weak": f"{called_weak(covered)} of {len(covered)}",
        "not covered, not called weak": f"{len(uncovered) - called_weak(uncovered)} of {len(uncovered)}",
    }


def share_found(corpus: Corpus, mode: str, places: named_things.Places, count: int, show: bool) -> float:
    """Give the share of some names whose first hit is cited at the name's own anchor."""
    names = random.Random(0).sample(sorted(places), min(count, len(places)))
    found = 0
    for name in names:
        links = [unquote(link) for hit in corpus.search(name, 1, mode=mode) for link in (hit.link, hit.url)]
        if set(map(unquote, places[name])).intersection(links):
            found += 1
        elif show:
            print(f"{name}: wanted {min(places[name])}, got {links[:1]}")
    return found / len(names)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("db", type=Path, help="the database that many_manuals wrote")
    parser.add_argument("--split", choices=["development", "held_back"], default="development")
    parser.add_argument("--only", choices=["questions", "weak", "names"])
    parser.add_argument(
        "--mode", choices=MODES, action="append", help="all that the database allows, if none"
    )
    parser.add_argument("--names", type=int, default=100, help="of each kind")
    parser.add_argument("--misses", action="store_true", help="print the names that were not found")
    parser.add_argument("--cache", type=Path, default=testweb.CACHE, help="where packages are kept")
    args = parser.parse_args()
    labelled, uncovered = many_manuals.questions(args.split)
    with Corpus(args.db) as corpus:
        modes = args.mode or (MODES if vectors.exist(corpus.connection) else ["keyword"])
        if args.only in (None, "questions"):
            measure.table(list(map(retrieval.row, corpus.evaluate(labelled, modes=modes))))
        if args.only in (None, "weak"):
            covered = [each.question for each in labelled]
            measure.table([weak_matches(corpus, mode, covered, uncovered) for mode in modes])
        if args.only in (None, "names"):
            rows = []
            for kind, places in named_things.by_kind(corpus, many_manuals.web(args.cache) / "sites").items():
                shares = {mode: share_found(corpus, mode, places, args.names, args.misses) for mode in modes}
                rows.append({"kind of name": kind, "names": min(args.names, len(places)), **shares})
            measure.table(rows)


if __name__ == "__main__":
    main()
