"""Indexes that a warm process holds in memory."""

from bisect import bisect_left, insort

from memory_protocol.store import Card


class Resident:
    """The postings and the timeline of one shelf's entries past `after`: with 0, all of them."""

    def __init__(self, after: int) -> None:
        self.after = after
        self.cards: dict[int, Card] = {}
        self.postings: dict[str, tuple[list[int], list[int], list[int]]] = {}
        self._timeline: list[tuple[float, str, Card]] = []

    def add(self, id: int, card: Card) -> None:
        self.cards[id] = card
        insort(self._timeline, (card.created, card.key, card))
        for term, count in card.terms.items():
            ids, counts, lengths = self.postings.setdefault(term, ([], [], []))
            ids.insert(at := bisect_left(ids, id), id)
            counts.insert(at, count)
            lengths.insert(at, card.length)

    def discard(self, id: int) -> None:
        if (card := self.cards.pop(id, None)) is None:
            return
        del self._timeline[bisect_left(self._timeline, (card.created, card.key))]
        for term in card.terms:
            ids, counts, lengths = self.postings[term]
            at = bisect_left(ids, id)
            del ids[at], counts[at], lengths[at]
            if not ids:
                del self.postings[term]

    def around(self, card: Card, reach: int) -> list[Card]:
        at = bisect_left(self._timeline, (card.created, card.key))
        before = [other for _, _, other in self._timeline[max(at - reach, 0) : at]]
        later = [other for _, key, other in self._timeline[at : at + reach + 1] if key != card.key]
        return [*before, card, *later[:reach]]


class Matrix:
    """One shelf's vectors from one embedder, end to end."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.data = bytearray()
        self._rows: dict[int, int] = {}

    def add(self, id: int, vector: bytes) -> None:
        self._rows[id] = len(self.ids)
        self.ids.append(id)
        self.data += vector

    def discard(self, id: int) -> None:
        if (row := self._rows.pop(id, None)) is None:
            return
        width = len(self.data) // len(self.ids)
        if (last := self.ids.pop()) != id:
            self.ids[row], self._rows[last] = last, row
            self.data[row * width : (row + 1) * width] = self.data[-width:]
        del self.data[-width:]
