"""How much of real pages extraction keeps, and what it and chunking cost beside trafilatura.

    python -m benchmarks.fidelity [CORPUS]

CORPUS is a folder or a .tar.xz of SITE/PAGE.html with its truth, SITE/PAGE.json (see score.py).
"""

import argparse
import json
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks import score
from crawler.models import Chunking
from crawler.parse.chunking.chunks import chunk
from crawler.parse.html import extract_html

DEFAULT_CORPUS = Path(__file__).resolve().parents[2] / "shared" / "fidelity" / "pages.tar.xz"


@dataclass(frozen=True)
class Sample:
    name: str
    body: bytes
    truth: dict[str, Any]


def load(corpus: Path) -> list[Sample]:
    if corpus.is_dir():
        files = {str(path.relative_to(corpus)): path.read_bytes() for path in corpus.glob("*/*")}
    else:
        with tarfile.open(corpus) as archive:
            files = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
    names = sorted(name.removesuffix(".json") for name in files if name.endswith(".json"))
    return [Sample(name, files[f"{name}.html"], json.loads(files[f"{name}.json"])) for name in names]


def extract_and_chunk(sample: Sample) -> str:
    page = extract_html(sample.body, sample.truth["url"])
    chunk(page.markdown, Chunking(), page.anchors)
    return page.markdown


def with_trafilatura(sample: Sample, *, fast: bool = False) -> str:
    import trafilatura

    return (
        trafilatura.extract(sample.body, url=sample.truth["url"], output_format="markdown", fast=fast) or ""
    )


CONVERTERS: dict[str, Callable[[Sample], str]] = {
    "extraction + chunking": extract_and_chunk,
    "trafilatura": with_trafilatura,
    "trafilatura, fast": partial(with_trafilatura, fast=True),
}


def timed(samples: list[Sample]) -> dict[str, list[tuple[str, float]]]:
    """Each page's Markdown and its CPU milliseconds. Imports and the tokenizer's table load beforehand.

    The converters take turns, so that a machine whose speed drifts treats them alike.
    """
    runs: dict[str, list[tuple[str, float]]] = {name: [] for name in CONVERTERS}
    for convert in CONVERTERS.values():
        convert(samples[0])
    for first in range(0, len(samples), 10):
        for name, convert in CONVERTERS.items():
            for sample in samples[first : first + 10]:
                start = time.process_time()
                runs[name].append((convert(sample), (time.process_time() - start) * 1000))
    return runs


def report(name: str, run: list[tuple[str, float]], samples: list[Sample], *, failures: bool) -> float:
    outputs, costs = zip(*run, strict=True)
    results = [score.score_page(sample.truth, text) for sample, text in zip(samples, outputs, strict=True)]
    totals = score.summarize(results)
    scores = "".join(f"{totals.get(metric, float('nan')):10.3f}" for metric in score.METRICS)
    print(f"{name:22}{scores}{fmean(costs):10.2f}{median(costs):10.2f}")
    for sample, result in zip(samples, results, strict=True):
        for loss in result.losses if failures else ():
            print(f"  {sample.name}: {loss}")
    return fmean(costs)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("corpus", type=Path, nargs="?", default=DEFAULT_CORPUS)
    cli.add_argument("--failures", action="store_true", help="list what our extraction lost")
    args = cli.parse_args()
    if not args.corpus.exists() or not (samples := load(args.corpus)):
        cli.error(f"there is no corpus at {args.corpus}")
    columns = (*score.METRICS, "mean ms", "median ms")
    print(f"{f'{len(samples)} pages':22}" + "".join(f"{column:>10}" for column in columns))
    ours, usual, fast = (
        report(name, run, samples, failures=args.failures and "trafilatura" not in name)
        for name, run in timed(samples).items()
    )
    print(f"Extraction and chunking take {ours / usual:.1%} of trafilatura's CPU time", end=" ")
    print(f"({ours / fast:.1%} of its fast mode's).")


if __name__ == "__main__":
    main()
