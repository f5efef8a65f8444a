"""Several stores read as one, for one request, so that the engine ranks them together."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from memory_protocol.errors import SourceUnavailable, StoreDamaged
from memory_protocol.store._entry import RECORD, Card, Entry, Selection
from memory_protocol.store._matches import TermStatistics, TextMatches, VectorMatches
from memory_protocol.store._settings import SETTINGS
from memory_protocol.store._store import Store

_Answer = TypeVar("_Answer")
_Item = TypeVar("_Item", Card, Entry)


class Union(Store):
    """A record keeps its id, or goes by `ID@MOUNT` if the caller sees it in an earlier mount.

    `failed` is told of a mount that cannot answer, which is then left out.
    """

    def __init__(
        self,
        stores: dict[str, Store],
        visible: Selection,
        failed: Callable[[str, Exception], None],
    ) -> None:
        self._stores, self._visible, self._failed = stores, visible, failed
        self._holds: dict[str, dict[str, bool]] = {name: {} for name in stores}

    # Ids.

    def locate(self, id: str) -> tuple[str, str] | None:
        """The mount that holds the record shown as `id`, and its id there."""
        if holder := next((name for name in list(self._stores) if self._held(name, [id])), None):
            return holder, id
        key, _, name = id.rpartition("@")
        return (name, key) if name in self._stores and self._held(name, [key]) else None

    def shown(self, name: str, keys: Iterable[str]) -> dict[str, str]:
        """The id by which each of a mount's keys goes."""
        ids = {key: key for key in keys}
        for earlier in list(self._holds)[: list(self._holds).index(name)]:
            ids.update((key, f"{key}@{name}") for key in self._held(earlier, ids))
        return ids

    def _held(self, name: str, keys: Iterable[str]) -> list[str]:
        known = self._holds[name]
        if unknown := tuple(key for key in keys if key not in known):
            known.update(dict.fromkeys(unknown, False))
            among = self._visible._replace(keys=unknown)
            cards = self._ask(lambda store, _: store.cards(among), [name]).get(name, ())
            known.update((card.key, True) for card in cards)
        return [key for key in keys if known[key]]

    def _cards(self, name: str, cards: Sequence[Card]) -> list[Card]:
        """Links and successors lead to the record's own mount first."""
        self._holds[name].update((card.key, True) for card in cards if self._visible.admits(card))
        ids = self.shown(name, (card.key for card in cards))
        targets = self.shown(name, {key for c in cards for key in (*c.links, c.successor) if key})
        moved = {key: targets[key] for key in self._held(name, _renamed(targets))}
        if not (moved or _renamed(ids)):
            return list(cards)
        return [
            card._replace(
                key=ids[card.key],
                links=tuple(moved.get(link, link) for link in card.links),
                successor=moved.get(card.successor, card.successor),
            )
            for card in cards
        ]

    def _entries(self, name: str, entries: Sequence[Entry]) -> list[Entry]:
        cards = self._cards(name, [entry.card for entry in entries if entry.card])
        shown = []
        for entry, card in zip(entries, cards, strict=True):
            fields = {"id": card.key, "mount": name, "superseded_by": card.successor}
            body = json.dumps(json.loads(entry.body) | fields)
            shown.append(entry._replace(key=card.key, card=card, body=body))
        return shown

    # Reading.

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        if kind != RECORD:
            asked = list(self._stores)[:1] if kind == SETTINGS else None
            found = self._ask(lambda store, _: store.get(namespace, kind, key), asked)
            return next(filter(None, found.values()), None)
        name, key = self.locate(key) or ("", "")
        entry = self._ask(lambda store, _: store.get(namespace, kind, key), [name]).get(name)
        return self._entries(name, [entry])[0] if entry else None

    def scan(self, selection: Selection) -> list[Entry]:
        if selection.kind != RECORD:
            found = self._ask(lambda store, _: list(store.scan(selection)))
            return selection.apply(entry for entries in found.values() for entry in entries)
        entries = self._listed(selection, lambda store, s: list(store.scan(s)), self._entries)
        return selection.apply(entries)

    def cards(self, selection: Selection) -> list[Card]:
        cards = self._listed(selection, lambda store, s: store.cards(s), self._cards)
        blanks = (Entry(selection.namespace, RECORD, c.key, "", "", c) for c in cards)
        return [entry.card for entry in selection.apply(blanks) if entry.card]

    def count(self, selection: Selection) -> int:
        if selection.keys or selection.after or selection.limit is not None:
            return len(self.scan(selection))
        return sum(self._ask(lambda store, _: store.count(selection)).values())

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        found = self._ask(lambda store, _: store.search_text(_inner(selection), terms))
        parts = [matches.statistics for matches in found.values()]
        pooled = TermStatistics(
            sum(part.records for part in parts),
            sum(part.total_length for part in parts),
            sum((Counter(part.frequencies) for part in parts), Counter()),
            terms,
        )
        cards = [card for name in found for card in self._cards(name, found[name].cards)]
        return TextMatches(_best(cards, pooled.scores(cards), selection)[0], pooled)

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        found = self._ask(lambda s, _: s.search_vectors(_inner(selection), embedder, vector))
        cards = [card for name in found for card in self._cards(name, found[name].cards)]
        cosines = [cosine for matches in found.values() for cosine in matches.cosines]
        weighed = sum(matches.mean * len(matches.cards) for matches in found.values())
        return VectorMatches(
            *_best(cards, cosines, selection),
            mean=weighed / max(len(cards), 1),
            missing=sum(matches.missing for matches in found.values()),
        )

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        found = self._ask(lambda store, _: store.heaviest(_inner(selection), now))
        return [card for name, cards in found.items() for card in self._cards(name, cards)]

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        """Neighbours in time are those of the same mount."""
        places = {card.key: self.locate(card.key) or ("", "") for card in cards}

        def windows(store: Store, name: str) -> dict[str, list[Card]]:
            own = [card for card in cards if places[card.key][0] == name]
            asked = [card._replace(key=places[card.key][1]) for card in own]
            found = store.around(_inner(selection), asked, reach) if own else []
            self.shown(name, {card.key for window in found for card in window})  # Asks only once.
            return {c.key: self._cards(name, window) for c, window in zip(own, found, strict=True)}

        found = {key: w for part in self._ask(windows).values() for key, w in part.items()}
        return [found.get(card.key, [card]) for card in cards]

    def _listed(
        self,
        selection: Selection,
        read: Callable[[Store, Selection], list[_Item]],
        show: Callable[[str, Sequence[_Item]], list[_Item]],
    ) -> list[_Item]:
        """At least what `selection` picks, once ids are as shown."""

        def listed(store: Store, name: str) -> list[_Item]:
            inner = _inner(selection)
            items = show(name, read(store, inner))
            if inner.limit and any(item.key.endswith(f"@{name}") for item in items):
                items = show(name, read(store, inner._replace(limit=None)))  # They sort later.
            if inner.after:  # So may one whose own key is already past.
                key = inner.after[1]
                starts = tuple(key[:end] for end in range(1, len(key) + 1))
                items += show(name, read(store, inner._replace(keys=starts, after=None)))
            return list({item.key: item for item in items}.values())

        return [item for items in self._ask(listed).values() for item in items]

    def _ask(
        self, question: Callable[[Store, str], _Answer], names: Sequence[str] | None = None
    ) -> dict[str, _Answer]:
        answers = {}
        for name in list(self._stores) if names is None else names:
            if store := self._stores.get(name):
                try:
                    answers[name] = question(store, name)
                except (SourceUnavailable, StoreDamaged) as error:
                    self._stores.pop(name, None)
                    self._failed(name, error)
        return answers

    # A read writes only vectors that it found missing, and the name of their embedder.

    def insert(self, entry: Entry) -> bool:
        return next(iter(self._stores.values())).insert(entry)

    def replace(self, entry: Entry, expected_version: str) -> bool:
        if entry.kind != RECORD:
            return next(iter(self._stores.values())).replace(entry, expected_version)
        if not (place := self.locate(entry.key)):
            return False
        store = self._stores[place[0]]
        held = store.get(entry.namespace, RECORD, place[1])
        return held is not None and store.replace(
            held._replace(embedder=entry.embedder, vector=entry.vector), expected_version
        )

    def remove(self, entry: Entry) -> bool:
        return any(store.remove(entry) for store in self._stores.values())


def _inner(selection: Selection) -> Selection:
    """`selection` with its keys as a mount knows them."""
    if not selection.keys:
        return selection
    bare = (key.rpartition("@")[0] for key in selection.keys if "@" in key)
    return selection._replace(keys=tuple(dict.fromkeys((*selection.keys, *bare))))


def _renamed(ids: Mapping[str, str]) -> list[str]:
    return [key for key, id in ids.items() if key != id]


def _best(
    cards: Sequence[Card], scores: Sequence[float], selection: Selection
) -> tuple[list[Card], list[float]]:
    scored = [pair for pair in zip(cards, scores, strict=True) if selection.admits(pair[0])]
    best = sorted(scored, key=lambda pair: (-pair[1], pair[0].key))[: selection.limit]
    return [card for card, _ in best], [score for _, score in best]
