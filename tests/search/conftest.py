import pytest

from crawler import Corpus
from tests.support.search import MANUAL, serving, write


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "crawl.db", MANUAL)


@pytest.fixture
def corpus(path):
    with Corpus(path) as opened:
        yield opened


@pytest.fixture
def endpoint():
    with serving() as server:
        yield server


@pytest.fixture(params=["keyword", "vector", "hybrid"])
def search(request, corpus, endpoint):
    """Searches in each mode in turn, after embedding whatever is new."""

    def run(query, **options):
        if request.param != "keyword":
            corpus.embed(model="words", endpoint=endpoint.url)
        return corpus.search(query, mode=request.param, **options)

    return run
