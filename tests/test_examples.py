import runpy
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.crawled import Crawled
from tests.support.search import MANUAL, SITE, remove, write

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
WORDS = ("timeout", "cookies", "yeast")


def example(name, function):
    return runpy.run_path(str(EXAMPLES / name))[function]


def vector(text):
    return [text.count(word) + 0.01 for word in WORDS]


def test_langchain_finds_a_chunk_and_its_address(db):
    from langchain_core.embeddings import Embeddings
    from langchain_core.vectorstores import InMemoryVectorStore

    class Counts(Embeddings):
        embed_query = staticmethod(vector)

        def embed_documents(self, texts):
            return [*map(vector, texts)]

    store = InMemoryVectorStore(Counts())
    ids = store.add_documents(list(example("load_langchain.py", "documents")(write(db, MANUAL))))
    assert ids == [chunk.id for chunk in Crawled(db).chunks()]
    assert store.similarity_search("yeast", k=1)[0].metadata["url"] == SITE + "bread"


def test_llamaindex_keeps_the_chunks_whole_and_embeds_no_address(db):
    from llama_index.core import MockEmbedding, VectorStoreIndex

    nodes = list(example("load_llamaindex.py", "nodes")(write(db, MANUAL)))
    index = VectorStoreIndex(nodes, embed_model=MockEmbedding(embed_dim=2))
    found = {hit.id_: hit.text for hit in index.as_retriever(similarity_top_k=9).retrieve("anything")}
    assert found == {chunk.id: chunk.text for chunk in Crawled(db).chunks()}
    assert SITE in nodes[0].get_content("llm")
    assert SITE not in nodes[0].get_content("embed")


def test_qdrant_follows_the_corpus_and_embeds_only_what_changed(db, tmp_path):
    from qdrant_client import QdrantClient

    sync, folder = example("sync_qdrant.py", "sync"), str(tmp_path / "qdrant")

    def embedded_by_a_sync():
        seen = []
        sync(db, folder, lambda texts: seen.extend(texts) or [*map(vector, texts)], len(WORDS))
        with closing(QdrantClient(path=folder)) as store:
            points = {point.id: point.payload["text"] for point in store.scroll("docs")[0]}
        assert points == {chunk.id: chunk.text for chunk in Crawled(db).chunks()}
        return len(seen)

    write(db, MANUAL)
    assert [embedded_by_a_sync(), embedded_by_a_sync()] == [3, 0]
    write(db, {"bread": "# Baking\n\nUse less yeast."})
    remove(db, "cookies")
    with pytest.raises(ZeroDivisionError):
        sync(db, folder, lambda texts: 1 / 0, len(WORDS))
    assert embedded_by_a_sync() == 1
