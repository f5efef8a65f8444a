"""What a warm process keeps between searches, held true by the `edits` table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection, DatabaseError

from memory_protocol.store import Card
from memory_providers._sqlite.writer import KEPT_EDITS

# About 60 MB.
_MOST_CACHED_TERMS = 600_000
_CARD_OVERHEAD_TERMS = 10
_WHERE_ID_IN = "WHERE id IN (SELECT value FROM json_each(?))"

Holders = dict[str, list[int]]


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


class Cache:
    """Use it only while holding the reading connection, and after `sync`."""

    def __init__(self) -> None:
        self._cards: dict[int, Card] = {}
        self._cached_terms = 0
        self._matrices: dict[tuple[int, str], Matrix] = {}
        self._unposted: dict[int, Holders] = {}
        self._last_entry = self._last_edit = self._last_posted = self._last_inverted = 0

    def sync(self, connection: Connection) -> None:
        [(last_entry, last_edit, last_posted, _)] = connection.execute("SELECT * FROM progress")
        if (last_entry, last_edit) == (self._last_entry, self._last_edit):
            return
        behind = last_edit - self._last_edit
        if not 0 <= behind <= KEPT_EDITS or last_entry < self._last_entry:
            self._cards.clear()
            self._matrices.clear()
        elif self._cards or self._matrices:
            self._apply_edits(connection)
        if behind or last_posted != self._last_posted or last_entry < self._last_entry:
            self._unposted, self._last_inverted = {}, last_posted
        self._last_entry, self._last_edit, self._last_posted = last_entry, last_edit, last_posted

    def cards(self, connection: Connection, ids: Sequence[int]) -> list[Card]:
        """The cards of these entries, which must exist."""
        if self._cached_terms > _MOST_CACHED_TERMS:
            self._cards.clear()
            self._cached_terms = 0
        cards = self._cards
        if missing := [id for id in ids if id not in cards]:
            sql = f"SELECT id, card FROM entries {_WHERE_ID_IN}"
            for id, text in connection.execute(sql, (json.dumps(missing),)):
                card = cards[id] = Card.loads(text)
                self._cached_terms += len(card.terms) + _CARD_OVERHEAD_TERMS
        try:
            return [cards[id] for id in ids]
        except KeyError:
            raise DatabaseError("an index names a missing entry") from None

    def unposted(self, connection: Connection, shelves: Iterable[int]) -> list[Holders]:
        """For each shelf, the entries that the postings don't cover yet, by term."""
        if self._last_inverted < self._last_entry:
            sql = "SELECT id, shelf FROM entries NOT INDEXED WHERE id > ? AND shelf NOT NULL"
            rows = connection.execute(sql, (self._last_inverted,)).fetchall()
            cards = self.cards(connection, [id for id, _ in rows])
            for (id, shelf), card in zip(rows, cards, strict=True):
                holders = self._unposted.setdefault(shelf, {})
                for term in card.terms:
                    holders.setdefault(term, []).append(id)
            self._last_inverted = self._last_entry
        return [self._unposted[shelf] for shelf in shelves if shelf in self._unposted]

    def matrix(self, connection: Connection, shelf: int, embedder: str) -> Matrix:
        if (shelf, embedder) not in self._matrices:
            matrix = Matrix()
            sql = "SELECT id, vector FROM entries WHERE shelf = ? AND embedder = ?"
            for id, vector in connection.execute(sql, (shelf, embedder)):
                matrix.add(id, vector)
            self._matrices[shelf, embedder] = matrix
        return self._matrices[shelf, embedder]

    def _apply_edits(self, connection: Connection) -> None:
        sql = "SELECT DISTINCT entry FROM edits WHERE serial > ? AND entry <= ?"
        edited = [id for (id,) in connection.execute(sql, (self._last_edit, self._last_entry))]
        for id in edited:
            self._cards.pop(id, None)
            for matrix in self._matrices.values():
                matrix.discard(id)
        if self._matrices:
            columns = "SELECT id, shelf, embedder, vector FROM entries"
            for id, shelf, embedder, vector in connection.execute(
                f"{columns} {_WHERE_ID_IN} UNION ALL {columns} WHERE id > ?",
                (json.dumps(edited), self._last_entry),
            ):
                if (shelf, embedder) in self._matrices:
                    self._matrices[shelf, embedder].add(id, vector)
