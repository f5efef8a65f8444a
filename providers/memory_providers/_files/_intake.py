"""Reads new and changed files into records, and gives each its id."""

import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import MemoryRecord, Policy
from memory_protocol.store import Entry, decode_record
from memory_providers._files import _names, _notes, _properties
from memory_providers._files._cache import Catalog
from memory_providers._files._encoding import Unreadable
from memory_providers._files._folder import Folder, file_of
from memory_providers._files._ledger import Ledger
from memory_providers._files._register import Register, Survey
from memory_providers._files._sources import Source, sources_in


class Intake:
    """One look at a folder. `look` changes only the catalog; `take` needs the store's lock."""

    def __init__(self, folder: Folder, ledger: Ledger, catalog: Catalog) -> None:
        self._folder = folder
        self._ledger = ledger
        self._catalog = catalog
        self._before = dict(catalog.ids)
        self._claims = self._before | catalog.claims
        self._earlier_claims = dict(self._claims)
        self._read: set[str] = set()
        self._skipped: set[str] = set()
        self._sources: dict[str, Source] = {}
        self._landed: set[str] = set()
        self._in_doubt = catalog.provisional

    def look(self, changed: set[str], gone: set[str]) -> set[str]:
        """Read files, and those that they bear on. Return every id that is concerned."""
        catalog = self._catalog
        rivals = set(catalog.claims)
        held = self._ledger.held_ids()
        for path in gone:
            catalog.forget(path)
        self._read, paths = set(gone), changed
        while True:
            self._open(paths)
            self._landed = self._left_the_ledger(held)
            catalog.ids = _names.assign_ids(self._claims, held - self._landed)
            catalog.claims = {p: c for p, c in self._claims.items() if c != catalog.ids[p]}
            renamed = {p for p, id in catalog.ids.items() if id != self._before.get(p)}
            # A link leads to the namesake in its own folder, so those change with the namesakes.
            levels = {posixpath.dirname(p) for p in rivals ^ catalog.claims.keys()} - {""}
            renamed.update(p for p in catalog.ids if levels and posixpath.dirname(p) in levels)
            if not (paths := set(map(file_of, renamed)) - self._read):
                break
        catalog.provisional = False
        earlier = (id for place, id in self._before.items() if file_of(place) in self._read)
        return {*earlier, *(catalog.ids[place] for place in self._sources)}

    def take(self, old: Mapping[str, Entry], policy: Policy) -> dict[str, Entry]:
        """The records that were read, by id. `old` is what the index has under those ids."""
        ids, ledger = self._catalog.ids, self._ledger
        with _if_writable():
            ledger.release(self._landed)
        swapped = self._swapped(old)
        if self._in_doubt or swapped or ids != self._before:
            self._refile(old, swapped)
        notes = ledger.notes(ids[place] for place in self._sources)
        shared = _properties.shared_names(self._catalog)
        entries = {}
        for place, source in self._sources.items():
            note = notes.get(id := ids[place], {})
            record = _notes.record_of(source, id, note)
            entries[id] = _properties.entry_of(record, source, policy, shared)
            if note or record.date_estimated or record.aged_from or _notes.needs_dates(source):
                notes[id] = _notes.noting(note, source, entries[id])
        with _if_writable():
            ledger.keep_notes(notes)
        return entries

    def _refile(self, old: Mapping[str, Entry], swapped: dict[str, MemoryRecord]) -> None:
        """Have each note and history follow its file, now that ids may have changed hands."""
        ids, ledger, before = self._catalog.ids, self._ledger, self._before
        register = Register(ledger)
        left = {p: decode_record(old[id]) for p, id in before.items() if p not in ids and id in old}
        came = {place: source.record for place, source in self._sources.items()}
        # Unless one of the two texts is known from elsewhere, it was only an edit.
        arrived = {r.content for p, r in came.items() if p in swapped or p not in before}
        lost = {record.content for record in (left | swapped).values()}
        for place, was in swapped.items():
            now = came[place]
            is_known = was.content in arrived or now.content in lost
            if is_known or register.awaits(_mark(now.id, now), ids):
                left[place] = was
        with _if_writable():
            survey = self._survey(left)
            # A file that was skipped is likely in the middle of an edit, and has not gone.
            gone = left.keys() - self._skipped - set(survey.moved.values())
            notes = ledger.notes(before[place] for place in gone)
            ledger.keep_notes({id: _notes.orphaned(note) for id, note in notes.items()})
            register.settle(survey)
        self._catalog.former = register.former_ids(ids)

    def _open(self, paths: set[str]) -> None:
        self._read |= paths
        self._claims = {
            place: claim
            for place, claim in self._claims.items()
            if place in self._sources or file_of(place) not in self._read
        }
        for path in paths:
            file = self._folder.read(path)
            try:
                sources, remarks = sources_in(self._folder, path, file)
            except Unreadable as error:
                sources, remarks = [], [f"was skipped: {error}"]
                self._skipped.add(path)
            self._catalog.enter(path, file, remarks)
            for source in sources:
                self._sources[source.place] = source
                self._claims[source.place] = source.record.id

    def _left_the_ledger(self, held: set[str]) -> set[str]:
        """A crash can come between writing an approved record's file and letting go of it."""
        namesakes = [s.record for s in self._sources.values() if s.record.id in held]
        records = {e.key: decode_record(e) for e in self._ledger.held(r.id for r in namesakes)}
        return {found.id for found in namesakes if _is_file_of(records[found.id], found)}

    def _swapped(self, old: Mapping[str, Entry]) -> dict[str, MemoryRecord]:
        """By place, the records that stood where a quite different text stands now."""
        known = (place for place in self._sources if self._before.get(place) in old)
        was = {place: decode_record(old[self._before[place]]) for place in known}
        return {p: r for p, r in was.items() if not _is_much_like(r, self._sources[p].record)}

    def _survey(self, left: Mapping[str, MemoryRecord]) -> Survey:
        new = [s for p, s in self._sources.items() if p in left or p not in self._before]
        new.sort(key=lambda source: (source.file.modified, source.place))
        return Survey(
            self._catalog.ids,
            self._claims,
            self._before,
            arrived={source.place: _mark(source.record.id, source.record) for source in new},
            left={p: _mark(self._earlier_claims[p], record) for p, record in left.items()},
            moved=self._moved(new, left),
        )

    def _moved(self, new: Iterable[Source], left: Mapping[str, MemoryRecord]) -> dict[str, str]:
        """Much as git tells it: the same text, or the same name and half of the lines."""
        by_claim = {self._earlier_claims[place]: place for place in left}
        by_text = {record.content: place for place, record in left.items()}
        moved = {}
        for source in new:
            content, namesake = source.record.content, by_claim.get(source.record.id)
            if namesake and _is_much_like(left[namesake], source.record):
                moved[source.place] = namesake
            elif content in by_text:
                moved[source.place] = by_text[content]
        return moved


def _if_writable() -> suppress:
    """A full or read-only disk must not stop a folder from being read."""
    return suppress(SourceUnavailable, FailedPrecondition)


def _is_much_like(old: MemoryRecord, new: MemoryRecord) -> bool:
    lines = set(filter(None, old.content.splitlines()))
    return 2 * len(lines.intersection(new.content.splitlines())) >= len(lines)


def _mark(claim: str, record: MemoryRecord) -> str:
    return f"{_notes.text_digest(record)} {claim}"


def _is_file_of(held: MemoryRecord, found: MemoryRecord) -> bool:
    same_date = found.date_estimated or found.created_at == held.created_at
    return same_date and (found.scope, found.content) == (held.scope, held.content)
