"""What a worker process runs to embed beside a crawl. It has no database, and raises only CrawlerError."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from crawler.errors import CrawlerError
from crawler.search.batches import Batch, embed_batch
from crawler.search.embedding import BATCH_SIZE, own_threads
from crawler.search.encoders import encoder_for
from crawler.search.model import Model
from crawler.search.model_choice import choose_model
from crawler.store.index.keywords import Entry


def first_model(remembered: Model | None) -> Model:
    """Download and try the model for a database with no vectors: the one it remembers, or the default."""
    with _as_crawler_errors():
        return choose_model(remembered, None, None, None, {}, fresh=True)


def embed_passages(entries: list[Entry], model: Model, threads: int) -> tuple[Batch, float]:
    """Embed passages in threads that share one copy of the model. Also give the CPU seconds that it took."""
    # A local model reads one text at a time in any case, and small shares keep all threads busy to the end.
    size = BATCH_SIZE if model.endpoint else 1
    shares = [entries[at : at + size] for at in range(0, len(entries), size)]
    with _as_crawler_errors(), own_threads(threads) as (pool, stop):
        encoder_for(model)  # once, not in each thread
        started = time.process_time()
        batches = list(pool.map(partial(embed_batch, model=model, batch_size=BATCH_SIZE, stop=stop), shares))
    return Batch.joined(batches), time.process_time() - started


@contextmanager
def _as_crawler_errors() -> Iterator[None]:
    """Turn a library's error into one line, since it may not survive the way back to the crawl's process."""
    try:
        yield
    except CrawlerError:
        raise
    except Exception as error:
        raise CrawlerError(f"the model failed with {type(error).__name__}: {error}") from None
