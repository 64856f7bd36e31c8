"""Embedding, ranking and evaluation. Importing this, and keyword search, need no extra."""

from crawler.search.embedding import EmbedSummary, embed, vectors_of
from crawler.search.evaluation import Evaluation, evaluate
from crawler.search.hits import WEAK_MATCH, Hit, NearDuplicate, cited_context
from crawler.search.questions import Question
from crawler.search.searcher import MODES, Searcher

__all__ = [
    "MODES",
    "WEAK_MATCH",
    "EmbedSummary",
    "Evaluation",
    "Hit",
    "NearDuplicate",
    "Question",
    "Searcher",
    "cited_context",
    "embed",
    "evaluate",
    "vectors_of",
]
