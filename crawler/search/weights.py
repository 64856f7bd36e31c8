"""How much each signal counts."""

from crawler.search.signals import Signals

KEYWORD = Signals(
    bm25=6,
    product=4,
    named=1,
    paragraph=2,
    in_heading=1,
    phrases=2,
    spelt=3,
    defines=1,
    history=-1,
    contents=-2,
    labels=-1,
)
HYBRID = KEYWORD._replace(similarity=10)
VECTOR = Signals(product=2, named=1, history=-1, contents=-2, labels=-1, similarity=10)
