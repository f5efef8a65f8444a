"""`Store` over one SQLite file."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection, sqlite_version, sqlite_version_info
from typing import TYPE_CHECKING, Self, TypeVar

from memory_protocol.errors import (
    FailedPrecondition,
    InvalidArgument,
    MemoryProtocolError,
    SourceUnavailable,
)
from memory_protocol.store import Card, Entry, Selection, Store, TextMatches, VectorMatches, cosines
from memory_protocol.store._url import path_in
from memory_providers._sqlite import files
from memory_providers._sqlite.cache import Cache
from memory_providers._sqlite.database import Database
from memory_providers._sqlite.scrubbing import LARGE_BYTES, SMALL_BYTES, TINY_BYTES, Scrubber
from memory_providers._sqlite.search import Search
from memory_providers._sqlite.sql import Query, entry_at, select

if TYPE_CHECKING:
    from memory_providers._sqlite.writer import Writer

_T = TypeVar("_T")


class SqliteStore(Store):
    """Safe for many threads and processes on one machine. It uses WAL and `synchronous=FULL`.

    Args:
        path: The database file, created if it is missing.
        durable: With `False`, a power cut may lose the latest writes. For caches only.
    """

    rewrites_old_cards = True

    def __init__(self, path: str | os.PathLike[str], *, durable: bool = True) -> None:
        path = Path(path).expanduser().absolute()
        self._was_in_use = files.is_in_use(path)
        self._database = Database(path, durable=durable)
        self._scrubber = Scrubber(self._database)
        self._may_sort = files.is_writable(path)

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

    def warnings(self, namespace: str) -> Sequence[str]:
        path, remarks = self._database.path, [self._scrubber.shortfall()]
        if files.is_remote(path):
            remarks.append(f"{path} is on a network drive, where SQLite's locks do not hold")
        if self._was_in_use and _has_wal_reset_race(sqlite_version_info):
            remarks.append(
                f"another process has {path} open, and SQLite {sqlite_version} has a rare race "
                "that can then damage it; use a Python with SQLite 3.51.3 or later"
            )
        return list(filter(None, remarks))

    def revision(self) -> tuple[int, int]:
        """A value that changes whenever any process writes."""
        sql = "SELECT last_entry, last_edit FROM counters"
        entries, edits = self._database.look_up(lambda c: c.execute(sql).fetchone())
        return entries, edits

    def close(self) -> None:
        with suppress(MemoryProtocolError):
            self._scrubber.settle()
        self._database.close()

    def scrub(self, namespace: str, ids: Sequence[str] = ()) -> None:
        if not self._scrubber.scrub(SMALL_BYTES if ids else TINY_BYTES):
            import logging  # The write has succeeded, so this is no error.

            logging.getLogger("memory_protocol").warning("%s", self._scrubber.shortfall())

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        with self._writing() as writer:
            writer.erase_namespace(namespace)
        if not self._scrubber.scrub(LARGE_BYTES):
            raise SourceUnavailable(self._scrubber.shortfall())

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
        return self._database.look_up(lambda connection: entry_at(connection, namespace, kind, key))

    def scan(self, selection: Selection) -> list[Entry]:
        def entries(connection: Connection, cache: Cache) -> list[Entry]:
            columns = "e.id, e.shelf, e.key, e.version, e.body, e.embedder, e.vector"
            rows = select(connection, columns, selection)
            cards = iter(cache.cards(connection, [row[0] for row in rows if row[1]]))
            namespace, kind = selection.namespace, selection.kind
            return [
                Entry(namespace, kind, key, version, body, shelf and next(cards), embedder, vector)
                for _, shelf, key, version, body, embedder, vector in rows
            ]

        return self._read(entries)

    def cards(self, selection: Selection) -> list[Card]:
        def cards(connection: Connection, cache: Cache) -> list[Card]:
            rows = select(connection, "e.id, e.shelf", selection)
            return cache.cards(connection, [id for id, shelf in rows if shelf])

        return self._read(cards)

    def count(self, selection: Selection) -> int:
        sql = (query := Query(selection)).count()
        [(count,)] = self._database.read(lambda c: c.execute(sql, query.values).fetchall())
        return int(count)

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        return self._search(selection, lambda search: search.text(terms))

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        cosines(vector, b"")  # It names the extra to install, if NumPy is missing.
        from memory_providers._sqlite.cells import sort_vectors
        from memory_providers._sqlite.vectors import VectorSearch

        def nearest(search: Search) -> VectorMatches:
            return VectorSearch(search, embedder).nearest(vector)

        def nearest_or_overdue(search: Search) -> VectorMatches | dict[int, int]:
            vectors = VectorSearch(search, embedder)
            return (self._may_sort and vectors.overdue()) or vectors.nearest(vector)

        found = self._search(selection, nearest_or_overdue)
        if isinstance(found, VectorMatches):
            return found
        self._may_sort = False  # Meanwhile other threads measure every vector.
        with suppress(FailedPrecondition, SourceUnavailable):  # And so do all, from here on.
            for shelf, embedded in found.items():
                sort_vectors(self._database, shelf, embedder, embedded)
            self._may_sort = True
        return self._search(selection, nearest)

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        return self._search(selection, lambda search: search.heaviest(now))

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        return self._search(selection, lambda search: search.around(cards, reach))

    def _search(self, selection: Selection, question: Callable[[Search], _T]) -> _T:
        return self._read(lambda connection, cache: question(Search(connection, cache, selection)))

    def _read(self, question: Callable[[Connection, Cache], _T]) -> _T:
        def with_cache(connection: Connection) -> _T:
            self._database.cache.sync(connection)
            return question(connection, self._database.cache)

        return self._database.read(with_cache)

    @contextmanager
    def _writing(self) -> Iterator["Writer"]:
        from memory_providers._sqlite.writer import Writer  # A hook needs none of it.

        with self._database.writing() as connection:
            yield (writer := Writer(connection))
            writer.finish()


def _has_wal_reset_race(version: tuple[int, ...]) -> bool:
    """See sqlite.org/wal.html#walresetbug. The mend was also carried back to two older lines."""
    return version < (3, 51, 3) and not any(
        version[:2] == mended[:2] and version >= mended for mended in ((3, 44, 6), (3, 50, 7))
    )
