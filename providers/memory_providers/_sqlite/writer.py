"""Keeps entries and all their indexes in step, inside one transaction."""

from collections import defaultdict
from math import inf
from sqlite3 import Connection
from typing import NamedTuple

from memory_protocol.store import Card, Entry
from memory_providers._sqlite import postings
from memory_providers._sqlite.schema import KEPT_EDITS

# About 250 short records. More would make each write cheaper and a first search dearer.
_MOST_UNPOSTED_TERMS = 4000

_COLUMNS = (
    "version, shelf, type, sector, created, decay, rank, expires, embedder, vector, card, body"
)
_MARKS = ",".join("?" * len(_COLUMNS.split()))
_INSERT = (
    f"INSERT INTO entries (id, namespace, kind, key, {_COLUMNS}) VALUES (?,?,?,?,{_MARKS}) "
    "ON CONFLICT (namespace, kind, key) DO NOTHING"
)


class _Stored(NamedTuple):
    id: int
    shelf: int | None
    card: Card | None
    embedder: str
    vector: bytes


class Writer:
    """Call `finish` before the transaction commits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        [(self._last_entry, self._last_edit, self._last_posted, self._unposted_terms)] = (
            connection.execute("SELECT * FROM counters")
        )
        self._shelves: dict[tuple[str, str, str], int | None] = {}
        self._growth = defaultdict[tuple[int, str, str, str], list[int]](lambda: [0, 0])
        self._added: dict[int, Card] = {}
        self._withdrawn: list[postings.Placed] = []

    def insert(self, entry: Entry) -> bool:
        id, shelf = self._last_entry + 1, self._shelf(entry)
        if not self._connection.execute(_INSERT, (id, *entry[:3], *_values(entry, shelf))).rowcount:
            self._tally(shelf, entry.card, entry.embedder, 0)  # Its shelf may be new, and empty.
            return False
        self._last_entry = id
        self._unposted_terms += 1  # A search steps over any entry until the next posting.
        if entry.card:
            self._tally(shelf, entry.card, entry.embedder, 1)
            self._relabel(entry, id, None, entry.card)
            self._added[id] = entry.card
            self._unposted_terms += len(entry.card.terms)
        return True

    def replace(self, entry: Entry, expected_version: str) -> bool:
        if (old := self._find(entry, expected_version)) is None:
            return False
        new = _Stored(old.id, self._shelf(entry), entry.card, entry.embedder, entry.vector)
        if _indexed(old) != _indexed(new):  # Postings and cells are in order of id.
            self._delete(entry, old)
            return self.insert(entry)
        self._connection.execute(
            f"UPDATE entries SET ({_COLUMNS}) = ({_MARKS}) WHERE id = ?",
            (*_values(entry, old.shelf), old.id),
        )
        self._tally(old.shelf, old.card, old.embedder, -1)
        self._tally(old.shelf, entry.card, old.embedder, 1)
        self._relabel(entry, old.id, old.card, entry.card)
        self._note_edit(old.id)
        return True

    def remove(self, entry: Entry) -> bool:
        if old := self._find(entry, entry.version):
            self._delete(entry, old)
        return old is not None

    def erase_namespace(self, namespace: str) -> None:
        execute = self._connection.execute
        shelves = "SELECT id FROM shelves WHERE namespace = ?"
        for table in ("terms", "tallies", "cells"):
            execute(f"DELETE FROM {table} WHERE shelf IN ({shelves})", (namespace,))
        for table in ("entries", "labels", "shelves"):
            execute(f"DELETE FROM {table} WHERE namespace = ?", (namespace,))
        self._last_edit += KEPT_EDITS + 1  # Every cache starts afresh.

    def finish(self) -> None:
        connection = self._connection
        postings.withdraw(connection, self._withdrawn)
        revised = {shelf for _, shelf, _ in self._withdrawn}
        if self._unposted_terms > _MOST_UNPOSTED_TERMS:
            unposted = connection.execute(
                "SELECT id, shelf, card FROM entries NOT INDEXED "
                "WHERE id > ? AND shelf NOT NULL ORDER BY id",
                (self._last_posted,),
            )
            cards = ((id, shelf, self._added.get(id) or Card.loads(c)) for id, shelf, c in unposted)
            revised.update(postings.post(connection, cards))
            self._last_posted, self._unposted_terms = self._last_entry, 0
        for shelf in revised:
            connection.execute("UPDATE shelves SET revision = revision + 1 WHERE id = ?", (shelf,))
        self._save_tallies()
        connection.execute(
            "UPDATE counters SET (last_entry, last_edit, last_posted, unposted_terms) = (?,?,?,?)",
            (self._last_entry, self._last_edit, self._last_posted, self._unposted_terms),
        )

    def _find(self, entry: Entry, version: str) -> _Stored | None:
        row = self._connection.execute(
            "SELECT id, shelf, card, embedder, vector FROM entries "
            "WHERE namespace = ? AND kind = ? AND key = ? AND version = ?",
            (*entry[:3], version),
        ).fetchone()
        return _Stored(row[0], row[1], row[2] and Card.loads(row[2]), *row[3:]) if row else None

    def _delete(self, entry: Entry, old: _Stored) -> None:
        self._connection.execute("DELETE FROM entries WHERE id = ?", (old.id,))
        self._note_edit(old.id)
        if old.card and old.shelf:
            self._tally(old.shelf, old.card, old.embedder, -1)
            self._relabel(entry, old.id, old.card, None)
            if old.id <= self._last_posted:
                self._withdrawn.append((old.id, old.shelf, old.card))

    def _shelf(self, entry: Entry) -> int | None:
        if (card := entry.card) is None:
            return None
        place = entry.namespace, card.audience, card.state
        if place not in self._shelves:
            execute = self._connection.execute
            row = execute(
                "SELECT id FROM shelves WHERE namespace = ? AND audience = ? AND state = ?", place
            ).fetchone()
            add = "INSERT INTO shelves (namespace, audience, state, scope) VALUES (?, ?, ?, ?)"
            self._shelves[place] = row[0] if row else execute(add, (*place, card.scope)).lastrowid
        return self._shelves[place]

    def _tally(self, shelf: int | None, card: Card | None, embedder: str, records: int) -> None:
        if shelf and card:
            growth = self._growth[shelf, card.type, card.sector, embedder]
            growth[0] += records
            growth[1] += records * card.length

    def _save_tallies(self) -> None:
        """A shelf goes with its last record, as it names a project or a session."""
        execute = self._connection.execute
        self._connection.executemany(
            "INSERT INTO tallies VALUES (?,?,?,?,?,?) ON CONFLICT (shelf, type, sector, embedder) "
            "DO UPDATE SET records = records + excluded.records, length = length + excluded.length",
            [(*tally, *growth) for tally, growth in self._growth.items() if any(growth)],
        )
        for shelf in {tally[0] for tally, (records, _) in self._growth.items() if records <= 0}:
            execute("DELETE FROM tallies WHERE shelf = ? AND records = 0", (shelf,))
            if not execute("SELECT 1 FROM tallies WHERE shelf = ?", (shelf,)).fetchone():
                execute("DELETE FROM cells WHERE shelf = ?", (shelf,))
                execute("DELETE FROM shelves WHERE id = ?", (shelf,))

    def _relabel(self, entry: Entry, id: int, old: Card | None, new: Card | None) -> None:
        before, after = (
            {(entry.namespace, label, card.created, card.key) for label in card.labels}
            if card
            else set()
            for card in (old, new)
        )
        if dropped := before - after:
            self._connection.executemany(
                "DELETE FROM labels WHERE namespace = ? AND label = ? AND created = ? AND key = ?",
                dropped,
            )
        if added := after - before:
            self._connection.executemany(
                "INSERT INTO labels VALUES (?, ?, ?, ?, ?)", [(*row, id) for row in added]
            )

    def _note_edit(self, id: int) -> None:
        self._last_edit += 1
        self._connection.execute("INSERT INTO edits VALUES (?, ?)", (self._last_edit, id))
        if self._last_edit % 256 == 0:
            oldest = self._last_edit - KEPT_EDITS
            self._connection.execute("DELETE FROM edits WHERE serial <= ?", (oldest,))


def _indexed(stored: _Stored) -> tuple[object, ...]:
    card = stored.card
    return stored.shelf, card and (card.terms, card.length), stored.embedder, stored.vector


def _values(entry: Entry, shelf: int | None) -> tuple[object, ...]:
    if (card := entry.card) is None:
        return entry.version, *[None] * 7, entry.embedder, entry.vector, None, entry.body
    expires = None if card.expires == inf else card.expires
    filters = card.type, card.sector, card.created, card.decay, card.rank, expires
    return entry.version, shelf, *filters, entry.embedder, entry.vector, card.dumps(), entry.body
