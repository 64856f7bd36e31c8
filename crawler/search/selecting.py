"""Takes the best passages that pass a search's filters, from a score for every passage."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from crawler.store.index import retrieval
from crawler.store.index.retrieval import Selection

_SPARE = (2, 40)  # times as many passages as are wanted, to check against filters that are too wide to list


def best_passing(
    db: sqlite3.Connection,
    ids: NDArray[np.int64],
    scores: NDArray[np.float32],
    selection: Selection,
    limit: int,
) -> list[int]:
    """Return the best ids first. An id may be given with several scores, and then takes several places."""
    listed = selection.ids
    if selection.filters and listed is None:
        for times in _SPARE:
            passing = retrieval.passing(db, _best(ids, scores, times * limit), selection.filters)
            if len(passing) >= limit or len(ids) <= times * limit:
                return passing[:limit]
        listed = list(retrieval.all_passing(db, selection.filters))  # many pass, but few that score well
    if listed is not None:
        passes = np.isin(ids, np.array(listed, np.int64), kind="table")
        ids, scores = ids[passes], scores[passes]
    return _best(ids, scores, limit)


def _best(ids: NDArray[np.int64], scores: NDArray[np.float32], limit: int) -> list[int]:
    if len(ids) > limit:
        good = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
        ids, scores = ids[good], scores[good]
    return list(dict.fromkeys(ids[np.lexsort((ids, -scores))[:limit]].tolist()))
