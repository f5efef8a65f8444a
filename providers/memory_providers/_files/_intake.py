"""Reads new and changed files into records, and gives each its id."""

from collections.abc import Iterable
from contextlib import suppress

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import DEFAULT_NAMESPACE, MemoryRecord, Policy
from memory_protocol.store import Entry, decode_record, encode_record
from memory_providers._files import _memory_md, _names, _notes
from memory_providers._files._cache import Catalog
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode
from memory_providers._files._folder import Folder, Snapshot
from memory_providers._files._format import stated_id
from memory_providers._files._ledger import Ledger

_Opened = dict[str, tuple[Snapshot, Document]]


class Intake:
    """Enters files in `catalog`, and keeps their notes up to date. It needs the store's lock."""

    def __init__(self, folder: Folder, ledger: Ledger, catalog: Catalog) -> None:
        self._folder = folder
        self._ledger = ledger
        self._catalog = catalog
        self._skipped: set[str] = set()

    def read(self, paths: set[str], former: dict[str, str], policy: Policy) -> dict[str, Entry]:
        """The records in these files, by id. `former` has the ids of those that were known."""
        opened = {p: found for p in sorted(paths, key=_names.seniority) if (found := self._open(p))}
        ids = self._assign_ids(opened, former)
        notes = self._ledger.notes(ids.values())
        entries, new_notes = {}, {}
        for path, (file, document) in opened.items():
            id = ids[path]
            try:
                record, remarks = _notes.record_of(document, id, file, notes.get(id, {}))
            except Unreadable as error:
                self._skip(path, file, error)
                continue
            self._catalog.enter(path, file, id, self._catalog.remarks.get(path, []) + remarks)
            entries[id] = encode_record(record, DEFAULT_NAMESPACE, policy)
            if record.date_estimated or id in notes:
                new_notes[id] = _notes.note_for(record, entries[id].body)
        with _if_writable():
            self._ledger.keep_notes(new_notes)
        return entries

    def note_gone(self, ids: Iterable[str]) -> None:
        # A file that was skipped is likely in the middle of an edit, and has not gone.
        notes = self._ledger.notes(set(ids) - self._skipped)
        with _if_writable():
            self._ledger.keep_notes({id: _notes.orphaned(note) for id, note in notes.items()})

    def _open(self, path: str) -> tuple[Snapshot, Document] | None:
        file = self._folder.read(path)
        if _names.is_index(path):
            self._catalog.enter(path, file, "", _memory_md.remarks_on(file))
            return None
        try:
            if file.problem:
                raise Unreadable(file.problem)
            saved = decode(file.data)
            document = Document(saved.text)
        except Unreadable as error:
            self._skip(path, file, error)
            return None
        guess = f"is not valid UTF-8, so it is read as {saved.codec}; save it as UTF-8 to be sure"
        self._catalog.enter(path, file, "", [guess] if saved.guessed else [])
        return file, document

    def _skip(self, path: str, file: Snapshot, error: Unreadable) -> None:
        self._skipped.add(_names.stem_of(path))
        self._catalog.enter(path, file, "", [f"was skipped: {error}"])

    def _assign_ids(self, opened: _Opened, former: dict[str, str]) -> dict[str, str]:
        """A file keeps its id for as long as it stays; a newcomer takes what is free."""
        displaced = self._ledger.displaced()
        displaced = {path: id for path, id in displaced.items() if path in self._catalog.signatures}
        ids = {path: id for path, id in (displaced | former).items() if path in opened}
        newcomers = [path for path in opened if path not in ids]
        held = {entry.key: entry for entry in (self._ledger.held() if newcomers else ())}
        taken = {*self._catalog.ids.values(), *displaced.values(), *ids.values(), *held}
        claims = {path: _names.claimed_id(path, stated_id(opened[path][1])) for path in newcomers}
        for path, claim in claims.items():
            if claim in held and _is_file_of(decode_record(held[claim]), *opened[path]):
                # A crash came between writing an approved record's file and letting go of it.
                with _if_writable():
                    self._ledger.release([claim])
                del held[claim]
                ids[path] = claim
            elif claim not in taken:
                ids[path] = claim
                taken.add(claim)
        for path in [path for path in claims if path not in ids]:
            ids[path] = displaced[path] = _names.free_id(path, claims[path], taken)
            taken.add(ids[path])
        with _if_writable():
            self._ledger.keep_displaced(displaced)
        return ids


def _if_writable() -> suppress:
    """A full or read-only disk must not stop a folder from being read."""
    return suppress(SourceUnavailable, FailedPrecondition)


def _is_file_of(held: MemoryRecord, file: Snapshot, document: Document) -> bool:
    with suppress(Unreadable):
        found, _ = _notes.record_of(document, held.id, file, {})
        same_date = found.date_estimated or found.created_at == held.created_at
        return same_date and (found.scope, found.content) == (held.scope, held.content)
    return False
