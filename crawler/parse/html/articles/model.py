"""How likely each text is to be content. benchmarks/train_articles.py writes the weights."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from crawler.parse.html.articles.boxes import Box
from crawler.parse.html.articles.features import clues

WEIGHTS = Path(__file__).with_name("weights.json")

Tree = Any
"""A leaf's value, or [a feature's number, a threshold, the tree for values up to it, that for the rest]."""


@dataclass(frozen=True)
class Model:
    """A weight for each name and word around a text, and trees that weigh their sum with the rest."""

    clue_weights: dict[str, float]
    clue_bias: float
    trees: list[Tree]
    tree_bias: float

    def name_score(self, box: Box) -> float:
        """The chance that a text is content, going only by names and words."""
        weights = self.clue_weights
        return _chance(self.clue_bias + math.fsum(map(weights.__getitem__, weights.keys() & clues(box))))

    def chance(self, row: list[float]) -> float:
        total = self.tree_bias
        for tree in self.trees:
            while type(tree) is list:
                feature, threshold, low, high = tree
                tree = low if row[feature] <= threshold else high
            total += tree
        return _chance(total)


@cache
def trained() -> Model:
    return Model(**json.loads(WEIGHTS.read_bytes()))


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
