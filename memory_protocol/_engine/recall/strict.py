"""The stricter cut-off: is any match better than what an unrelated query would find by chance?"""

from __future__ import annotations

from collections.abc import Mapping
from math import log, log10, sqrt

from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol.store._matches import TermStatistics

_RARE = 1 / 100
"""A word in this share of the records, or fewer, counts as one whole rare word."""
_UNRELATED_RECORDS = 10
"""Imagined beside the real ones: a word is not common because all of three notes have it."""
_NEEDED_SHARE = 2 / 3
"""Holding this much of a query is enough, however common its words are."""
_NEEDED_WORDS = 1.0
_NEEDED_COSINE = 0.25
_ALSO_KEPT = 0.35


def keep_strong(
    candidates: Candidates,
    emphasis: Mapping[str, float],
    statistics: TermStatistics,
    cosines: Mapping[str, float] | None,
) -> None:
    """Drop every candidate unless one is strong; then drop those far behind the best."""
    strengths = _word_strengths(candidates, emphasis, statistics)
    if cosines is not None:
        # Either kind of evidence can make up for the other.
        strengths = {
            key: (words + max(cosines.get(key, 0.0), 0.0) / _NEEDED_COSINE) / 1.7
            for key, words in strengths.items()
        }
    if max(strengths.values(), default=0) < 1:
        candidates.clear()
    best = max((candidate.own for candidate in candidates.values()), default=0)
    for key, candidate in list(candidates.items()):
        if strengths[key] < 1 and candidate.own < _ALSO_KEPT * best:
            del candidates[key]


def _word_strengths(
    candidates: Candidates, emphasis: Mapping[str, float], statistics: TermStatistics
) -> dict[str, float]:
    """The rare words that each candidate shares, less if they are a small part of the query."""
    records = statistics.records + _UNRELATED_RECORDS
    rare = log(records / max(1.0, records * _RARE))
    worth = {
        term: weight * min(1.0, log(records / (statistics.frequencies.get(term) or 1)) / rare)
        for term, weight in emphasis.items()
    }
    own = {term for term, weight in emphasis.items() if weight == 1}
    whole = sum(worth[term] for term in sorted(own)) or 1.0
    a, b = statistics.damping()
    # So that one rare word, once, in a record of average length counts as 1.
    single = 1 + a + b * statistics.total_length / max(statistics.records, 1)
    # The more text a store holds, the more an unrelated query matches by chance.
    needed = _NEEDED_WORDS * min(1.0, max(0.25, log10(statistics.total_length / 20 + 1) / 2.3))
    strengths = {}
    for key, candidate in candidates.items():
        counts, damping = candidate.card.terms, a + b * candidate.card.length
        shared = [(worth[term], counts[term]) for term in worth if term in counts]
        words = single * sum(value * count / (count + damping) for value, count in shared)
        strengths[key] = words * sqrt(min(1, sum(value for value, _ in shared) / whole)) / needed
        if len(own & counts.keys()) >= _NEEDED_SHARE * len(own) > 0:
            strengths[key] = max(strengths[key], 1.0)
    return strengths
