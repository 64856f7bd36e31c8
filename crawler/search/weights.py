"""How much each signal counts, in each mode.

benchmarks/fit_weights.py fits them to labelled questions. These lean further towards `similarity`, `spelt`
and `contents` than its questions do, few of which are loose paraphrases or ask about a symbol.
"""

from crawler.search.signals import Signals

_MODES = ("keyword", "vector", "hybrid")
_TABLE = {
    "bm25": (9, 0, 2.7),
    "similarity": (0, 60, 20),
    "paraphrased": (0, 0, 12),
    "implied": (10, 8, 4.6),
    "named": (6, 11, 4.7),
    "covered": (1, 0, 3.2),
    "as_typed": (2, 0, 2.1),
    "in_a_sentence": (2.5, 0, 0.4),
    "in_phrases": (4, 0, 1.3),
    "in_path": (4, 0, 1.3),
    "in_address": (1.4, 0, 3.3),
    "heading_asked": (1, 0, 0),
    "title_asked": (2, 0, 1.3),
    "spelt": (3, 0, 2.6),
    "defines": (0.8, 0, 1.5),
    "history": (-3.2, -7, -2.9),
    "contents": (-1.5, -4, -1.2),
    "opens_section": (1, 0, 0.5),
    "prose": (1.5, 0, 1.3),
    "length": (-0.9, 0, -0.6),
}
BY_MODE = {
    mode: Signals(**{signal: row[column] for signal, row in _TABLE.items()})
    for column, mode in enumerate(_MODES)
}
