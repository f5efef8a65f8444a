"""Writes records to where they belong: a file and its note, or the ledger."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memory_protocol.errors import Conflict, FailedPrecondition
from memory_protocol.model import MemoryRecord, MemoryScope, Policy, RecordStatus
from memory_protocol.rules._derive import amended
from memory_protocol.store import Entry, decode_record
from memory_providers._files import _editing, _format, _memory_md, _names, _notes, _properties
from memory_providers._files._cache import CacheLost
from memory_providers._files._clones import Clones
from memory_providers._files._encoding import Unreadable
from memory_providers._files._folder import Snapshot, digest_of, file_of
from memory_providers._files._keepsakes import Keepsake
from memory_providers._files._ledger import Note
from memory_providers._files._locks import locked
from memory_providers._files._memory_md import Change
from memory_providers._files._mirror import Mirror, Write
from memory_providers._files._placing import PATH_LIKE, Placing
from memory_providers._files._sources import Source, sources_in


def distinct_runs(writes: Iterable[Write]) -> Iterator[list[Write]]:
    """The writes in order, cut wherever an id repeats."""
    run: dict[str, Write] = {}
    for write in writes:
        if write.id in run:
            yield list(run.values())
            run = {}
        run[write.id] = write
    if run:
        yield list(run.values())


def _belongs_in_file(entry: Entry) -> bool:
    record = decode_record(entry)
    return record.status == RecordStatus.CANONICAL and record.scope != MemoryScope.SESSION


class _File(NamedTuple):
    """What is to be written at a path."""

    data: bytes | None
    change: Change | None = None
    """None when only sections of it change."""
    mode: int = 0o666


class Batch:
    """Writes to distinct ids. Each takes effect whole or not at all.

    Notes go first and files second, and the ledger lets go of a record only once it has a file.
    """

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._folder = mirror.folder
        self._places: dict[str, str] = {}
        self._stored_notes: dict[str, Note] = {}
        self._notes: dict[str, Note] = {}
        self._final_notes: dict[str, Note] = {}
        self._files: dict[str, _File] = {}
        self._ids: dict[str, str] = {}
        """By place, the id that comes, or "" for one that goes."""
        self._deleted: set[str] = set()
        self._to_hold: list[Entry] = []
        self._to_release: list[str] = []
        self.warnings: list[str] = []

    def apply(self, writes: Sequence[Write]) -> list[bool]:
        """Make each write whose record is as it expects, and return which those were."""
        root = self._folder.root
        if not os.path.isdir(root) and any(w.entry and _belongs_in_file(w.entry) for w in writes):
            self._folder.make()
        with locked(self._mirror.home.lock, root):
            return self._apply(writes)

    def _apply(self, writes: Sequence[Write]) -> list[bool]:
        mirror, ids = self._mirror, [write.id for write in writes]
        new_ids = (write.id for write in writes if write.entry)
        mirror.verify(set(ids), (name for id in new_ids for name in _names.possible_names(id)))
        old = mirror.cache.records(ids)
        self._places = {id: place for place, id in mirror.catalog.ids.items()}
        self._stored_notes = mirror.ledger.notes(ids)
        allowed = [self._is_allowed(write, old.get(write.id)) for write in writes]
        writes = [write for write, is_allowed in zip(writes, allowed, strict=True) if is_allowed]
        new = [self._plan(write, old.get(write.id)) for write in writes]
        written = {path: file.change.lines for path, file in self._files.items() if file.change}
        if writes:
            catalog = bool(self._files or self._to_release)
            with suppress(_Stored), mirror.changing(ids, catalog=catalog, written=written):
                self._carry_out()
                try:
                    mirror.cache.swap([old[w.id] for w in writes if w.id in old], filter(None, new))
                except CacheLost:
                    raise _Stored from None
        return allowed

    def _is_allowed(self, write: Write, old: Entry | None) -> bool:
        if old:
            return write.expected == old.version
        return write.expected is None and write.id not in self._mirror.catalog.former

    def _plan(self, write: Write, old: Entry | None) -> Entry | None:
        """Decide what to write, and return the entry as it will read back."""
        id, new, place = write.id, write.entry, self._places.get(write.id)
        kept = Keepsake.loads(write.keepsake) if write.keepsake else None
        if place and old and new and (old.version, old.card) == (new.version, new.card):
            return new  # Only its vector is new.
        if new and _belongs_in_file(new):
            if place and old:
                return self._plan_edit(place, decode_record(old), new, kept)
            self._to_release += [id] if old else []
            return self._plan_new(new, kept)
        if new:
            self._to_hold.append(new)
        elif not place:
            self._to_release.append(id)
        if place and old:
            if "//" in place:
                self._plan_section(place, decode_record(old), None, None)
            else:
                self._files[place] = _File(None, Change(decode_record(old), None))
            self._ids[place] = ""
            self._final_notes[id] = _notes.without_proposals(self._stored_notes.get(id, {}))
            if self._final_notes[id] or place != f"{id}.md":
                self._deleted.add(id)
        return new

    def _plan_new(self, entry: Entry, kept: Keepsake | None) -> Entry:
        record = self._placing.without_local_owner(decode_record(entry), "")
        if kept and "//" in kept.place and file_of(kept.place) in self._mirror.catalog.signatures:
            data = self._plan_section(place := kept.place, None, record, kept)
        elif (
            kept
            and self._placing.is_free(kept.place)
            and (restored := _editing.restored_file(self._folder, kept, record))
        ):
            place, data = kept.place, restored
            self._files[place] = _File(data, Change(None, record, kept.lines), kept.mode)
        else:
            place = self._placing.free_name(record.id)
            is_named = _names.stem_of(place) == record.id
            data = _format.new_document(record, state_id=not is_named).text.encode()
            self._files[place] = _File(data, Change(None, record))
        self._ids[place] = record.id
        source = self._source(place, data)
        if record.date_estimated and not source.record.date_estimated:  # Its name has a date.
            day = source.record.created_at
            record = amended(record, created_at=day, date_estimated=False)
        entry = self._as_read(entry, record, source)
        note = _notes.orphaned(self._stored_notes.get(record.id, {}))
        self._notes[record.id] = _notes.noting(note, source, entry)
        return entry

    def _plan_edit(
        self, place: str, old: MemoryRecord, entry: Entry, kept: Keepsake | None
    ) -> Entry:
        record = self._placing.without_local_owner(decode_record(entry), old.owner)
        was = self._source(place, before := self._bytes_at(file_of(place)))
        if was.is_section:
            data = self._plan_section(place, old, record, kept)
        else:
            kept = kept and kept._replace(place=place)
            # The kept bytes will do unless more has changed in the file than the record shows.
            if kept and _editing.restored_file(self._folder, kept, record, old) != before:
                kept = None
            restored = kept and _editing.restored_file(self._folder, kept, record)
            if (data := restored or _editing.edited_file(was, old, record)) != before:
                self._files[place] = _File(data, Change(old, record, kept and kept.lines))
        source = was if data == before else self._source(place, data)
        entry, stored = self._as_read(entry, record, source), self._stored_notes.get(old.id, {})
        self._notes[old.id] = note = _notes.noting(stored, source, entry, was)
        if data != before:
            self._notes[old.id] = _notes.bridging(stored, was.file, note)
            self._final_notes[old.id] = note
        return entry

    def _plan_section(
        self, place: str, old: MemoryRecord | None, new: MemoryRecord | None, kept: Keepsake | None
    ) -> bytes:
        before = self._bytes_at(path := file_of(place))
        if (data := _editing.edited_section(place, before, old, new, kept)) != before:
            self._files[path] = _File(data)
        return data

    def _bytes_at(self, path: str) -> bytes:
        if planned := self._files.get(path):
            return planned.data or b""
        file = self._folder.read(path)
        if file.digest != self._mirror.catalog.digests[path]:
            raise Conflict(f"{self._folder.root / path} is being edited; try again")
        return file.data

    def _source(self, place: str, data: bytes) -> Source:
        try:
            sources, _ = sources_in(self._folder, file_of(place), Snapshot(data, digest_of(data)))
            return next(source for source in sources if source.place == place)
        except (Unreadable, StopIteration):
            raise FailedPrecondition(f"{place} cannot be edited safely; do it by hand") from None

    def _as_read(self, entry: Entry, record: MemoryRecord, source: Source) -> Entry:
        read = _properties.entry_of(record, source, self._policy, self._shared_names)
        return read._replace(embedder=entry.embedder, vector=entry.vector)

    @cached_property
    def _placing(self) -> Placing:
        return Placing(self._folder, self._mirror.catalog)

    @cached_property
    def _policy(self) -> Policy:
        return self._mirror.policy()

    @cached_property
    def _shared_names(self) -> set[str]:
        return _properties.shared_names(self._mirror.catalog)

    def _carry_out(self) -> None:
        ledger, catalog = self._mirror.ledger, self._mirror.catalog
        ledger.keep_notes(self._notes)
        ledger.hold(self._to_hold)
        if self._deleted:
            ledger.keep_deleted(ledger.deleted() | self._deleted)
        done = {}
        try:
            for path, file in self._files.items():
                self._write_file(path, file)
                done[path] = file.change
        finally:
            changes = {path: change for path, change in done.items() if change}
            self.warnings += _memory_md.follow(self._folder, catalog, changes)
            self._folder.flush(list(done))
        written = (change.new for change in changes.values() if change.new)
        if owners := {record.owner for record in written if PATH_LIKE.match(record.owner)}:
            Clones(self._folder.root).publish(ledger.clones_of(owners))
        ledger.release(self._to_release)
        ledger.keep_notes(self._final_notes)
        catalog.place(self._ids, released=bool(self._to_release))

    def _write_file(self, path: str, planned: _File) -> None:
        catalog, (data, change, mode) = self._mirror.catalog, planned
        if data is None:
            self._folder.delete(path)
            catalog.forget(path)
        elif not change or change.old:
            file, remarks = self._folder.overwrite(path, data), catalog.remarks.get(path, [])
            # A file that drew remarks is read afresh, to see whether they still hold.
            catalog.enter(path, file._replace(signature=0) if remarks else file, remarks)
            if not change:  # Other sections may have other slugs now.
                catalog.doubt(path)
        elif created := self._folder.create(path, data, mode):
            is_restored = change.lines is not None  # Then it is read afresh too.
            catalog.enter(path, created._replace(signature=0) if is_restored else created, [])
        else:
            raise Conflict(f"another program just created {self._folder.root / path}; try again")


class _Stored(Exception):
    """The writes took effect, but the cache failed and must stay in doubt."""
