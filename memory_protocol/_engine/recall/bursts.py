"""Context from the same burst: a run of records with no long gap between them.

An answer often shares no word with the question, while the record before it does. That only
holds where write order means something, so all of it is gated on the matches sitting together
more than chance would have it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Card, Selection

_SEEDS = 20
_SHARES = {-2: 0.3, -1: 0.4, 1: 0.45, 2: 0.375}
_ANSWER_SHARE = 0.7
_BURST_SHARE = 0.4
LONGEST_TOKENS = 120
_FEWEST_SEEDS = 3
_PRIOR = 0.1
_FULL_LIFT = 0.4


def add_context(
    workspace: Workspace, selection: Selection, candidates: Candidates, population: int
) -> None:
    hits = {key: c.text + c.vector for key, c in candidates.items() if _takes_part(c.card)}
    best = sorted(sorted(hits), key=hits.__getitem__, reverse=True)
    seeds = [candidates[key].card for key in best[:_SEEDS]]
    if len(seeds) < _FEWEST_SEEDS:
        return
    gap = 60 * workspace.policy.burst_gap_minutes
    windows = workspace.store.around(selection, seeds, max(_SHARES))
    pairs = [
        (hits[seed.key], _ANSWER_SHARE if offset == 1 and seed.asks else _SHARES[offset], card)
        for seed, window in zip(seeds, windows, strict=True)
        for offset, card in _neighbours(seed, window, gap)
    ]
    total = sum(hits.values())
    observed = sum(score * hits.get(card.key, 0.0) for score, _, card in pairs) / 2
    expected = sum(score * (total - score) for score, _, _ in pairs) / max(population - 1, 1) / 2
    gate = min(1.0, ((observed + _PRIOR) / (expected + _PRIOR) - 1) / _FULL_LIFT)
    if gate <= 0:
        return
    for score, share, card in pairs:
        if card.key in hits or selection.admits(card):
            hits.setdefault(card.key, 0.0)
            candidates.of(card).context += gate * score * share
    for burst in _bursts([candidates[key].card for key in hits], gap):
        gain = gate * _BURST_SHARE * max(map(hits.__getitem__, burst))
        for key in burst:
            candidates[key].context += gain


def _takes_part(card: Card) -> bool:
    """A long record stands alone, and a guessed date says nothing about order."""
    return card.dated and card.tokens <= LONGEST_TOKENS


def _neighbours(seed: Card, window: Sequence[Card], gap: float) -> Iterator[tuple[int, Card]]:
    at = [card.key for card in window].index(seed.key)
    for step, side in ((-1, window[:at][::-1]), (1, window[at + 1 :])):
        previous = seed
        for distance, card in enumerate(side, 1):
            if abs(card.created - previous.created) > gap:
                break
            if _takes_part(card):
                yield step * distance, card
            previous = card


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
