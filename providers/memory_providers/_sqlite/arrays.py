"""Scoring with NumPy."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from memory_protocol.store import TermStatistics
from memory_providers._sqlite.postings import POSTING, Best, Runs

# Past this many postings, it pays to work a run at a time and to look up what can be skipped.
FEWEST_PRUNED = 30_000
_SLACK = 1 + 1e-9  # Covers the rounding in a sum of bounds.
_STRIDE = 6

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]


def scored(postings: Runs, statistics: TermStatistics) -> Best:
    weights = statistics.weights()
    counts = [statistics.frequencies[term] for term in weights]
    if sum(counts) >= FEWEST_PRUNED:
        return partial(_pruned, postings, statistics)
    rows = _rows(b"".join([run for term in weights for run in postings[term]]))
    gains = _gains(rows, np.array([*weights.values()]).repeat(counts), statistics)
    entries = rows[:, 0].astype(np.intp)  # End to end, which makes each pass quicker.
    if entries.max() - (first := entries.min()) < 32 * len(entries):
        totals = np.bincount(entries - first, gains)
        held = np.flatnonzero(totals > 0)
        return partial(best_of, held + first, totals[held])
    ids, places = np.unique(entries, return_inverse=True)  # A small tenant's lie far apart.
    return partial(best_of, ids, np.bincount(places, gains))


def best_of(
    ids: NDArray[np.integer], scores: NDArray[np.number], count: int, among: set[int] | None
) -> dict[int, float]:
    """`Best`, over arrays."""
    if among is not None:
        kept = np.isin(ids, list(among))
        ids, scores = ids[kept], scores[kept]
    if count < len(ids):
        places = np.flatnonzero(scores >= _nth_best(scores, count))
        ids, scores = ids[places], scores[places]
    return dict(zip(ids.tolist(), scores.tolist(), strict=True))


def _pruned(
    postings: Runs, statistics: TermStatistics, count: int, among: set[int] | None
) -> dict[int, float]:
    """MaxScore. A term adds less than its weight, so an entry whose score so far, with the weights
    of all later terms, is under `count` others' scores so far can never be among the best.
    """
    terms = [(w, list(map(_rows, postings[term]))) for term, w in statistics.weights().items()]
    to_come = _SLACK * np.cumsum([0.0, *(weight for weight, _ in reversed(terms))])[::-1]
    done, ids, scores = _contenders(terms, to_come, statistics, count, among)
    for (weight, runs), bound in zip(terms[done:], to_come[done:], strict=False):
        kept = scores + bound >= _nth_best(scores, count)
        ids, scores = ids[kept], scores[kept]
        for rows in runs:
            found = rows[np.searchsorted(rows[:, 0], ids).clip(max=len(rows) - 1)]
            holds = found[:, 0] == ids
            scores[holds] += _gains(found[holds], weight, statistics)
    return best_of(ids, scores, count, None)


def _contenders(
    terms: Sequence[tuple[float, list[Rows]]],
    to_come: Floats,
    statistics: TermStatistics,
    count: int,
    among: set[int] | None,
) -> tuple[int, Rows, Floats]:
    """Add whole terms until few entries can still be among the best.

    Returns how many terms that took, those entries, and their scores so far.
    """
    first = min(int(rows[0, 0]) for _, runs in terms for rows in runs)
    totals = np.zeros(max(int(rows[-1, 0]) for _, runs in terms for rows in runs) + 1 - first)
    if among is not None:
        places = np.fromiter(among, np.intp) - first
        totals -= np.inf
        totals[places[(places >= 0) & (places < len(totals))]] = 0
    # At least `count` entries have reached the floor, and the leaders are those above it.
    leaders, floor, done = np.zeros(0, np.intp), 0.0, 0
    for weight, runs in terms:
        for rows in runs:
            before = totals[places := rows[:, 0].astype(np.intp) - first]
            totals[places] = after = before + _gains(rows, weight, statistics)
            leaders = np.concatenate([leaders, places[(after > floor) & (before <= floor)]])
        floor, done = max(floor, _nth_best(totals[leaders], count)), done + 1
        leaders = leaders[totals[leaders] > floor]
        if 2 * to_come[done] < floor:
            break
    held = np.flatnonzero(totals > max(0.0, floor / _SLACK - to_come[done]))
    return done, (held + first).astype(np.uint32), totals[held]


def _nth_best(scores: NDArray[np.number], n: int) -> float:
    """Where many tie, sorting is far quicker than `partition`."""
    if len(scores) > 2 * _STRIDE * n:  # The nth best of a sample is no better than that of all.
        scores = scores.compress(scores >= _nth_best(scores[::_STRIDE], n))
    return float(np.sort(scores)[-n]) if n <= len(scores) else 0.0


def _rows(run: bytes | bytearray) -> Rows:
    return np.frombuffer(run, "<u4").reshape(-1, POSTING.size // 4)


def _gains(rows: Rows, weights: float | Floats, statistics: TermStatistics) -> Floats:
    a, b = statistics.damping()
    counts = rows[:, 1].astype(np.float64)
    gains: Floats = weights * counts / (counts + (a + b * rows[:, 2]))
    return gains
