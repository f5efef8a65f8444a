"""Keeps entries and all their indexes in step, inside one transaction."""

from sqlite3 import Connection

from memory_protocol.store import Card, Entry
from memory_providers._sqlite import postings

# About 250 short records. More would make each write cheaper and each search dearer.
_MOST_UNPOSTED_TERMS = 4000
KEPT_EDITS = 4096

_COLUMNS = "version, shelf, type, sector, created, decay, rank, embedder, vector, card, body"


class Writer:
    """Call `finish` before the transaction commits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        [(self._last_entry, self._last_edit, self._last_posted, self._unposted_terms)] = (
            connection.execute("SELECT * FROM progress")
        )
        self._shelves: dict[tuple[str, str, str], int | None] = {}
        self._growth: dict[int, tuple[int, int]] = {}
        self._added: dict[int, Card] = {}
        self._withdrawn: list[tuple[int, int, Card]] = []

    def insert(self, entry: Entry) -> bool:
        id, shelf = self._last_entry + 1, self._shelf(entry)
        if not self._connection.execute(
            f"INSERT INTO entries (id, namespace, kind, key, {_COLUMNS}) "
            "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT (namespace, kind, key) DO NOTHING",
            (id, entry.namespace, entry.kind, entry.key, *_values(entry, shelf)),
        ).rowcount:
            return False
        self._last_entry = id
        if entry.card and shelf:
            self._grow(shelf, 1, entry.card.length)
            self._relabel(entry, id, None, entry.card)
            self._added[id] = entry.card
            self._unposted_terms += len(entry.card.terms) + 1
        else:
            self._unposted_terms += 1  # A search steps over it until the next posting.
        return True

    def replace(self, entry: Entry, expected_version: str) -> bool:
        if (found := self._find(entry, expected_version)) is None:
            return False
        id, shelf, old = found
        new = entry.card
        # Postings are in order of id, so an entry whose postings change takes a new one.
        if shelf != self._shelf(entry) or (old and new and old.terms != new.terms):
            self._delete(entry, id, shelf, old)
            return self.insert(entry)
        self._connection.execute(
            f"UPDATE entries SET ({_COLUMNS}) = (?,?,?,?,?,?,?,?,?,?,?) WHERE id = ?",
            (*_values(entry, shelf), id),
        )
        self._relabel(entry, id, old, new)
        self._note_edit(id)
        return True

    def remove(self, entry: Entry) -> bool:
        if found := self._find(entry, entry.version):
            self._delete(entry, *found)
        return found is not None

    def finish(self) -> None:
        connection = self._connection
        postings.withdraw(connection, self._withdrawn)
        if self._unposted_terms > _MOST_UNPOSTED_TERMS:
            unposted = connection.execute(
                "SELECT id, shelf, card FROM entries NOT INDEXED "
                "WHERE id > ? AND shelf NOT NULL ORDER BY id",
                (self._last_posted,),
            )
            postings.post(
                connection,
                ((id, shelf, self._added.get(id) or Card.loads(c)) for id, shelf, c in unposted),
            )
            self._last_posted, self._unposted_terms = self._last_entry, 0
        connection.executemany(
            "UPDATE shelves SET records = records + ?, length = length + ? WHERE id = ?",
            [(*growth, shelf) for shelf, growth in self._growth.items()],
        )
        connection.execute(
            "UPDATE progress SET (last_entry, last_edit, last_posted, unposted_terms) = (?,?,?,?)",
            (self._last_entry, self._last_edit, self._last_posted, self._unposted_terms),
        )

    def _find(self, entry: Entry, version: str) -> tuple[int, int | None, Card | None] | None:
        row = self._connection.execute(
            "SELECT id, shelf, card FROM entries "
            "WHERE namespace = ? AND kind = ? AND key = ? AND version = ?",
            (entry.namespace, entry.kind, entry.key, version),
        ).fetchone()
        return (row[0], row[1], row[2] and Card.loads(row[2])) if row else None

    def _delete(self, entry: Entry, id: int, shelf: int | None, card: Card | None) -> None:
        self._connection.execute("DELETE FROM entries WHERE id = ?", (id,))
        self._note_edit(id)
        if card and shelf:
            self._grow(shelf, -1, -card.length)
            self._relabel(entry, id, card, None)
            if id <= self._last_posted:
                self._withdrawn.append((id, shelf, card))

    def _shelf(self, entry: Entry) -> int | None:
        if (card := entry.card) is None:
            return None
        place = entry.namespace, card.audience, card.state
        if place not in self._shelves:
            execute = self._connection.execute
            row = execute(
                "SELECT id FROM shelves WHERE namespace = ? AND audience = ? AND state = ?", place
            ).fetchone()
            add = "INSERT INTO shelves VALUES (NULL, ?, ?, ?, ?, 0, 0)"
            self._shelves[place] = row[0] if row else execute(add, (*place, card.scope)).lastrowid
        return self._shelves[place]

    def _grow(self, shelf: int, records: int, length: int) -> None:
        so_far = self._growth.get(shelf, (0, 0))
        self._growth[shelf] = so_far[0] + records, so_far[1] + length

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


def _values(entry: Entry, shelf: int | None) -> tuple[object, ...]:
    card = entry.card
    filters = (card.type, card.sector, card.created, card.decay, card.rank) if card else [None] * 5
    text = card.dumps() if card else None
    return entry.version, shelf, *filters, entry.embedder, entry.vector, text, entry.body
