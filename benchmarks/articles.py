"""How well extraction finds the text of pages that are not manuals, on two public benchmarks.

    python -m benchmarks.articles FOLDER [--split dev|test]

FOLDER is a copy of scrapinghub/article-extraction-benchmark or of
Murrough-Foley/web-content-extraction-benchmark (WCXB), and each is scored by its own measure. What is scored
is plain text, without link targets or images, and on the first of them without the title.
"""

import argparse
import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks import score
from crawler.models import Refusal
from crawler.parse.html import extract_html

_WORD = re.compile(r"\w+")
_SHINGLE = 4


@dataclass(frozen=True)
class Sample:
    """A page, and the text that the benchmark's authors marked as its content."""

    path: Path
    url: str
    kind: str
    text: str


def article_samples(folder: Path) -> Iterator[Sample]:
    for name, truth in json.loads((folder / "ground-truth.json").read_bytes()).items():
        yield Sample(folder / "html" / f"{name}.html.gz", truth["url"], "article", truth["articleBody"])


def wcxb_samples(split: Path) -> Iterator[Sample]:
    for path in sorted((split / "ground-truth").glob("*.json")):
        truth = json.loads(path.read_bytes())
        kind = (truth.get("_internal") or {}).get("page_type") or "article"
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        page, text = split / "html" / f"{path.stem}.html.gz", truth["ground_truth"].get("main_content") or ""
        yield Sample(page, truth.get("url") or "", "collection" if kind == "category" else kind, text)


def extracted(sample: Sample, *, with_title: bool) -> str:
    """A page's plain text. One that is refused has none, and any other error ends the run."""
    body = gzip.decompress(sample.path.read_bytes())
    try:
        markdown = extract_html(body, sample.url, content_type="text/html; charset=utf-8").markdown
    except Refusal:
        return ""
    if not with_title and markdown.startswith("# "):
        markdown = markdown.partition("\n")[2]
    return " ".join(score.parse(markdown).text)


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = _WORD.findall(text)
    return Counter(
        tuple(words[at : at + _SHINGLE]) for at in range(max(bool(words), len(words) - _SHINGLE + 1))
    )


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)


def score_articles(samples: list[Sample]) -> None:
    """Runs of four words are compared, and F1 is that of the mean precision and the mean recall."""
    precisions, recalls = [], []
    for sample in samples:
        found, wanted = shingles(extracted(sample, with_title=False)), shingles(sample.text)
        shared = (found & wanted).total()
        precisions += [shared / found.total()] if found else []
        recalls += [shared / wanted.total()] if wanted else []
    precision, recall = fmean(precisions), fmean(recalls)
    _print_row("article", len(samples), precision, recall, f1(precision, recall))


def score_wcxb(samples: list[Sample]) -> None:
    """Words are compared, and F1 is the mean of each page's."""
    by_kind: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    for sample in samples:
        texts = extracted(sample, with_title=True), sample.text
        found, wanted = (Counter(_WORD.findall(text.lower())) for text in texts)
        shared = (found & wanted).total()
        precision, recall = shared / max(1, found.total()), shared / max(1, wanted.total())
        scores = (precision, recall, f1(precision, recall)) if found or wanted else (1.0, 1.0, 1.0)
        by_kind[sample.kind].append(scores)
        by_kind["all"].append(scores)
    for kind, pages in sorted(by_kind.items()):
        _print_row(kind, len(pages), *map(fmean, zip(*pages, strict=True)))


def _print_row(kind: str, pages: int, *scores: float) -> None:
    print(f"{kind:16}{pages:6}" + "".join(f"{one:11.3f}" for one in scores))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("folder", type=Path)
    cli.add_argument("--split", choices=("dev", "test"), default="dev", help="of WCXB; tune on dev only")
    args = cli.parse_args()
    is_wcxb = (args.folder / args.split / "ground-truth").is_dir()
    if not is_wcxb and not (args.folder / "ground-truth.json").is_file():
        cli.error(f"{args.folder} holds neither benchmark")
    print(f"{'':16}{'pages':>6}{'precision':>11}{'recall':>11}{'F1':>11}")
    if is_wcxb:
        score_wcxb(list(wcxb_samples(args.folder / args.split)))
    else:
        score_articles(list(article_samples(args.folder)))


if __name__ == "__main__":
    main()
