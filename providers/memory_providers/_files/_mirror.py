"""Keeps the search index true to the folder and the ledger, whoever changes them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from memory_protocol.model import Policy
from memory_protocol.store import Entry, decode_record
from memory_providers._files._cache import Cache, CacheLost, Catalog, Stamp
from memory_providers._files._folder import Folder
from memory_providers._files._homes import Home
from memory_providers._files._ledger import Ledger
from memory_providers._files._locks import locked

_WORTH_SAVING = 16


class Write(NamedTuple):
    """Put `entry` (None: nothing) where the record at `expected` (None: no record) is."""

    id: str
    expected: str | None
    entry: Entry | None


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

    def refresh(self) -> None:
        """Catch up. When nothing changed, that costs a `stat` of each file and takes no lock."""
        if self._load() and self.folder.scan() == self.catalog.signatures:
            unsettled = len(self.catalog.unsettled)
            changed = self._edited(list(self.catalog.unsettled))
            if not changed and unsettled - len(self.catalog.unsettled) < _WORTH_SAVING:
                return
        with locked(self.home.lock):
            self.reconcile()

    def verify(self, ids: set[str], names: Iterable[str]) -> None:
        """With the lock held: make sure of some records and file names, without a scan."""
        trusted = self._load()
        paths = [path for path, id in self.catalog.ids.items() if id in ids]
        unknown = (name for name in names if name not in self.catalog.signatures)
        if not trusted or self._edited(paths) or any(map(self.folder.exists, unknown)):
            self.reconcile()
        if not self.stamp:
            raise CacheLost

    @contextmanager
    def changing(self, *, catalog: bool) -> Iterator[None]:
        """With the lock held: leave the index unstamped, and so mistrusted, until all is done."""
        stamp = self.stamp
        self.stamp = None
        self.cache.unstamp()
        yield
        # What was to be stored is stored by now, so a failing cache must not fail the call.
        with suppress(CacheLost):
            version = self.cache.save(self.catalog) if catalog or not stamp else stamp.catalog
            stamp = Stamp(version, self.ledger.generation())
            self.cache.restamp(stamp)
            self.stamp = stamp
        self.home.remember(self.catalog.ids)

    def distrust(self) -> None:
        """Have the next refresh check every record."""
        self.stamp = None

    def reconcile(self) -> None:
        """With the lock held: read the files that changed, or all if the index is in doubt."""
        from memory_providers._files._intake import Intake  # A warm start needs no parser.

        trusted = self._load()
        if not trusted:
            self.catalog = Catalog()
        known = self.catalog.signatures
        listing = self.folder.scan()
        changed = {path for path, signature in listing.items() if known.get(path) != signature}
        changed.update(self._edited([path for path in self.catalog.unsettled if path in listing]))
        with self.changing(catalog=True):
            stale = changed | (known.keys() - listing.keys())
            former = {path: self.catalog.ids[path] for path in stale if path in self.catalog.ids}
            for path in stale:
                self.catalog.forget(path)
            intake = Intake(self.folder, self.ledger, self.catalog)
            entries = intake.read(changed, former, self.policy())
            # What could not be opened has no signature but the one in the listing.
            self.catalog.signatures.update(
                {path: listing[path] for path in changed if not self.catalog.digests[path]}
            )
            if not trusted:
                entries = {entry.key: entry for entry in self.ledger.held()} | entries
            old = self.cache.records({*entries, *former.values()} if trusted else None)
            intake.note_gone(old.keys() - entries.keys())
            self.cache.swap(
                old.values(), [_with_vector(e, old.get(e.key)) for e in entries.values()]
            )

    def _load(self) -> bool:
        """Adopt the index's catalog. Return whether the index can be trusted."""
        stamp, mine = self.cache.stamp(), self.stamp
        self.stamp = None
        if not stamp or stamp.generation != self.ledger.generation():
            return False
        if not mine or mine.catalog != stamp.catalog:
            if not (catalog := self.cache.catalog(stamp)):
                return False
            self.catalog = catalog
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


def _with_vector(entry: Entry, old: Entry | None) -> Entry:
    """`entry` with the vector that it had, if the text is the same."""
    if not old or not old.vector:
        return entry
    was, now = decode_record(old), decode_record(entry)
    same = (was.content, was.title, was.summary) == (now.content, now.title, now.summary)
    return entry._replace(embedder=old.embedder, vector=old.vector) if same else entry
