"""How much each signal counts, in each mode. benchmarks/fit_weights.py fits them to labelled questions."""

from crawler.search.signals import Signals

KEYWORD = Signals(
    bm25=7,
    implied=10,
    named=6,
    covered=1,
    as_typed=2,
    in_a_sentence=3,
    in_phrases=4,
    in_path=4,
    in_address=1.5,
    heading_asked=1,
    title_asked=2,
    spelt=3,
    defines=0.5,
    history=-3,
    contents=-1.5,
    opens_section=1,
    prose=1.5,
    length=-1,
)
HYBRID = Signals(
    bm25=3,
    similarity=18,
    paraphrased=12,
    implied=5.5,
    named=4,
    covered=3,
    as_typed=2,
    in_a_sentence=1,
    in_phrases=1.5,
    in_path=1.5,
    in_address=2.5,
    title_asked=1.5,
    spelt=2.5,
    defines=1.5,
    history=-2.5,
    contents=-1,
    opens_section=0.5,
    prose=1.5,
    length=-0.5,
)
VECTOR = Signals(similarity=18, implied=4, named=4, history=-2.5, contents=-1.5)
BY_MODE = {"keyword": KEYWORD, "vector": VECTOR, "hybrid": HYBRID}
