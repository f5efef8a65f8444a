"""The stricter cut-off: is any match better than what an unrelated query would find by chance?

A shared word counts as far as it is rare both in the store and in everyday talk. A small store's
own statistics would make "test" and "fix" look telling.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import log, sqrt

from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.everyday import telling, typed_and_pasted
from memory_protocol.rules._terms import query_families, query_terms
from memory_protocol.store._entry import Card
from memory_protocol.store._matches import TermStatistics

STRONG = 2.9
"""The significance that leaves little doubt. At 1, a match is just worth a mention."""
_RARE = 1 / 100
"""A word in this share of the records, or fewer, counts as one whole rare word."""
_UNRELATED_RECORDS = 10
"""Imagined beside the real ones: a word is not common because all of three notes have it."""
_RELATED_GAIN = 2
_CHANCE = 0.45
_PASTED_SHARE = 0.5
_SEVERAL, _TELLING_ENOUGH = 3, 1.5
# Of a query, a short note must hold most, and a long one nearly all.
_MOST, _NEARLY_ALL, _LONG_TERMS = 0.6, 0.9, 200
_DENSE, _HALF = 0.15, 0.5
_CHANCE_COSINE, _COSINE_STEP = 0.28, 0.22
_ALSO_KEPT = 0.3
_SAY_IN_THE_ORDER = 0.7
"""The rest is BM25's."""


def keep_strong(
    candidates: Candidates,
    query: str,
    emphasis: Mapping[str, float],
    statistics: TermStatistics,
    cosines: Mapping[str, float] | None,
) -> None:
    """Drop every candidate unless one is significant; then drop those that are far from it."""
    typed, pasted = typed_and_pasted(query)
    readings = [_Reading(emphasis, statistics)]
    if pasted:
        own = {
            term: 1.0 for term in (*query_terms(typed), *query_families(typed)) if term in emphasis
        }
        readings = [_Reading(own, statistics), _Reading(emphasis, statistics, _PASTED_SHARE)]
    judged = {key: max(r.judge(c.card) for r in readings) for key, c in candidates.items()}
    text_share = max((candidate.text for candidate in candidates.values()), default=0.0)
    scale = text_share / (max(judged.values(), default=(0.0,))[0] or 1.0)
    for key, candidate in candidates.items():
        candidate.text += _SAY_IN_THE_ORDER * (judged[key][0] * scale - candidate.text)
        candidate.significance = max(judged[key])
        if cosines:
            candidate.significance += max(cosines.get(key, 0.0) - _CHANCE_COSINE, 0) / _COSINE_STEP
    if all(candidate.significance < 1 for candidate in candidates.values()):
        candidates.clear()
    for key in [
        key for key, candidate in candidates.items() if candidate.significance < _ALSO_KEPT
    ]:
        del candidates[key]


class _Reading:
    """A query's terms, or those of a part of it, each with what sharing it is worth."""

    def __init__(
        self, emphasis: Mapping[str, float], statistics: TermStatistics, share: float = 1.0
    ) -> None:
        records = statistics.records + _UNRELATED_RECORDS
        rare = log(records / max(1.0, records * _RARE))
        self._own = {term: telling(term) for term, weight in emphasis.items() if weight == 1}
        self._all_own = sum(self._own.values())
        self._worth, whole = {}, 0.5
        # A rare word that is related to everyday ones tells no more than they do.
        most = max(self._own.values(), default=0.0)
        for term, weight in emphasis.items():
            holding = statistics.frequencies.get(term, 0)
            worth = min(telling(term), most) * min(1.0, log(records / (holding or 1)) / rare)
            whole += worth * (weight == 1)
            if holding:
                self._worth[term] = worth * min(1.0, weight * _RELATED_GAIN)
        self._a, self._b = statistics.damping()
        self._usual_length = statistics.total_length / max(statistics.records, 1)
        # So that one rare word, once, in a record of average length counts as 1.
        single = 1 + self._a + self._b * self._usual_length
        # The longer a query, the more it shares with any note by chance.
        self._scale = share * single / (_CHANCE * sqrt(whole))

    def judge(self, card: Card) -> tuple[float, float]:
        """Its significance by the words that it shares, and by how much of the query they are."""
        counts = card.terms
        shared = list(filter(counts.__contains__, self._worth))
        # One word alone is no less of a coincidence for standing in a short note.
        length = card.length if len(shared) > 1 else max(card.length, self._usual_length)
        damping = self._a + self._b * length
        words = sum(self._worth[term] * counts[term] / (counts[term] + damping) for term in shared)
        return words * self._scale, self._by_coverage(card, shared)

    def _by_coverage(self, card: Card, shared: Collection[str]) -> float:
        """Holding most of a query counts for something, however many other notes do too."""
        own = [term for term in shared if term in self._own]
        held, whole = sum(map(self._own.__getitem__, own)), self._all_own
        most = _MOST + (_NEARLY_ALL - _MOST) * min(1, card.length / _LONG_TERMS)
        if len(own) >= _SEVERAL and held >= max(most * whole, _TELLING_ENOUGH):
            return STRONG
        if held < _HALF * whole:
            return 0.0
        return float(sum(card.terms[term] for term in own) >= _DENSE * card.length > 0)
