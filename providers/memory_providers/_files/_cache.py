"""The search index of a folder. It is only a cache: whatever goes wrong with it, it is replaced."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import memory_providers
from memory_protocol.errors import FailedPrecondition, SourceUnavailable, StoreDamaged
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store import RECORD, Entry, Selection, Store
from memory_providers._files._folder import Snapshot
from memory_providers._files._ledger import swap_entries
from memory_providers._sqlite import SqliteStore

_T = TypeVar("_T")
_OWN = ""
_FOLDER = "folder"


class CacheLost(Exception):
    """The index failed and an empty one took its place. Fill it, and ask again."""


@dataclass
class Catalog:
    """The files that the index was built from, by path."""

    signatures: dict[str, int] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    ids: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    unsettled: dict[str, bool] = field(default_factory=dict)
    """Files that could change again without changing their signatures."""

    def enter(self, path: str, file: Snapshot, id: str, remarks: list[str]) -> None:
        self.forget(path)
        self.signatures[path] = file.signature
        self.digests[path] = file.digest
        if id:
            self.ids[path] = id
        if remarks:
            self.remarks[path] = remarks
        if not file.settled:
            self.unsettled[path] = True

    def forget(self, path: str) -> None:
        for table in vars(self).values():
            table.pop(path, None)


class Stamp(NamedTuple):
    """What the index reflects. There is none while it is changing, or after a crash then."""

    catalog: str
    generation: str


class Cache:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        """Why the index is in memory, if it is."""
        self._store: Store | None = None
        self._inode = 0
        self._failures = 0

    def ask(self, question: Callable[[Store], _T]) -> _T:
        try:
            return question(self._store or self._open())
        except (StoreDamaged, FailedPrecondition, SourceUnavailable, OSError) as error:
            if self.problem:
                raise
            self._replace(error)
            raise CacheLost from error

    def close(self) -> None:
        store, self._store = self._store, None
        if store:
            with suppress(StoreDamaged, FailedPrecondition, SourceUnavailable):
                store.close()

    def stamp(self) -> Stamp | None:
        if self._store and not self.problem and self._inode != _inode_of(self.path):
            self.close()  # Someone cleared the cache.
        entry = self._own("stamp")
        if entry:
            self._failures = 0
        return Stamp(*json.loads(entry.body)) if entry else None

    def catalog(self, stamp: Stamp) -> Catalog | None:
        entry = self._own("catalog")
        return (
            Catalog(**json.loads(entry.body)) if entry and entry.version == stamp.catalog else None
        )

    def unstamp(self) -> None:
        if entry := self._own("stamp"):
            self.ask(lambda store: store.remove(entry))

    def save(self, catalog: Catalog) -> str:
        """Store the catalog, and return its version."""
        return self._keep("catalog", vars(catalog))

    def restamp(self, stamp: Stamp) -> None:
        self._keep("stamp", stamp)

    def records(self, ids: Iterable[str] | None) -> dict[str, Entry]:
        """The entries with these ids, or all of them."""

        def fetch(store: Store) -> list[Entry]:
            if ids is None:
                return intact(store.scan(Selection(DEFAULT_NAMESPACE)))
            return intact(store.get(DEFAULT_NAMESPACE, RECORD, id) for id in ids)

        return {entry.key: entry for entry in self.ask(fetch)}

    def swap(self, old: Iterable[Entry], new: Iterable[Entry]) -> None:
        self.ask(lambda store: swap_entries(store, old, new))

    def _own(self, key: str) -> Entry | None:
        return next(iter(self.ask(lambda store: intact([store.get(_OWN, _FOLDER, key)]))), None)

    def _keep(self, key: str, value: object) -> str:
        entry = Entry.of(_OWN, _FOLDER, key, json.dumps(value, separators=(",", ":")))
        self.swap(filter(None, [self._own(key)]), [entry])
        return entry.version

    def _open(self) -> Store:
        if self.problem:
            self._store = memory_providers.InMemoryStore()
            return self._store
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._inode = _inode_of(self.path)
        self._store = SqliteStore(self.path, durable=False)
        self._store.get(_OWN, _FOLDER, "stamp")
        self._inode = _inode_of(self.path)
        return self._store

    def _replace(self, error: Exception) -> None:
        self.close()
        self._failures += 1
        if self._failures > 1 or isinstance(error, SourceUnavailable | OSError):
            self.problem = str(error)
        elif self._inode == _inode_of(self.path):  # Else another process has replaced it already.
            for ending in ("-wal", "-shm", ""):
                with suppress(OSError):
                    os.unlink(f"{self.path}{ending}")


def intact(entries: Iterable[Entry | None]) -> list[Entry]:
    """The entries, checked against their digests: SQLite notices only a broken structure."""
    found = [entry for entry in entries if entry]
    if any(entry.version != Entry.of("", "", "", entry.body).version for entry in found):
        raise StoreDamaged("an entry of the search index does not match its digest")
    return found


def _inode_of(path: Path) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
