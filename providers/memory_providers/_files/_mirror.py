"""Keeps the search index true to the folder and the ledger, whoever changes them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import DEFAULT_NAMESPACE, MemoryRecord, Policy
from memory_protocol.store import Entry, decode_record, encode_record
from memory_providers._files import _memory_md, _names, _notes
from memory_providers._files._cache import Cache, CacheLost, Catalog, Stamp
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode
from memory_providers._files._folder import Folder, Snapshot
from memory_providers._files._format import stated_id
from memory_providers._files._homes import Home
from memory_providers._files._ledger import Ledger
from memory_providers._files._locks import locked

_WORTH_SAVING = 16


class Mirror:
    """The index holds every record of the default namespace. One thread at a time may use this."""

    def __init__(self, folder: Folder, home: Home, policy: Callable[[], Policy]) -> None:
        self.folder = folder
        self.home = home
        self.ledger = Ledger(home.database)
        self.cache = Cache(home.cache)
        self.catalog = Catalog()
        self.policy = policy
        self._stamp: Stamp | None = None

    def refresh(self) -> None:
        """Catch up. When nothing changed, that costs a `stat` of each file and takes no lock."""
        if self._load() and self.folder.scan() == self.catalog.signatures:
            unsettled = len(self.catalog.unsettled)
            changed = self._edited(list(self.catalog.unsettled))
            if not changed and unsettled - len(self.catalog.unsettled) < _WORTH_SAVING:
                return
        with locked(self.home.lock):
            self.reconcile()

    def verify(self, ids: Iterable[str]) -> None:
        """With the lock held: make sure of these records, without looking at every file."""
        if not self._load():
            return self.reconcile()
        wanted = set(ids)
        paths = [path for path, id in self.catalog.ids.items() if id in wanted]
        names = (name for id in wanted for name in _names.possible_names(id))
        unknown = (name for name in names if name not in self.catalog.signatures)
        if self._edited(paths) or any(map(self.folder.exists, unknown)):
            self.reconcile()
        return None

    @contextmanager
    def changing(self, *, catalog: bool) -> Iterator[None]:
        """With the lock held: leave the index unstamped, and so mistrusted, until all is done."""
        stamp = self._stamp
        self._stamp = None
        self.cache.unstamp()
        yield
        # What was to be stored is stored by now, so a failing cache must not fail the call.
        with suppress(CacheLost):
            version = self.cache.save(self.catalog) if catalog or not stamp else stamp.catalog
            stamp = Stamp(version, self.ledger.generation())
            self.cache.restamp(stamp)
            self._stamp = stamp
        self.home.remember(self.catalog.ids)

    def distrust(self) -> None:
        """Have the next refresh check every record."""
        self._stamp = None

    @property
    def is_current(self) -> bool:
        return self._stamp is not None

    def reconcile(self) -> None:
        """With the lock held: read the files that changed, or all if the index is in doubt."""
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
            entries = self._read(sorted(changed, key=_names.seniority), former)
            # What could not be opened has no signature but the one in the listing.
            self.catalog.signatures.update(
                {path: listing[path] for path in changed if not self.catalog.digests[path]}
            )
            if not trusted:
                entries |= {entry.key: entry for entry in self.ledger.held()} | entries
            old = self.cache.records({*entries, *former.values()} if trusted else None)
            self._orphan(old.keys() - entries.keys())
            self.cache.swap(
                old.values(), [_with_vector(e, old.get(e.key)) for e in entries.values()]
            )

    def _load(self) -> bool:
        """Adopt the index's catalog. Return whether the index can be trusted."""
        stamp, mine = self.cache.stamp(), self._stamp
        self._stamp = None
        if not stamp or stamp.generation != self.ledger.generation():
            return False
        if not mine or mine.catalog != stamp.catalog:
            if not (catalog := self.cache.catalog(stamp)):
                return False
            self.catalog = catalog
        self._stamp = stamp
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

    def _read(self, paths: list[str], former: dict[str, str]) -> dict[str, Entry]:
        """Enter these files in the catalog, and return their records."""
        opened = {path: found for path in paths if (found := self._open(path))}
        ids = self._assign_ids(opened, former)
        notes = self.ledger.notes(ids.values())
        policy = self.policy()
        entries, new_notes = {}, {}
        for path, (file, document) in opened.items():
            id = ids[path]
            try:
                record, remarks = _notes.record_of(document, id, file, notes.get(id, {}))
            except Unreadable as error:
                self._skip(path, file, error)
                continue
            self.catalog.enter(path, file, id, self.catalog.remarks.get(path, []) + remarks)
            entries[id] = encode_record(record, DEFAULT_NAMESPACE, policy)
            if record.date_estimated or id in notes:
                new_notes[id] = _notes.note_for(record, entries[id].body)
        with _if_writable():
            self.ledger.keep_notes(new_notes)
        return entries

    def _open(self, path: str) -> tuple[Snapshot, Document] | None:
        file = self.folder.read(path)
        if _names.is_index(path):
            self.catalog.enter(path, file, "", _memory_md.remarks_on(file))
            return None
        try:
            if file.problem:
                raise Unreadable(file.problem)
            text, encoding = decode(file.data)
            document = Document(text)
        except Unreadable as error:
            self._skip(path, file, error)
            return None
        guess = (
            f"is not valid UTF-8, so it is read as {encoding.codec}; save it as UTF-8 to be sure"
        )
        self.catalog.enter(path, file, "", [guess] if encoding.guessed else [])
        return file, document

    def _skip(self, path: str, file: Snapshot, error: Unreadable) -> None:
        self.catalog.enter(path, file, "", [f"was skipped: {error}"])

    def _assign_ids(
        self, opened: dict[str, tuple[Snapshot, Document]], former: dict[str, str]
    ) -> dict[str, str]:
        """A file keeps its id for as long as it stays; a newcomer takes what is free."""
        displaced = self.ledger.displaced()
        displaced = {path: id for path, id in displaced.items() if path in self.catalog.signatures}
        ids = {path: id for path, id in (displaced | former).items() if path in opened}
        newcomers = [path for path in opened if path not in ids]
        held = {entry.key: entry for entry in (self.ledger.held() if newcomers else ())}
        taken = {*self.catalog.ids.values(), *displaced.values(), *ids.values(), *held}
        claims = {path: _names.claimed_id(path, stated_id(opened[path][1])) for path in newcomers}
        for path, claim in claims.items():
            if claim in held and _is_file_of(decode_record(held[claim]), *opened[path]):
                # A crash came between writing an approved record's file and letting go of it.
                with _if_writable():
                    self.ledger.release([claim])
                del held[claim]
                ids[path] = claim
            elif claim not in taken:
                ids[path] = claim
                taken.add(claim)
        for path in [path for path in claims if path not in ids]:
            ids[path] = displaced[path] = _names.free_id(path, claims[path], taken)
            taken.add(ids[path])
        with _if_writable():
            self.ledger.keep_displaced(displaced)
        return ids

    def _orphan(self, ids: Iterable[str]) -> None:
        notes = self.ledger.notes(ids)
        with _if_writable():
            self.ledger.keep_notes({id: _notes.orphaned(note) for id, note in notes.items()})


def _if_writable() -> suppress:
    """A full or read-only disk must not stop a folder from being read."""
    return suppress(SourceUnavailable, FailedPrecondition)


def _is_file_of(held: MemoryRecord, file: Snapshot, document: Document) -> bool:
    with suppress(Unreadable):
        found, _ = _notes.record_of(document, held.id, file, {})
        same_date = found.date_estimated or found.created_at == held.created_at
        return same_date and (found.scope, found.content) == (held.scope, held.content)
    return False


def _with_vector(entry: Entry, old: Entry | None) -> Entry:
    """`entry` with the vector that it had, if the text is the same."""
    if not old or not old.vector:
        return entry
    was, now = decode_record(old), decode_record(entry)
    same = (was.content, was.title, was.summary) == (now.content, now.title, now.summary)
    return entry._replace(embedder=old.embedder, vector=old.vector) if same else entry
