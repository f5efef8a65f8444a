"""Finds exactly the best entries for a query's terms, with NumPy or without.

Terms are added in the SDK's order with the SDK's arithmetic, so scores and ties match to the bit.
"""

import sys
from functools import cache
from heapq import nlargest

from memory_protocol.store import TermStatistics
from memory_providers._sqlite.postings import Best, Runs, columns

# Importing NumPy takes as long as scoring this many without it, so a short process never does.
_POSTINGS_BEFORE_NUMPY = 400_000
_FEWEST_FOR_NUMPY = 200
_scored_plainly = 0


def scored(postings: Runs, statistics: TermStatistics) -> Best:
    global _scored_plainly
    count = sum(statistics.frequencies[term] for term in statistics.weights())
    is_worthwhile = "numpy" in sys.modules or _scored_plainly + count > _POSTINGS_BEFORE_NUMPY
    if count >= _FEWEST_FOR_NUMPY and is_worthwhile and _has_numpy():
        from memory_providers._sqlite import arrays

        return arrays.scored(postings, statistics)
    _scored_plainly += count
    return _plainly(postings, statistics)


def _plainly(postings: Runs, statistics: TermStatistics) -> Best:
    scores: dict[int, float] = {}
    so_far, (a, b) = scores.get, statistics.damping()
    for term, weight in statistics.weights().items():
        for id, count, length in zip(*columns(b"".join(postings[term])), strict=True):
            scores[id] = so_far(id, 0.0) + weight * count / (count + (a + b * length))

    def best(count: int, among: set[int] | None) -> dict[int, float]:
        chosen = scores if among is None else {id: scores[id] for id in among & scores.keys()}
        least = min(nlargest(count, chosen.values()), default=0.0)
        return {id: score for id, score in chosen.items() if score >= least}

    return best


@cache
def _has_numpy() -> bool:
    from importlib.util import find_spec

    return find_spec("numpy") is not None
