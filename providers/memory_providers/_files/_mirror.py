"""Keeps the search index true to the folder and the ledger, whoever changes them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from memory_protocol.model import Policy
from memory_protocol.store import Entry, decode_record
from memory_providers._files._cache import Cache, CacheLost, Catalog, Stamp
from memory_providers._files._folder import Folder, file_of
from memory_providers._files._homes import Home
from memory_providers._files._ledger import Ledger
from memory_providers._files._locks import locked

_WORTH_SAVING = 16


class Write(NamedTuple):
    """Put `entry` (None: nothing) where the record at `expected` (None: no record) is."""

    id: str
    expected: str | None
    entry: Entry | None
    keepsake: str = ""
    """How the record was saved before, when a change is undone."""


class Mirror:
    """The index holds every record of the default namespace. One thread at a time may use this."""

    def __init__(self, folder: Folder, home: Home, policy: Callable[[], Policy]) -> None:
        self.folder = folder
        self.home = home
        self.ledger = Ledger(home.database)
        self.cache = Cache(home.cache)
        self.catalog = Catalog()
        self.policy = policy
        self.stamp: Stamp | None = None
        """Set while the index is known to be sound."""
        self._unfinished: Stamp | None = None

    def refresh(self) -> None:
        """Catch up. When nothing changed, that costs a `stat` of each file and takes no lock."""
        if (
            self._load()
            and not self.catalog.provisional
            and self.folder.scan(self.catalog.ignored.__contains__) == self.catalog.signatures
        ):
            unsettled = len(self.catalog.unsettled)
            changed = self._edited(list(self.catalog.unsettled))
            if not changed and unsettled - len(self.catalog.unsettled) < _WORTH_SAVING:
                return
        with locked(self.home.lock):
            self.reconcile()

    def verify(self, ids: set[str], names: Iterable[str]) -> None:
        """With the lock held: make sure of some records and file names, without a scan."""
        trusted = self._load()
        paths = list({file_of(place) for place, id in self.catalog.ids.items() if id in ids})
        unknown = (name for name in names if name not in self.catalog.signatures)
        if not trusted or self._edited(paths) or any(map(self.folder.exists, unknown)):
            self.reconcile()
        if not self.stamp:
            raise CacheLost

    @contextmanager
    def changing(
        self, ids: Iterable[str], *, catalog: bool, written: Mapping[str, Any] = {}
    ) -> Iterator[None]:
        """With the lock held: mark these ids as in doubt until all is done."""
        stamp, self.stamp = self.stamp or self._unfinished, None
        self.ledger.next_generation = generation = os.urandom(8).hex()
        if stamp:
            current = self.ledger.generation()
            self.cache.restamp(Stamp(stamp.catalog, current, generation, sorted(ids), written))
        else:
            self.cache.unstamp()
        yield
        # What was to be stored is stored by now, so a failing cache must not fail the call.
        with suppress(CacheLost):
            version = self.cache.save(self.catalog) if catalog or not stamp else stamp.catalog
            stamp = Stamp(version, self.ledger.generation())
            self.cache.restamp(stamp)
            self.stamp = stamp
        self.home.remember(self.catalog)

    def distrust(self) -> None:
        """Have the next refresh check every record."""
        self.stamp = None

    def reconcile(self) -> None:
        """With the lock held: read the files that changed, and what a killed writer touched."""
        # A warm start needs no parser.
        from memory_providers._files._ignoring import Ignoring
        from memory_providers._files._intake import Intake

        self._load()
        stamp, self.stamp = self.stamp or self._unfinished, None
        self._unfinished = stamp
        if not stamp:
            self.catalog = Catalog()
            self.home.drop_old_caches()
        catalog, known = self.catalog, self.catalog.signatures
        catalog.provisional |= not stamp or bool(stamp.next_generation)
        touched, written = (set(stamp.touched), stamp.written) if stamp else (set(), {})
        listing = self.folder.scan(ignoring := Ignoring(self.folder))
        catalog.ignored = ignoring.ignored
        changed = {path for path, signature in listing.items() if known.get(path) != signature}
        changed.update(self._edited([path for path in catalog.unsettled if path in listing]))
        changed.update(file_of(place) for place, id in catalog.ids.items() if id in touched)
        changed &= listing.keys()
        before = {path: catalog.ids.get(path, "") for path in written}
        intake = Intake(self.folder, self.ledger, catalog)
        touched |= intake.look(changed, known.keys() - listing.keys())
        # What could not be opened has no signature but the one in the listing.
        known.update({path: listing[path] for path in changed if not catalog.digests[path]})
        with self.changing(touched, catalog=True, written=written):
            old = self.cache.records(touched if stamp else None)
            entries = intake.take(old, self.policy())
            entries = {e.key: e for e in self.ledger.held(touched if stamp else None)} | entries
            if written:
                self._finish_indexes(written, before, old, entries)
            texts = {_text(entry): entry for entry in old.values() if entry.vector}
            self.cache.swap(old.values(), [_with_vector(e, texts) for e in entries.values()])

    def _finish_indexes(
        self,
        written: Mapping[str, Any],
        before: Mapping[str, str],
        old: Mapping[str, Entry],
        new: Mapping[str, Entry],
    ) -> None:
        """A writer was killed, perhaps between writing files and listing them in `MEMORY.md`."""
        from memory_providers._files._memory_md import Change, follow

        changes = {}
        for path, lines in written.items():
            entries = old.get(before[path]), new.get(self.catalog.ids.get(path, ""))
            if entries[0] != entries[1]:
                was, now = (entry and decode_record(entry) for entry in entries)
                changes[path] = Change(was, now, lines)
        follow(self.folder, self.catalog, changes)

    def _load(self) -> bool:
        """Adopt the index's catalog. Return whether the index can be trusted."""
        stamp, mine = self.cache.stamp(), self.stamp
        self.stamp = self._unfinished = None
        generations = (stamp.generation, stamp.next_generation or None) if stamp else ()
        if not stamp or self.ledger.generation() not in generations:
            return False
        if not mine or mine.catalog != stamp.catalog:
            if not (catalog := self.cache.catalog(stamp)):
                return False
            self.catalog = catalog
        if stamp.next_generation:
            self._unfinished = stamp
            return False
        self.stamp = stamp
        return True

    def _edited(self, paths: list[str]) -> list[str]:
        """Those whose bytes are not the ones indexed, whatever their signatures say."""
        edited = []
        for path in paths:
            file = self.folder.read(path)
            if file.digest != self.catalog.digests[path]:
                self.catalog.unsettled[path] = True
                edited.append(path)
            elif file.settled:
                self.catalog.unsettled.pop(path, None)
        return edited


def _with_vector(entry: Entry, by_text: Mapping[tuple[str, ...], Entry]) -> Entry:
    """`entry` with the vector that its text had."""
    old = by_text.get(_text(entry)) if by_text else None
    return entry._replace(embedder=old.embedder, vector=old.vector) if old else entry


def _text(entry: Entry) -> tuple[str, ...]:
    record = decode_record(entry)
    return record.content, record.title, record.summary
