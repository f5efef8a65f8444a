"""Writes records to where they belong: a file and its note, or the ledger."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from memory_protocol import rules
from memory_protocol.errors import (
    Conflict,
    FailedPrecondition,
    InvalidArgument,
    MemoryProtocolError,
)
from memory_protocol.model import DEFAULT_NAMESPACE, MemoryRecord, MemoryScope, RecordStatus
from memory_protocol.store import Entry, decode_record, default_store, encode_record
from memory_providers._files import _format, _memory_md, _names, _notes
from memory_providers._files._cache import CacheLost
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode, encode
from memory_providers._files._ledger import Note
from memory_providers._files._locks import locked
from memory_providers._files._mirror import Mirror, Write

_PATH_LIKE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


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


class Batch:
    """Writes to distinct ids. Each takes effect whole or not at all.

    Notes go first and files second, and the ledger lets go of a record only once it has a file.
    """

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._folder = mirror.folder
        self._paths: dict[str, str] = {}
        self._folded_names: set[str] = set()
        self._notes: dict[str, Note] = {}
        self._files: dict[str, tuple[str, bytes | None, _memory_md.Change]] = {}
        self._to_hold: list[Entry] = []
        self._to_release: list[str] = []
        self._to_forget: list[str] = []
        self.warnings: list[str] = []

    def apply(self, writes: Sequence[Write]) -> list[bool]:
        """Make each write whose record is as it expects, and return which those were."""
        root = self._folder.root
        if not os.path.isdir(root) and any(w.entry and _belongs_in_file(w.entry) for w in writes):
            self._folder.make()
        with locked(self._mirror.home.lock, root):
            return self._apply(writes)

    def _apply(self, writes: Sequence[Write]) -> list[bool]:
        mirror = self._mirror
        new_ids = (write.id for write in writes if write.entry)
        names = (name for id in new_ids for name in _names.possible_names(id))
        mirror.verify({write.id for write in writes}, names)
        old = mirror.cache.records([write.id for write in writes])
        self._paths = {id: path for path, id in mirror.catalog.ids.items()}
        allowed = [w.expected == (old[w.id].version if w.id in old else None) for w in writes]
        writes = [write for write, is_allowed in zip(writes, allowed, strict=True) if is_allowed]
        new = [self._plan(write.id, old.get(write.id), write.entry) for write in writes]
        if writes:
            with suppress(_Stored), mirror.changing(catalog=bool(self._files)):
                self._carry_out()
                try:
                    mirror.cache.swap([old[w.id] for w in writes if w.id in old], filter(None, new))
                except CacheLost:
                    raise _Stored from None
        return allowed

    def _plan(self, id: str, old: Entry | None, new: Entry | None) -> Entry | None:
        """Decide what to write, and return the entry as it will read back."""
        path = self._paths.get(id)
        if path and old and new and old.version == new.version:
            return new  # Only its vector or its card is new.
        if new and _belongs_in_file(new):
            if path and old:
                return self._plan_edit(path, decode_record(old), new)
            self._to_release += [id] if old else []
            return self._plan_new_file(new)
        if new:
            self._to_hold.append(new)
        elif not path:
            self._to_release.append(id)
        if path and old:
            self._files[path] = id, None, _memory_md.Change(decode_record(old), None)
            self._to_forget.append(id)
        return new

    def _plan_new_file(self, entry: Entry) -> Entry:
        record, entry = self._without_local_owner(entry, "")
        path = self._free_name(record.id)
        document = _format.new_document(record, state_id=_names.stem_of(path) != record.id)
        self._notes[record.id] = _notes.note_for(record, entry.body)
        self._files[path] = record.id, document.text.encode(), _memory_md.Change(None, record)
        return entry

    def _plan_edit(self, path: str, old: MemoryRecord, entry: Entry) -> Entry:
        record, entry = self._without_local_owner(entry, old.owner)
        note = _notes.note_for(record, entry.body)
        if _format.differs_in_file(old, record):
            file = self._folder.read(path)
            if file.digest != self._mirror.catalog.digests[path]:
                raise Conflict(f"{self._folder.root / path} is being edited; try again")
            saved = decode(file.data)
            document = Document(saved.text)
            _format.edit_document(document, old, record)
            data = encode(document.text, saved)
            if data != file.data:
                stored = self._mirror.ledger.notes([old.id]).get(old.id, {})
                note = _notes.bridging(stored, file, note)
                self._files[path] = old.id, data, _memory_md.Change(old, record)
        self._notes[old.id] = note
        return entry

    def _without_local_owner(self, entry: Entry, kept: str) -> tuple[MemoryRecord, Entry]:
        """A path names a project on one machine only, so a repository's files carry none."""
        record = decode_record(entry)
        if record.owner == kept or not (_PATH_LIKE.match(record.owner) and self._is_shared):
            return record, entry
        record = rules.amended(record, owner="")
        shared = encode_record(record, DEFAULT_NAMESPACE, self._mirror.policy())
        return record, shared._replace(embedder=entry.embedder, vector=entry.vector)

    @cached_property
    def _is_shared(self) -> bool:
        root = self._folder.root
        # Every project uses the default store, so it needs their keys even in a repository.
        if str(root) == os.path.realpath(default_store()):
            return False
        return any(os.path.exists(folder / ".git") for folder in (root, *root.parents))

    def _free_name(self, id: str) -> str:
        if not rules.is_valid_id(id):
            raise InvalidArgument(f"{id!r:.220} cannot be the id of a record")
        if not self._folded_names:
            self._folded_names = set(map(_names.folded, self._mirror.catalog.signatures))
        for name in _names.possible_names(id):
            if _names.folded(name) not in self._folded_names and not self._folder.exists(name):
                self._folded_names.add(_names.folded(name))
                return name
        raise FailedPrecondition(f"{self._folder.root / name} is in the way; mend it or move it")

    def _carry_out(self) -> None:
        ledger = self._mirror.ledger
        ledger.keep_notes(self._notes)
        ledger.hold(self._to_hold)
        done = {}
        try:
            for path, (id, data, change) in self._files.items():
                self._write_file(path, id, data, is_new=change.old is None)
                done[path] = change
        finally:
            self._revise_indexes(done)
            self._folder.flush(list(done))
        ledger.release(self._to_release)
        if self._to_forget:
            ledger.keep_notes({id: {} for id in self._to_forget})
            ledger.keep_displaced({p: id for p, id in ledger.displaced().items() if p not in done})

    def _write_file(self, path: str, id: str, data: bytes | None, is_new: bool) -> None:
        catalog = self._mirror.catalog
        if data is None:
            self._folder.delete(path)
            catalog.forget(path)
        elif not is_new:
            file = self._folder.overwrite(path, data)
            # A file that drew remarks is read afresh, to see whether they still hold.
            remarks = catalog.remarks.get(path, [])
            catalog.enter(path, file._replace(signature=0) if remarks else file, id, remarks)
        elif created := self._folder.create(path, data):
            catalog.enter(path, created, id, [])
        else:
            raise Conflict(f"another program just created {self._folder.root / path}; try again")

    def _revise_indexes(self, changes: dict[str, _memory_md.Change]) -> None:
        """Each change concerns the index at the top, and one in any subfolder on its way."""
        catalog = self._mirror.catalog
        by_index: dict[str, dict[str, _memory_md.Change]] = defaultdict(dict)
        for path, change in changes.items():
            for at in (0, *(slash.end() for slash in re.finditer("/", path))):
                by_index[path[:at] + _memory_md.NAME][path[at:]] = change
        for index, its_changes in by_index.items():
            if index not in catalog.signatures:
                index = next((p for p in catalog.signatures if p.lower() == index.lower()), index)
            try:
                if file := _memory_md.revise(self._folder, index, its_changes):
                    catalog.enter(index, file, "", _memory_md.remarks_on(file))
            except (Unreadable, MemoryProtocolError) as error:
                # The records are stored, and nothing of ours depends on the index.
                self.warnings.append(f"{self._folder.root / index} was not updated: {error}")


class _Stored(Exception):
    """The writes took effect, but the cache failed and must stay unstamped."""
