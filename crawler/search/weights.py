"""How much each signal counts, in each mode. benchmarks/fit_weights.py fits them to labelled questions."""

from crawler.search.signals import Signals

_MODES = ("keyword", "vector", "hybrid")
_TABLE = {
    "bm25": (7, 0, 3),
    "similarity": (0, 18, 18),
    "paraphrased": (0, 0, 12),
    "implied": (10, 4, 5.5),
    "named": (6, 4, 4),
    "covered": (1, 0, 3),
    "as_typed": (2, 0, 2),
    "in_a_sentence": (3, 0, 1),
    "in_phrases": (4, 0, 1.5),
    "in_path": (4, 0, 1.5),
    "in_address": (1.5, 0, 2.5),
    "heading_asked": (1, 0, 0.7),
    "title_asked": (2, 0, 1.5),
    "spelt": (3, 0, 2.5),
    "defines": (0.5, 0, 1.5),
    "history": (-3, -2.5, -2.5),
    "contents": (-1.5, -1.5, -1),
    "opens_section": (1, 0, 0.5),
    "prose": (1.5, 0, 1.5),
    "length": (-1, 0, -0.5),
}
BY_MODE = {
    mode: Signals(**{signal: row[column] for signal, row in _TABLE.items()})
    for column, mode in enumerate(_MODES)
}
