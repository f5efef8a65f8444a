"""Finds what an erased record or text has left in other entries, and removes it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from memory_protocol._engine.records import changes, redaction
from memory_protocol._engine.records.changes import Step, record_id
from memory_protocol._engine.records.kinds import CHANGE, RECEIPT, SLEEP
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended
from memory_protocol.store._card import MENTION, SOURCE
from memory_protocol.store._codec import decode_record, record_body
from memory_protocol.store._entry import RECORD, Entry, Selection


class Erasure(NamedTuple):
    """It is planned while the text is there, and carried out once that is gone."""

    changes: Sequence[str] = ()
    """The keys of the changes that hold the text."""
    receipt: str = ""
    words: Sequence[str] = ()
    """The words of lessons that may have come from the text."""
    whole: bool = False
    """The record's id goes too, from every lesson and record that names it."""


class _Mend(NamedTuple):
    old: Entry | None
    new: Entry | None


def of_versions(workspace: Workspace, record: MemoryRecord) -> Erasure:
    """For a record that is purged. Its lessons stay: they are what it was kept for."""
    return Erasure([step.entry.key for step in _own_steps(workspace, record.id)], record.receipt)


def of_record(workspace: Workspace, id: str, current: MemoryRecord | None) -> Erasure:
    """For a record that is to be gone for good, also if it was deleted undoably before."""
    steps = _own_steps(workspace, id)
    versions = [record for record in (current, *(step.before for step in steps)) if record]
    lessons = _lessons(workspace, id)
    quoted = (redaction.as_quoted(id, lesson) for lesson in lessons)
    words = redaction.words_from([*versions, *quoted], lessons)
    # The oldest first, so that a repeat still finds the latest.
    keys = [step.entry.key for step in reversed(steps)]
    return Erasure(keys, versions[0].receipt if versions else "", words, whole=True)


def of_text(workspace: Workspace, before: MemoryRecord, after: MemoryRecord) -> Erasure:
    """For an update that keeps no copy of the text that it replaces."""
    lessons = _lessons(workspace, before.id)
    gone = {*redaction.words_from([before], lessons)} - {*redaction.words_from([after], lessons)}
    return Erasure(receipt=before.receipt, words=sorted(gone))


def is_cited(workspace: Workspace, id: str) -> bool:
    return bool(workspace.store.count(workspace.visible._replace(labels=(SOURCE + id,))))


def has_work(workspace: Workspace, id: str, erasure: Erasure | None) -> bool:
    """Asked before the write, while the record still holds the words."""
    if erasure is None:
        return False
    return bool(erasure.words) or any(_mends(workspace.seen_by(None), id, erasure))


def erase(workspace: Workspace, id: str, erasure: Erasure) -> list[str]:
    """Return the ids of the lessons that are gone with it."""
    store, gone, is_contested = workspace.store, [], True
    while is_contested:
        is_contested = False
        for old, new in _mends(workspace, id, erasure):
            if old and new:
                is_contested = not store.replace(new, old.version)
            elif old:
                is_contested = not store.remove(old)
                gone += [old.key] if old.kind == RECORD else []
            elif new:
                store.insert(new)
            if is_contested:
                break
    return gone


def _mends(workspace: Workspace, id: str, erasure: Erasure) -> Iterator[_Mend]:
    """The writes that are still needed. Each is worked out once those before it are made."""
    store, namespace = workspace.store, workspace.namespace
    if erasure.whole or erasure.words:
        for entry in _citing(workspace, id):
            yield from _in_lesson(workspace, entry, id, erasure)
    if erasure.whole:
        yield from _mentions(workspace, id)
    if erasure.receipt and (held := store.get(namespace, RECEIPT, erasure.receipt)):
        # The receipt stays, so that a late retry does not bring the record back.
        body = json.dumps(json.loads(held.body) | {"request": ""})
        if body != held.body:
            yield _Mend(held, Entry.of(namespace, RECEIPT, held.key, body))
    for key in erasure.changes:
        if held := store.get(namespace, CHANGE, key):
            yield _Mend(held, None)


def _in_lesson(workspace: Workspace, entry: Entry, id: str, erasure: Erasure) -> Iterator[_Mend]:
    lesson = decode_record(entry)
    cleared = redaction.without(workspace, lesson, id if erasure.whole else "", erasure.words)
    if cleared == lesson:
        return
    yield from (_Mend(change, None) for change in changes.stored(workspace, lesson.id))
    if cleared and cleared.id == lesson.id:
        yield _Mend(entry, workspace.successor(entry, cleared))
        return
    if cleared:
        yield _Mend(None, workspace.successor(entry, cleared))
    yield from _mentions(workspace, lesson.id)
    yield _Mend(workspace.lookup(lesson.id) or entry, None)


def _mentions(workspace: Workspace, id: str) -> Iterator[_Mend]:
    """An id is usually the record's first words. Only a `[[link]]` that someone wrote keeps it."""
    store, namespace = workspace.store, workspace.namespace
    for page in workspace.pages(Selection(namespace, labels=(MENTION + id,))):
        for entry in page:
            if (record := _unnamed(decode_record(entry), id)) != decode_record(entry):
                yield _Mend(entry, workspace.successor(entry, record))

    spelled = json.dumps(json.dumps(id, ensure_ascii=False)[1:-1], ensure_ascii=False)[1:-1]
    for entry in changes.stored(workspace, None):
        if record_id(entry.key) != id and (id in entry.body or spelled in entry.body):
            yield from _in_change(workspace, Step.of(entry), id)

    if (journal := store.get(namespace, SLEEP, "journal")) and json.dumps(id) in journal.body:
        planned = json.loads(journal.body)
        planned["tasks"] = [task for task in planned["tasks"] if id not in (task[0], *task[1])]
        if (body := json.dumps(planned)) != journal.body:
            yield _Mend(journal, Entry.of(namespace, SLEEP, journal.key, body))


def _in_change(workspace: Workspace, step: Step, id: str) -> Iterator[_Mend]:
    entry, kept, before = step
    if before and id in before.sources:  # A lesson that was deleted, or has lost this source.
        yield from (_Mend(other, None) for other in changes.stored(workspace, before.id))
    elif id in ((kept.left or {}).get("superseded_by"), *chain(*kept.moves or ())):
        yield _Mend(entry, None)
    elif (before and _unnamed(before, id) != before) or id in (kept.older or ()):
        kept = kept._replace(
            before=record_body(_unnamed(before, id)) if before else "",
            older=kept.older and [key for key in kept.older if key != id],
            keepsake="",
        )
        yield _Mend(entry, kept.entry(entry.namespace, entry.key))


def _unnamed(record: MemoryRecord, id: str) -> MemoryRecord:
    named = {name: "" for name in ("supersedes", "superseded_by") if getattr(record, name) == id}
    return amended(record, **named, waypoints=tuple(key for key in record.waypoints if key != id))


def _own_steps(workspace: Workspace, id: str) -> list[Step]:
    """Another project's deleted record may have had the same id."""
    steps = map(Step.of, changes.stored(workspace, id))
    return [step for step in steps if changes.is_visible(workspace, step.kept)]


def _citing(workspace: Workspace, id: str) -> list[Entry]:
    return list(workspace.store.scan(Selection(workspace.namespace, labels=(SOURCE + id,))))


def _lessons(workspace: Workspace, id: str) -> list[MemoryRecord]:
    return [decode_record(entry) for entry in _citing(workspace, id)]
