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
    spelt=2,
    defines=0.5,
    history=-3,
    contents=-1.5,
    opens_section=1,
    prose=1.5,
    length=-1,
)
HYBRID = KEYWORD._replace(similarity=20)
VECTOR = Signals(implied=4, named=4, history=-2, contents=-2, similarity=20)
BY_MODE = {"keyword": KEYWORD, "vector": VECTOR, "hybrid": HYBRID}
