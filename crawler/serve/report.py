"""The overview as one file, with no script and nothing to load."""

from crawler.corpus import Corpus
from crawler.serve.html import REPORT_POLICY, render
from crawler.serve.overview import read_overview


def render_report(corpus: Corpus) -> str:
    name = corpus.path.name
    return render(
        "overview.html", overview=read_overview(corpus), database=name, policy=REPORT_POLICY, served=False
    )
