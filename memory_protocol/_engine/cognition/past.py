"""What new records are matched against: those that sleep has dealt with already.

A few new records are each looked up with the store's own search. Many are matched against an
index of the records around them in time, read once. Either way the cost follows what is new.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence

from memory_protocol._engine.cognition.likeness import (
    Frequencies,
    Group,
    Trace,
    group_of,
    sources_of,
)
from memory_protocol._engine.cognition.matching import REACH, Batch
from memory_protocol._engine.cognition.subjects import TROUBLE, subjects_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._card import UNCONSOLIDATED
from memory_protocol.store._entry import ARCHIVED_STATES, Card, Entry, Selection, State

Position = tuple[float, str]
"""A record's place in time order: when it was created, and its id."""

_SEARCH_COST = 100
"""One search costs about as much as reading this many cards."""
_FOUND = 30
_REACH_AHEAD = 20_000
_CARDS_A_READ = 1000
_STATES = (State.CANONICAL, *ARCHIVED_STATES)


def is_worth_reading(workspace: Workspace, backlog: int) -> bool:
    affordable = _SEARCH_COST * backlog
    records = workspace.visible._replace(states=_STATES, limit=affordable + 1)
    return workspace.store.count(records) <= affordable


def read(workspace: Workspace, new: Sequence[Entry], read_to: Position | None) -> Batch:
    """`new` with the records around it, or with those since `read_to`, which a rival dealt with."""
    cards = [entry.card for entry in new if entry.card]
    start, end = position_of(cards[0]), position_of(cards[-1])
    records = workspace.visible._replace(states=_STATES, by_time=True)
    if read_to:
        keys = {entry.key for entry in new}
        between = _read(workspace, records._replace(after=read_to, until=end[0] + 1e-3), REACH, end)
        known = _known((pair for pair in between if pair[0].key not in keys), end)
    else:
        earlier = _read(workspace, records._replace(after=start, descending=True), REACH)
        known = _known(earlier, start)[::-1]
        later, count = records._replace(after=start), workspace.store.count
        if count(later) > count(later._replace(labels=(UNCONSOLIDATED,))):  # An import of old ones.
            known += _known(_read(workspace, later, _REACH_AHEAD), start)
    return Batch([traced(workspace, entry) for entry in new], known, {})


def search(workspace: Workspace, new: Sequence[Entry], deadline: float) -> Batch:
    """As many of `new` as there is time for, with what the store's searches find for them."""
    store, found, frequencies = workspace.store, dict[str, Card](), dict[Group, Frequencies]()
    searched = []
    for entry in new:
        assert entry.card
        peers = Selection(
            workspace.namespace,
            audiences=(entry.card.audience,),
            states=_STATES,
            types=(entry.card.type,),
            limit=_FOUND + workspace.policy.crystal_episodes,
        )
        subjects = {subject: 1.0 for subject in subjects_of(entry.card) if subject != TROUBLE}
        cards, counts = store.search_text(peers, subjects)
        _, so_far = frequencies.get(group := group_of(entry.card), (0, {}))
        holders = {subject: count for subject, count in counts.frequencies.items() if count}
        frequencies[group] = Frequencies(counts.records, {**so_far, **holders})
        if vector := _vector_of(workspace, entry):
            cards = [*cards, *store.search_vectors(peers, workspace.embedder, vector).cards]
        found.update((card.key, card) for card in cards)
        searched.append(traced(workspace, entry))
        if time.monotonic() > deadline:
            break
    vectors = {}
    if workspace.embedder:
        pages = workspace.pages(Selection(workspace.namespace, keys=tuple(found)), _CARDS_A_READ)
        vectors = {entry.key: _vector_of(workspace, entry) for page in pages for entry in page}
    pairs = ((card, vectors.get(card.key, b"")) for card in sorted(found.values(), key=position_of))
    assert new[0].card
    return Batch(searched, _known(pairs, position_of(new[0].card)), frequencies)


def position_of(card: Card) -> Position:
    return card.created, card.key


def traced(workspace: Workspace, entry: Entry) -> tuple[Entry, Group, Trace]:
    assert entry.card
    return entry, group_of(entry.card), Trace.of(entry.card, _vector_of(workspace, entry))


def _vector_of(workspace: Workspace, entry: Entry) -> bytes:
    embeddings = workspace.options.embeddings
    is_trusted = embeddings and entry.card and embeddings.understands(entry.card.terms)
    return entry.vector if entry.embedder == workspace.embedder and is_trusted else b""


def _known(pairs: Iterable[tuple[Card, bytes]], start: Position) -> list[tuple[Group, Trace]]:
    """Those that sleep has dealt with, or passed on its way to `start`. Lessons are left out."""
    return [
        (group_of(card), Trace.of(card, vector))
        for card, vector in pairs
        if (UNCONSOLIDATED not in card.labels or position_of(card) < start) and not sources_of(card)
    ]


def _read(
    workspace: Workspace, selection: Selection, most: int, up_to: Position | None = None
) -> Iterator[tuple[Card, bytes]]:
    """Cards and their vectors, in the selection's order. Without vectors no text is read."""
    page: Iterable[tuple[Card | None, bytes]]
    size = _CARDS_A_READ
    for _ in range(0, most, size):
        if workspace.embedder:
            entries = workspace.store.scan(selection._replace(limit=size))
            page = [(entry.card, _vector_of(workspace, entry)) for entry in entries]
        else:
            page = [(card, b"") for card in workspace.store.cards(selection._replace(limit=size))]
        for card, vector in page:
            assert card
            if up_to and position_of(card) > up_to:
                return
            yield card, vector
        if len(page) < size:
            return
        assert card
        selection = selection._replace(after=position_of(card))
