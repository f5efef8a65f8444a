"""The stricter cut-off: is any match better than what an unrelated query would find by chance?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import log10, sqrt

from memory_protocol._recall.candidate import Candidates
from memory_protocol.store._matches import TermStatistics

_RARE = 1 / 100
"""A word in this share of the records, or fewer, counts as one whole rare word."""
_NEEDED_WORDS = 0.8
_NEEDED_COSINE = 0.25
_ALSO_KEPT = 0.35


def keep_strong(
    candidates: Candidates,
    terms: Sequence[str],
    statistics: TermStatistics,
    cosines: Mapping[str, float] | None,
) -> None:
    """Drop every candidate unless one is strong; then drop those far behind the best."""
    strengths = _word_strengths(candidates, terms, statistics)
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
    candidates: Candidates, terms: Sequence[str], statistics: TermStatistics
) -> dict[str, float]:
    """The rare words that each candidate shares, less if they are a small part of the query."""
    rare = statistics.rarity(max(1.0, statistics.records * _RARE))
    worth = {
        term: min(1.0, statistics.rarity(statistics.frequencies.get(term, 0)) / rare)
        for term in terms
    }
    whole = sum(worth.values()) or 1.0
    a, b = statistics.damping()
    # So that one rare word, once, in a record of average length counts as 1.
    single = 1 + a + b * statistics.total_length / max(statistics.records, 1)
    # The more text a store holds, the more an unrelated query matches by chance.
    needed = _NEEDED_WORDS * min(1.0, max(0.3, log10(statistics.total_length / 10 + 1) / 2.5))
    strengths = {}
    for key, candidate in candidates.items():
        counts, damping = candidate.card.terms, a + b * candidate.card.length
        shared = [(worth[term], counts[term]) for term in terms if term in counts]
        words = single * sum(value * count / (count + damping) for value, count in shared)
        strengths[key] = words * sqrt(sum(value for value, _ in shared) / whole) / needed
    return strengths
