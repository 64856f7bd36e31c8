"""Trains the model that finds the text of pages that are no manuals, and writes its weights into the package.

    pip install scikit-learn
    python -m benchmarks.train_articles WCXB_FOLDER

Only the development split of WCXB (Murrough Foley, CC BY 4.0) is read. It takes about three minutes.
"""

import argparse
import gzip
import json
import re
import zlib
from collections import Counter
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.articles import Sample, wcxb_samples
from crawler.parse.html import tree
from crawler.parse.html.articles import choice, model, signs
from crawler.parse.html.articles.boxes import Box, divide
from crawler.parse.html.articles.features import Features, clues
from crawler.parse.html.displaced import parse_as_shown

_WORD = re.compile(r"\w+")
_FOLDS = 3
_LEAST_PAGES = 20  # on which a name or a word must occur
_LEAST_WEIGHT = 0.02
_MOST_TEXTS = 1_500
_LIGHT = 0.02  # texts that are a smaller share of their page are sampled


@dataclass
class Example:
    """A page's texts, whether each is content, and how much it counts towards the page's score."""

    boxes: list[Box]
    texts: list[Box]
    vote: str
    genres: frozenset[str]
    labels: list[bool]
    weights: list[float]
    fold: int  # the same for all the pages of a site


def example(sample: Sample) -> Example | None:
    """None for a page whose marked text is mostly not in its HTML."""
    page = parse_as_shown(tree.decode(gzip.decompress(sample.path.read_bytes()), "text/html; charset=utf-8"))
    genres, body = signs.genres_of(signs.declared_types(page)), page.css_first("body") or page
    for node in body.css("style,script"):
        tree.remove(node)
    boxes = divide(body)
    texts = [box for box in boxes if box.text]
    labels, sizes = label(texts, sample.text), [len(_WORD.findall(box.text)) for box in texts]
    wanted = len(_WORD.findall(sample.text))
    if wanted < 20 or np.dot(labels, sizes) < wanted / 2 or len(texts) > _MOST_TEXTS:
        return None
    weights = [min((size + 2) / max(wanted, 150), 0.15) for size in sizes]
    fold = zlib.crc32("".join(sample.url.split("/")[2:3]).encode()) % _FOLDS
    return Example(boxes, texts, choice.vote(body), genres, labels, weights, fold)


def label(texts: list[Box], marked: str) -> list[bool]:
    """Whether each text is in what was marked. Each marked word counts once, and for links last."""
    words = _WORD.findall(marked.lower())
    runs, whole = Counter(zip(words, words[1:], words[2:], strict=False)), f" {' '.join(words)} "
    lines = Counter(" ".join(_WORD.findall(line)) for line in marked.lower().split("\n"))
    labels = {}
    for box in sorted(texts, key=lambda box: (box.linked * 2 > len(box.text), -len(box.text))):
        own = _WORD.findall(box.text.lower())
        if len(own) > 3:
            found = Counter(zip(own, own[1:], own[2:], strict=False)) & runs
            runs.subtract(found)
            labels[box] = found.total() * 2 >= len(own) - 2
        else:
            line = " ".join(own)
            labels[box] = bool(own) and (
                lines[line] > 0 or (len(own) > 1 and not box.linked and f" {line} " in whole)
            )
            lines[line] -= 1
    return [labels[box] for box in texts]


def train(examples: list[Example]) -> model.Model:
    labels = np.concatenate([one.labels for one in examples])
    weights = np.concatenate([one.weights for one in examples])
    clue_weights, clue_bias, scores = _weigh_clues(examples, labels, weights)
    score_of = dict(zip((box for one in examples for box in one.texts), scores.tolist(), strict=True))
    described = (Features(one.boxes, one.vote, score_of.__getitem__, one.genres) for one in examples)
    rows = np.vstack([np.array(features.rows(), dtype=np.float32) for features in described])
    chances = np.minimum(1, weights / _LIGHT)
    taken = np.random.default_rng(0).random(len(labels)) < chances
    forest = import_module("sklearn.ensemble").HistGradientBoostingClassifier(
        max_iter=130,
        max_leaf_nodes=24,
        min_samples_leaf=80,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    forest.fit(rows[taken], labels[taken], sample_weight=(weights / chances)[taken])
    trees = [_nested(predictor.nodes, 0) for [predictor] in forest._predictors]
    return model.Model(clue_weights, clue_bias, trees, round(forest._baseline_prediction.item(), 3))


def _weigh_clues(examples: list[Example], labels: Any, weights: Any) -> tuple[dict[str, float], float, Any]:
    """The weight of each clue, the bias, and each text's score by a model that has not seen its site."""
    found = [[clues(box) for box in one.texts] for one in examples]
    pages = Counter(clue for page in found for clue in set().union(*page))
    known = sorted(clue for clue, count in pages.items() if count >= _LEAST_PAGES)
    counter = import_module("sklearn.feature_extraction.text").CountVectorizer(
        vocabulary=known, analyzer=iter
    )
    matrix = counter.transform([text for page in found for text in page])
    folds = np.concatenate([[one.fold] * len(one.texts) for one in examples])

    def fit(part: Any) -> Any:
        regression = import_module("sklearn.linear_model").LogisticRegression()
        return regression.fit(matrix[part], labels[part], sample_weight=weights[part])

    scores = np.zeros(len(labels))
    for fold in range(_FOLDS):
        scores[folds == fold] = fit(folds != fold).predict_proba(matrix[folds == fold])[:, 1]
    final = fit(folds >= 0)
    pairs = zip(known, final.coef_[0].tolist(), strict=True)
    telling = {clue: round(weight, 3) for clue, weight in pairs if abs(weight) >= _LEAST_WEIGHT}
    return telling, round(final.intercept_.item(), 3), scores


def _nested(nodes: Any, number: int) -> model.Tree:
    node = nodes[number]
    if node["is_leaf"]:
        return round(float(node["value"]), 3)
    branches = _nested(nodes, node["left"]), _nested(nodes, node["right"])
    return [int(node["feature_idx"]), float(f"{node['num_threshold']:.5g}"), *branches]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("folder", type=Path)
    folder = cli.parse_args().folder
    if not (examples := list(filter(None, map(example, wcxb_samples(folder / "dev"))))):
        cli.error(f"{folder} is not a copy of WCXB")
    model.WEIGHTS.write_text(json.dumps(asdict(train(examples)), separators=(",", ":")) + "\n")
    print(f"Wrote {model.WEIGHTS} from {len(examples)} pages.")


if __name__ == "__main__":
    main()
