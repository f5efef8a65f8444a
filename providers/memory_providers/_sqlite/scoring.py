"""Scores every posting of a query's terms. Nothing is skipped, so the best are exactly the best.

Terms are added in the SDK's order with the SDK's arithmetic, so scores and ties match to the bit.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from heapq import nlargest
from importlib.util import find_spec
from typing import TYPE_CHECKING

from memory_protocol.store import TermStatistics
from memory_providers._sqlite.postings import POSTING, columns

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Best = Callable[[int, set[int] | None], dict[int, float]]
"""The scores of the best so many entries, of all or of those given, with any that tie."""

# Importing NumPy takes as long as scoring this many without it, so a short process never does.
_POSTINGS_BEFORE_NUMPY = 400_000
_FEWEST_FOR_NUMPY = 200
_scored_plainly = 0


def scored(postings: Mapping[str, bytes], statistics: TermStatistics) -> Best:
    global _scored_plainly
    count = sum(len(postings[term]) for term in statistics.weights()) // POSTING.size
    is_worthwhile = "numpy" in sys.modules or _scored_plainly + count > _POSTINGS_BEFORE_NUMPY
    if count >= _FEWEST_FOR_NUMPY and is_worthwhile and _has_numpy():
        return _with_numpy(postings, statistics)
    _scored_plainly += count
    return _plainly(postings, statistics)


def _plainly(postings: Mapping[str, bytes], statistics: TermStatistics) -> Best:
    scores: dict[int, float] = {}
    so_far, (a, b) = scores.get, statistics.damping()
    for term, weight in statistics.weights().items():
        for id, count, length in zip(*columns(postings[term]), strict=True):
            scores[id] = so_far(id, 0.0) + weight * count / (count + (a + b * length))

    def best(count: int, among: set[int] | None) -> dict[int, float]:
        chosen = scores if among is None else {id: scores[id] for id in among & scores.keys()}
        least = min(nlargest(count, chosen.values()), default=0.0)
        return {id: score for id, score in chosen.items() if score >= least}

    return best


def _with_numpy(postings: Mapping[str, bytes], statistics: TermStatistics) -> Best:
    import numpy as np

    weights, (a, b) = statistics.weights(), statistics.damping()
    lists = [postings[term] for term in weights]
    entries, counts, lengths = np.frombuffer(b"".join(lists), "<u4").reshape(-1, 3).T
    gains = np.repeat(list(weights.values()), [len(data) // POSTING.size for data in lists])
    gains *= counts
    damped = b * lengths
    damped += a
    damped += counts
    gains /= damped
    places = entries.astype(np.intp)
    if places.max() - (first := places.min()) < 32 * len(places):
        places -= first
        totals = np.bincount(places, gains)
        held = np.flatnonzero(totals > 0)
        ids, scores = held + first, totals[held]
    else:  # A small tenant's entries lie far apart.
        ids, places = np.unique(places, return_inverse=True)
        scores = np.bincount(places, gains)
    return partial(best_of, ids, scores)


def best_of(
    ids: NDArray[np.integer], scores: NDArray[np.number], count: int, among: set[int] | None
) -> dict[int, float]:
    """`Best`, over arrays."""
    import numpy as np

    if among is not None:
        kept = np.isin(ids, list(among))
        ids, scores = ids[kept], scores[kept]
    if count < len(ids):
        kept = scores >= np.partition(scores, -count)[-count]
        ids, scores = ids[kept], scores[kept]
    return dict(zip(ids.tolist(), scores.tolist(), strict=True))


@cache
def _has_numpy() -> bool:
    return find_spec("numpy") is not None
