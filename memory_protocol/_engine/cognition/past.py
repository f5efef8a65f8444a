"""What new records are matched against: those that sleep has dealt with already.

A few new records are each looked up with the store's own search. Many are matched against an
index of the records around them in time, read once. Either way the cost follows what is new.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memory_protocol._engine.cognition.index import Index
from memory_protocol._engine.cognition.likeness import Group, Trace, group_of, sources_of
from memory_protocol._engine.cognition.subjects import TROUBLE, subjects_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._card import UNCONSOLIDATED
from memory_protocol.store._entry import ARCHIVED_STATES, Card, Entry, Selection, State

Position = tuple[float, str]
"""A record's place in time order: when it was created, and its id."""

_SEARCH_COST = 100
"""One search costs about as much as reading this many cards."""
_FOUND = 30
_REACH_BACK = 100_000
_REACH_AHEAD = 20_000
_MOST_HELD = 150_000
_STATES = (State.CANONICAL, *ARCHIVED_STATES)


class Past:
    """It can be kept from one step to the next, and can always be built again from the store."""

    def __init__(self) -> None:
        self.indexes: defaultdict[Group, Index] = defaultdict(Index)
        self.read_to: Position | None = None

    def prepare(
        self, workspace: Workspace, batch: Sequence[Entry], backlog: int, deadline: float
    ) -> int:
        """Hold what `batch` may match, and return for how many of its records there was time.

        The batch's own records are left out: they are added as they go by.
        """
        cards = [entry.card for entry in batch if entry.card]
        start, end = position_of(cards[0]), position_of(cards[-1])
        records = workspace.visible._replace(states=_STATES, by_time=True)
        if self.read_to and sum(map(len, self.indexes.values())) <= _MOST_HELD:
            # Another sleep may have dealt with records in between.
            keys = {card.key for card in cards}
            between = records._replace(after=self.read_to, until=end[0] + 1e-3)
            for card, vector in _read(workspace, between, _REACH_BACK, up_to=end):
                if card.key not in keys:
                    self._add(card, vector, end)
            self.read_to = end
            return len(batch)
        self.indexes.clear()
        self.read_to = None
        affordable = _SEARCH_COST * backlog
        population = workspace.store.count(records._replace(by_time=False, limit=affordable + 1))
        if population > affordable:
            return self._search(workspace, batch, start, deadline)
        # Reversed in two steps, so that only traces are held and never all the cards.
        earlier = _read(workspace, records._replace(after=start, descending=True), _REACH_BACK)
        traces = [(group_of(c), Trace.of(c, v)) for c, v in earlier if not sources_of(c)]
        for group, trace in reversed(traces):
            self.indexes[group].add(trace)
        if population > len(traces) + backlog:
            for card, vector in _read(workspace, records._replace(after=start), _REACH_AHEAD):
                self._add(card, vector, start)
        self.read_to = end
        return len(batch)

    def _search(
        self, workspace: Workspace, batch: Sequence[Entry], start: Position, deadline: float
    ) -> int:
        store, found = workspace.store, dict[str, Card]()
        searched = 0
        for entry in batch:
            if searched and time.monotonic() > deadline:
                break
            searched += 1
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
            self.indexes[group_of(entry.card)].note_counts(counts.records, counts.frequencies)
            if vector := vector_of(workspace, entry):
                cards = [*cards, *store.search_vectors(peers, workspace.embedder, vector).cards]
            found.update((card.key, card) for card in cards)
        vectors = {}
        if workspace.embedder:
            pages = workspace.pages(Selection(workspace.namespace, keys=tuple(found)), 1000)
            vectors = {entry.key: vector_of(workspace, entry) for page in pages for entry in page}
        for card in sorted(found.values(), key=position_of):
            self._add(card, vectors.get(card.key, b""), start)
        return searched

    def _add(self, card: Card, vector: bytes, start: Position) -> None:
        has_gone_by = UNCONSOLIDATED not in card.labels or position_of(card) < start
        if has_gone_by and not sources_of(card):
            self.indexes[group_of(card)].add(Trace.of(card, vector))


def position_of(card: Card) -> Position:
    return card.created, card.key


def vector_of(workspace: Workspace, entry: Entry) -> bytes:
    embeddings = workspace.options.embeddings
    is_trusted = embeddings and entry.card and embeddings.understands(entry.card.terms)
    return entry.vector if entry.embedder == workspace.embedder and is_trusted else b""


def _read(
    workspace: Workspace, selection: Selection, most: int, up_to: Position | None = None
) -> Iterator[tuple[Card, bytes]]:
    """Cards and their vectors, in the selection's order. Without vectors no text is read."""
    page: Iterable[tuple[Card | None, bytes]]
    size = 1000 if workspace.embedder else 2500
    for _ in range(0, most, size):
        if workspace.embedder:
            entries = workspace.store.scan(selection._replace(limit=size))
            page = [(entry.card, vector_of(workspace, entry)) for entry in entries]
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
