"""Context from the same burst: a run of records with no long gap between them.

An answer often shares no word with the question, while the record before it does. That only
holds where write order means something, so all of it is gated on the matches sitting together
more than chance would have it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.turns import is_turn
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Card, Selection, State

_SEEDS = 20
_SHARES = {-2: 0.3, -1: 0.4, 1: 0.45, 2: 0.375}
_REACH = max(_SHARES)
_ANSWER_SHARE = 0.7
_BURST_SHARE = 0.4
_LONGEST_TOKENS = 120
_FEWEST_SEEDS = 3
_PRIOR = 0.1
_FULL_LIFT = 0.4
_SPLIT_BY_SLEEP = {State.CANONICAL.value: State.FADED, State.FADED.value: State.CANONICAL}


class Bursts:
    """The best short matches, and what was written around them."""

    def __init__(self, workspace: Workspace, selection: Selection, candidates: Candidates) -> None:
        self._store, self._selection, self._candidates = workspace.store, selection, candidates
        self._gap = 60 * workspace.policy.burst_gap_minutes
        self._hits = {k: c.text + c.vector for k, c in candidates.items() if _takes_part(c.card)}
        best = sorted(sorted(self._hits), key=self._hits.__getitem__, reverse=True)
        self.seeds = [candidates[key].card for key in best[:_SEEDS]]

    @cached_property
    def runs(self) -> list[list[Card]]:
        """Each seed among its nearest neighbours of the same burst, in order of time."""
        windows = self._store.around(self._selection, self.seeds, _REACH)
        if State.FADED in {c.card.state for c in self._candidates.values()}:
            # A store keeps each state's timeline apart, and sleep archives only part of a burst.
            twins = [s._replace(state=_SPLIT_BY_SLEEP.get(s.state, s.state)) for s in self.seeds]
            others = self._store.around(self._selection, twins, _REACH)
            windows = [
                sorted({c.key: c for c in other + own}.values(), key=lambda c: (c.created, c.key))
                for own, other in zip(windows, others, strict=True)
            ]
        return [_run(*pair, self._gap) for pair in zip(self.seeds, windows, strict=True)]

    def lend(self, speakers: Collection[str], population: int) -> None:
        if len(self.seeds) < _FEWEST_SEEDS:
            return
        hits, candidates = self._hits, self._candidates
        pairs = [
            (hits[seed.key], share, card)
            for seed, run in zip(self.seeds, self.runs, strict=True)
            for share, card in _neighbours(seed, run, seed.asks and is_turn(seed, speakers))
        ]
        total = sum(hits.values())
        observed = sum(score * hits.get(card.key, 0.0) for score, _, card in pairs) / 2
        by_chance = sum(score * (total - score) for score, _, _ in pairs) / max(population - 1, 1)
        gate = min(1.0, ((observed + _PRIOR) / (by_chance / 2 + _PRIOR) - 1) / _FULL_LIFT)
        if gate <= 0:
            return
        for score, share, card in pairs:
            if card.key in hits or self._selection.admits(card):
                hits.setdefault(card.key, 0.0)
                candidates.of(card).context += gate * score * share
        for burst in _bursts([candidates[key].card for key in hits], self._gap):
            gain = gate * _BURST_SHARE * max(map(hits.__getitem__, burst))
            for key in burst:
                candidates[key].context += gain


def _takes_part(card: Card) -> bool:
    """A long record stands alone, and a guessed date says nothing about order."""
    return card.dated and card.tokens <= _LONGEST_TOKENS


def _run(seed: Card, window: Sequence[Card], gap: float) -> list[Card]:
    start = end = at = [card.key for card in window].index(seed.key)
    first, last = max(at - _REACH, 0), min(at + _REACH, len(window) - 1)
    while start > first and window[start].created - window[start - 1].created <= gap:
        start -= 1
    while end < last and window[end + 1].created - window[end].created <= gap:
        end += 1
    return list(window[start : end + 1])


def _neighbours(seed: Card, run: Sequence[Card], asks: bool) -> Iterator[tuple[float, Card]]:
    """Each with its share of the seed's score."""
    for offset, card in enumerate(run, -[card.key for card in run].index(seed.key)):
        if offset and _takes_part(card):
            yield _ANSWER_SHARE if asks and offset == 1 else _SHARES[offset], card


def _bursts(cards: list[Card], gap: float) -> Iterator[list[str]]:
    """The keys of these cards, in runs with no long gap."""
    burst: list[str] = []
    last_audience, last_created = "", 0.0
    for audience, created, key in sorted([(c.audience, c.created, c.key) for c in cards]):
        if burst and (audience != last_audience or created - last_created > gap):
            yield burst
            burst = []
        burst.append(key)
        last_audience, last_created = audience, created
    if burst:
        yield burst
