"""What a process keeps between searches, held true by the `edits` table."""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection, DatabaseError

from memory_protocol.store import Card
from memory_providers._sqlite.resident import Matrix, Resident
from memory_providers._sqlite.writer import KEPT_EDITS

# Sizes are in terms, at about 100 bytes each, and a card costs ten besides its own.
_MOST_CACHED, _MOST_RESIDENT, _CARD_SIZE = 400_000, 600_000, 10
# Reading a whole shelf in costs about as much as fifty searches, so a hook never should.
_SEARCHES_UNTIL_RESIDENT = 8
_WHERE_ID_IN = "WHERE id IN (SELECT value FROM json_each(?))"


class Cache:
    """Use it only while holding the reading connection, and after `sync`."""

    def __init__(self) -> None:
        self._cards: dict[int, Card] = {}
        self._cached_size = 0
        self._residents: dict[int, Resident] = {}
        self._resident_sizes: dict[int, int] = {}
        self._searches: Counter[int] = Counter()
        self._matrices: dict[tuple[int, str], Matrix] = {}
        self._last_entry = self._last_edit = self._last_posted = 0

    def sync(self, connection: Connection) -> None:
        [(last_entry, last_edit, last_posted, _)] = connection.execute("SELECT * FROM progress")
        if (last_entry, last_edit) == (self._last_entry, self._last_edit):
            return
        if last_posted != self._last_posted:
            self._residents = {
                s: r for s, r in self._residents.items() if s in self._resident_sizes
            }
        if not 0 <= last_entry - self._last_entry <= KEPT_EDITS:
            self._forget_residents()
        if not 0 <= last_edit - self._last_edit <= KEPT_EDITS or last_entry < self._last_entry:
            self._forget_residents()
            self._cards.clear()
            self._matrices.clear()
        elif self._cards or self._matrices or self._residents:
            self._catch_up(connection)
        self._last_entry, self._last_edit, self._last_posted = last_entry, last_edit, last_posted

    def cards(self, connection: Connection, ids: Sequence[int]) -> list[Card]:
        """The cards of these entries, which must exist."""
        if self._cached_size > _MOST_CACHED:
            self._cards = {id: c for r in self._residents.values() for id, c in r.cards.items()}
            self._cached_size = 0
        cards = self._cards
        if missing := [id for id in ids if id not in cards]:
            sql = f"SELECT id, card FROM entries {_WHERE_ID_IN}"
            for id, text in connection.execute(sql, (json.dumps(missing),)):
                card = cards[id] = Card.loads(text)
                self._cached_size += len(card.terms) + _CARD_SIZE
        try:
            return [cards[id] for id in ids]
        except KeyError:
            raise DatabaseError("an index names a missing entry") from None

    def resident(self, connection: Connection, shelf: int, records: int, length: int) -> Resident:
        """All of a shelf, if it is often searched and fits; else what is not yet posted."""
        self._searches[shelf] += 1
        size, sizes = length + _CARD_SIZE * records, self._resident_sizes
        was_whole = sizes.pop(shelf, None) is not None
        is_whole = self._searches[shelf] > _SEARCHES_UNTIL_RESIDENT and (
            size + sum(sizes.values()) <= _MOST_RESIDENT
        )
        if is_whole != was_whole or shelf not in self._residents:
            self._residents.pop(shelf, None)
            resident = Resident(after=0 if is_whole else self._last_posted)
            source = "INDEXED BY by_time" if is_whole else "NOT INDEXED"
            sql = f"SELECT id FROM entries {source} WHERE shelf = ? AND id > ?"
            ids = [id for (id,) in connection.execute(sql, (shelf, resident.after))]
            for id, card in zip(ids, self.cards(connection, ids), strict=True):
                resident.add(id, card)
            self._residents[shelf] = resident
        if is_whole:
            sizes[shelf] = size
        return self._residents[shelf]

    def whole(self, shelf: int) -> Resident | None:
        """The shelf, if all of it is in memory."""
        return self._residents[shelf] if shelf in self._resident_sizes else None

    def matrix(self, connection: Connection, shelf: int, embedder: str) -> Matrix:
        if (shelf, embedder) not in self._matrices:
            matrix = Matrix()
            sql = "SELECT id, vector FROM entries WHERE shelf = ? AND embedder = ?"
            for id, vector in connection.execute(sql, (shelf, embedder)):
                matrix.add(id, vector)
            self._matrices[shelf, embedder] = matrix
        return self._matrices[shelf, embedder]

    def _forget_residents(self) -> None:
        self._residents.clear()
        self._resident_sizes.clear()
        self._searches.clear()

    def _catch_up(self, connection: Connection) -> None:
        """Drop what was edited, then read it and what is new. Doing it twice is harmless."""
        sql = "SELECT DISTINCT entry FROM edits WHERE serial > ? AND entry <= ?"
        edited = [id for (id,) in connection.execute(sql, (self._last_edit, self._last_entry))]
        indexes: list[Resident | Matrix] = [*self._residents.values(), *self._matrices.values()]
        for id in edited:
            self._cards.pop(id, None)
            for index in indexes:
                index.discard(id)
        if not indexes:
            return
        columns = "SELECT id, shelf, embedder, vector FROM entries"
        for id, shelf, embedder, vector in connection.execute(
            f"{columns} {_WHERE_ID_IN} UNION ALL {columns} WHERE id > ?",
            (json.dumps(edited), self._last_entry),
        ):
            if matrix := self._matrices.get((shelf, embedder)):
                matrix.discard(id)
                matrix.add(id, vector)
            if (resident := self._residents.get(shelf)) and id > resident.after:
                resident.discard(id)
                resident.add(id, *self.cards(connection, [id]))
