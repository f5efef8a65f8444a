"""The search index of a folder. It is only a cache: whatever goes wrong with it, it is replaced."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import memory_providers
from memory_protocol.errors import FailedPrecondition, SourceUnavailable, StoreDamaged
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store import RECORD, Entry, Selection, Store
from memory_providers._files._folder import Snapshot, inode_of
from memory_providers._files._ledger import FOLDER, OWN, is_intact, swap_entries
from memory_providers._sqlite import SqliteStore

_T = TypeVar("_T")


class CacheLost(Exception):
    """The index failed and an empty one took its place. Fill it, and ask again."""


@dataclass
class Catalog:
    """The files that the index was built from, by path."""

    signatures: dict[str, int] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    unsettled: dict[str, bool] = field(default_factory=dict)
    """Files that could change again without changing their signatures."""
    ignored: dict[str, bool] = field(default_factory=dict)
    """The files and subfolders that a `.gitignore` leaves out."""
    ids: dict[str, str] = field(default_factory=dict)
    """By place."""
    claims: dict[str, str] = field(default_factory=dict)
    """By place, the ids that were asked for and not given."""
    former: dict[str, str] = field(default_factory=dict)
    """Ids that were once given out, each with its record's present one."""
    provisional: bool = False
    """A write may have changed other files' ids. They change between requests, never in one."""

    def enter(self, path: str, file: Snapshot, remarks: list[str]) -> None:
        self.forget(path)
        self.signatures[path] = file.signature
        self.digests[path] = file.digest
        if remarks:
            self.remarks[path] = remarks
        if not file.settled:
            self.unsettled[path] = True

    def forget(self, path: str) -> None:
        for table in (self.signatures, self.digests, self.remarks, self.unsettled):
            table.pop(path, None)

    def place(self, ids: Mapping[str, str], *, released: bool) -> None:
        """Take in the ids that a write gave to places; "" for one that it emptied."""
        self.provisional |= bool(self.claims and (ids or released))
        for place, id in ids.items():
            if id:
                self.ids[place] = id
                self.provisional |= place != f"{id}.md"
            else:
                self.claims.pop(place, None)
                gone = self.ids.pop(place)
                self.former = {old: new for old, new in self.former.items() if new != gone}

    def doubt(self, path: str) -> None:
        """Have a file read again before it is next relied on."""
        self.signatures[path], self.digests[path] = 0, "?"


class Stamp(NamedTuple):
    """What the index reflects."""

    catalog: str
    generation: str
    """The ledger's."""
    next_generation: str = ""
    """Set while the index is changing, and after a crash then. Only `touched` is in doubt."""
    touched: Sequence[str] = ()
    """Ids."""
    written: Mapping[str, Any] = {}
    """The paths whose lines in `MEMORY.md` are to follow, each with any lines to put back."""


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
        may_be_gone = self._store and not self.problem and os.name != "nt"  # Windows keeps it.
        if may_be_gone and self._inode != inode_of(self.path):
            self.close()  # Someone cleared the cache.
        entry = self._own("stamp")
        if entry:
            self._failures = 0
        return Stamp(*json.loads(entry.body)) if entry else None

    def catalog(self, stamp: Stamp) -> Catalog | None:
        entry = self._own("catalog")
        # A change saves its catalog just before its stamp, and either one will do to finish it.
        if entry and (entry.version == stamp.catalog or stamp.next_generation):
            return Catalog(**json.loads(entry.body))
        return None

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
        return next(iter(self.ask(lambda store: intact([store.get(OWN, FOLDER, key)]))), None)

    def _keep(self, key: str, value: object) -> str:
        entry = Entry.of(OWN, FOLDER, key, json.dumps(value, separators=(",", ":")))
        self.swap(filter(None, [self._own(key)]), [entry])
        return entry.version

    def _open(self) -> Store:
        if self.problem:
            self._store = memory_providers.InMemoryStore()
            return self._store
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._inode = inode_of(self.path)
        self._store = SqliteStore(self.path, durable=False)
        self._store.get(OWN, FOLDER, "stamp")
        self._inode = inode_of(self.path)
        return self._store

    def _replace(self, error: Exception) -> None:
        self.close()
        self._failures += 1
        if self._failures > 1 or isinstance(error, SourceUnavailable | OSError):
            self.problem = str(error)
        elif self._inode == inode_of(self.path):  # Else another process has replaced it already.
            delete_index(self.path)


def intact(entries: Iterable[Entry | None]) -> list[Entry]:
    """Those that are there, checked against their digests."""
    found = [entry for entry in entries if entry]
    if not all(map(is_intact, found)):
        raise StoreDamaged("an entry of the search index does not match its digest")
    return found


def delete_index(path: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        with suppress(OSError):
            os.unlink(f"{path}{ending}")
