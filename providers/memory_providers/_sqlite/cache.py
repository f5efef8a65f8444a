"""What a process keeps between searches, within fixed bounds however many tenants it serves."""

import json
from collections import OrderedDict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from sqlite3 import Connection, DatabaseError
from typing import Any, Generic, NamedTuple, TypeVar

from memory_protocol.store import Card, Selection
from memory_providers._sqlite import postings
from memory_providers._sqlite.schema import KEPT_EDITS
from memory_providers._sqlite.sql import IN_JSON, Query

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")
_MEGABYTE = 1 << 20
MOST_CELL_BYTES = 512 * _MEGABYTE
# A list is reckoned dear, so that many small tenants take far less than one large one may.
_BYTES_A_TERM, _BYTES_A_CARD, _BYTES_A_LIST = 100, 1000, 2000


class Bounded(Generic[_K, _V]):
    """A mapping that forgets its oldest values when their sizes add up to more than `room`."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._sizes: OrderedDict[_K, int] = OrderedDict()
        self.held: dict[_K, _V] = {}

    def put(self, key: _K, value: _V, size: int) -> _V:
        self.discard(key)
        self.held[key], self._sizes[key] = value, size
        self._room -= size
        while self._room < 0 and len(self._sizes) > 1:
            self.discard(next(iter(self._sizes)))
        return value

    def discard(self, key: _K) -> None:
        self.held.pop(key, None)
        self._room += self._sizes.pop(key, 0)


class Shelf(NamedTuple):
    id: int
    audience: str
    state: str
    revision: int
    records: int
    length: int


class Matrix:
    """Vectors end to end, and the ids of their entries."""

    def __init__(self, after: int) -> None:
        self.after = after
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
        del self.data[len(self.data) - width :]


class Cache:
    """Use it only while holding the reading connection, and after `sync`."""

    def __init__(self) -> None:
        self._last_entry = self._last_edit = self._last_posted = self._unposted_up_to = 0
        self._shelves = Bounded[str, list[Shelf]](_MEGABYTE)
        self.last_scored: tuple[object, postings.Best] | None = None
        """A search and its scores. A Recall whose list proves too short makes it again."""
        self._forget_all()

    def sync(self, connection: Connection) -> None:
        [(last_entry, last_edit, last_posted, _)] = connection.execute("SELECT * FROM counters")
        if (last_entry, last_edit) == (self._last_entry, self._last_edit):
            return
        self._shelves = Bounded[str, list[Shelf]](_MEGABYTE)
        self.last_scored = None
        if last_entry < self._last_entry or last_edit < self._last_edit:  # A backup was restored.
            self._forget_all()
        elif last_edit - self._last_edit > KEPT_EDITS:
            self._forget_entries()
        elif self._cards.held or self._matrices.held or self._unposted_up_to:
            self._catch_up(connection)
        if last_posted != self._last_posted:
            self._forget_unposted()
        self._last_entry, self._last_edit, self._last_posted = last_entry, last_edit, last_posted

    def shelves(self, connection: Connection, selection: Selection) -> list[Shelf]:
        """Those of a selection's namespace, audiences and states."""
        key = repr((selection.namespace, selection.audiences, selection.states))
        if (shelves := self._shelves.held.get(key)) is None:
            query = Query(selection)
            rows = connection.execute(
                "SELECT id, audience, state, revision, sum(records), sum(length) "
                "FROM shelves e CROSS JOIN tallies ON shelf = id "
                f"WHERE {query.where('namespace', 'audiences', 'states')} GROUP BY audience, state",
                query.values,
            )
            shelves = [Shelf(*row) for row in rows]
            self._shelves.put(key, shelves, _BYTES_A_CARD * (1 + len(shelves)))
        return shelves

    def cards(self, connection: Connection, ids: Sequence[int]) -> list[Card]:
        """The cards of these entries, which must exist."""
        held = self._cards.held
        with suppress(KeyError):
            return [held[id] for id in ids]
        found = {id: held[id] for id in ids if id in held}
        if missing := [id for id in ids if id not in found]:
            sql = f"SELECT id, card FROM entries WHERE id {IN_JSON}"
            for id, text in connection.execute(sql, (json.dumps(missing),)):
                card = found[id] = Card.loads(text)
                self._cards.put(id, card, _BYTES_A_CARD + _BYTES_A_TERM * len(card.terms))
        try:
            return [found[id] for id in ids]
        except KeyError:
            raise DatabaseError("an index names a missing entry") from None

    def runs(
        self, connection: Connection, shelf: Shelf, terms: Collection[str]
    ) -> Iterator[tuple[str, bytes]]:
        """The terms' postings on a shelf: those that are posted, then those that are not yet."""
        held, id, revision = self._postings.held, shelf.id, shelf.revision
        missing = []
        for term in terms:
            if run := held.get((id, revision, term)):
                yield term, run
            elif run is None:
                missing.append(term)
        for term, run in postings.read(connection, id, missing).items() if missing else ():
            if self._postings.put((id, revision, term), run, _BYTES_A_LIST + len(run)):
                yield term, run
        if unposted := self._unposted_lists(connection).get(id):
            yield from ((term, bytes(unposted[term])) for term in terms if term in unposted)

    def matrix(self, connection: Connection, shelf: int, embedder: str, after: int) -> Matrix:
        """The vectors of a shelf's entries past `after`."""
        matrix = self._matrices.held.get((shelf, embedder))
        if matrix is None or matrix.after != after:
            matrix = Matrix(after)
            source = "entries NOT INDEXED" if after else "entries INDEXED BY by_time"
            sql = f"SELECT id, vector FROM {source} WHERE shelf = ? AND embedder = ? AND id > ?"
            for id, vector in connection.execute(sql, (shelf, embedder, after)):
                matrix.add(id, vector)
        size = _BYTES_A_CARD + len(matrix.data) + _BYTES_A_TERM * len(matrix.ids)
        return self._matrices.put((shelf, embedder), matrix, max(size, _MEGABYTE // 4))

    def _unposted_lists(self, connection: Connection) -> postings.Lists:
        if self._unposted_up_to < self._last_entry:
            rows = connection.execute(
                "SELECT id, shelf FROM entries NOT INDEXED WHERE id > ? AND shelf NOT NULL",
                (max(self._unposted_up_to, self._last_posted),),
            ).fetchall()
            cards = self.cards(connection, [id for id, _ in rows])
            placed = ((id, shelf, card) for (id, shelf), card in zip(rows, cards, strict=True))
            postings.extend(self._unposted, placed)
            self._unposted_up_to = self._last_entry
        return self._unposted

    def _catch_up(self, connection: Connection) -> None:
        """Drop what was edited, then read it and what is new. Doing it twice is harmless."""
        sql = "SELECT DISTINCT entry FROM edits WHERE serial > ? AND entry <= ?"
        edited = [id for (id,) in connection.execute(sql, (self._last_edit, self._last_entry))]
        for id in edited:
            self._cards.discard(id)
        sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM entries)"
        for (id,) in connection.execute(sql, (json.dumps(edited),)) if edited else ():
            if self._last_posted < id <= self._unposted_up_to:
                self._forget_unposted()
            for matrix in self._matrices.held.values():
                matrix.discard(id)
        if self._matrices.held:
            sql = "SELECT id, shelf, embedder, vector FROM entries WHERE id > ?"
            for id, shelf, embedder, vector in connection.execute(sql, (self._last_entry,)):
                if held := self._matrices.held.get((shelf, embedder)):
                    held.discard(id)
                    held.add(id, vector)

    def _forget_all(self) -> None:
        self._forget_entries()
        self._postings = Bounded[tuple[int, int, str], bytes](160 * _MEGABYTE)
        self.cells = Bounded[tuple[str, int], Any](MOST_CELL_BYTES)
        """Parts of the vector index, by the id of a cell. They never change."""

    def _forget_entries(self) -> None:
        self._forget_unposted()
        self._cards = Bounded[int, Card](48 * _MEGABYTE)
        self._matrices = Bounded[tuple[int, str], Matrix](128 * _MEGABYTE)

    def _forget_unposted(self) -> None:
        self._unposted, self._unposted_up_to = postings.new_lists(), 0
