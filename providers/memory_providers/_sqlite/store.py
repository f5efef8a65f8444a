"""`Store` over one SQLite file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Self

from memory_protocol.errors import InvalidArgument
from memory_protocol.store import Card, Entry, Selection, Store, TextMatches, VectorMatches, path_in
from memory_providers._sqlite.cache import Cache
from memory_providers._sqlite.database import Database
from memory_providers._sqlite.search import Search
from memory_providers._sqlite.sql import select
from memory_providers._sqlite.writer import Writer


class SqliteStore(Store):
    """Safe for many threads and processes on one machine. It uses WAL and `synchronous=FULL`.

    Args:
        path: The database file, created if it is missing.
        durable: With `False`, a power cut may lose the latest writes. For caches only.
    """

    def __init__(self, path: str | os.PathLike[str], *, durable: bool = True) -> None:
        self._database = Database(Path(path).expanduser().absolute(), durable=durable)
        self._cache = Cache()

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Open `sqlite:PATH` or `sqlite://PATH`. The path is taken as typed, with no %-escapes."""
        path = path_in(url)
        if path.strip("/") in ("", ":memory:"):
            raise InvalidArgument("sqlite: needs a path, as in sqlite:memory.db; or use memory:")
        return cls(path)

    @property
    def name(self) -> str:
        return "sqlite"

    def places(self) -> Mapping[str, str]:
        return {"records": str(self._database.path)}

    def revision(self) -> tuple[int, int]:
        """A value that changes whenever any process writes."""
        with self._database.reading() as connection:
            [(entries, edits)] = connection.execute("SELECT last_entry, last_edit FROM progress")
            return entries, edits

    def close(self) -> None:
        self._database.close()

    def insert(self, entry: Entry) -> bool:
        return self.insert_many([entry])[0]

    def insert_many(self, entries: Sequence[Entry]) -> list[bool]:
        if not entries:
            return []
        with self._writing() as writer:
            return [writer.insert(entry) for entry in entries]

    def replace(self, entry: Entry, expected_version: str) -> bool:
        return self.replace_many([(entry, expected_version)])[0]

    def replace_many(self, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
        if not changes:
            return []
        with self._writing() as writer:
            return [writer.replace(entry, version) for entry, version in changes]

    def remove(self, entry: Entry) -> bool:
        return self.remove_many([entry])[0]

    def remove_many(self, entries: Sequence[Entry]) -> list[bool]:
        if not entries:
            return []
        with self._writing() as writer:
            return [writer.remove(entry) for entry in entries]

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        with self._database.reading() as connection:
            row = connection.execute(
                "SELECT version, body, card, embedder, vector FROM entries "
                "WHERE namespace = ? AND kind = ? AND key = ?",
                (namespace, kind, key),
            ).fetchone()
            if row is None:
                return None
            version, body, card, embedder, vector = row
            card = card and Card.loads(card)
            return Entry(namespace, kind, key, version, body, card, embedder, vector)

    def scan(self, selection: Selection) -> list[Entry]:
        columns = "e.id, e.shelf, e.key, e.version, e.body, e.embedder, e.vector"
        with self._reading() as connection:
            rows = connection.execute(*select(columns, selection)).fetchall()
            cards = iter(self._cache.cards(connection, [row[0] for row in rows if row[1]]))
        namespace, kind = selection.namespace, selection.kind
        return [
            Entry(namespace, kind, key, version, body, shelf and next(cards), embedder, vector)
            for _, shelf, key, version, body, embedder, vector in rows
        ]

    def cards(self, selection: Selection) -> list[Card]:
        with self._reading() as connection:
            rows = connection.execute(*select("e.id, e.shelf", selection))
            return self._cache.cards(connection, [id for id, shelf in rows if shelf])

    def count(self, selection: Selection) -> int:
        sql, values = select("1", selection, ordered=False)
        with self._database.reading() as connection:
            return int(connection.execute(f"SELECT count(*) FROM ({sql})", values).fetchone()[0])

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        with self._reading() as connection:
            return Search(connection, self._cache, selection).text(terms)

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        with self._reading() as connection:
            return Search(connection, self._cache, selection).vectors(embedder, vector)

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        with self._reading() as connection:
            return Search(connection, self._cache, selection).heaviest(now)

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        with self._reading() as connection:
            return Search(connection, self._cache, selection).around(cards, reach)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._database.reading() as connection:
            self._cache.sync(connection)
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        with self._database.writing() as connection:
            yield (writer := Writer(connection))
            writer.finish()
