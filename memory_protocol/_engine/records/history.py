"""The list of changes, and their upkeep."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from memory_protocol import model
from memory_protocol._engine.records import changes
from memory_protocol._engine.records.changes import Kept, Step, fingerprint, record_id, serial_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, MemoryScope, RecordStatus
from memory_protocol.model._record import FIELDS
from memory_protocol.rules._derive import amended
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.rules._limits import MAX_PAGE_RECORDS, check_limits
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import record_body, record_from_body
from memory_protocol.store._entry import Entry

KEPT_DAYS = 90


def list_changes(
    workspace: Workspace, request: model.ListChangesRequest
) -> model.ListChangesResult:
    limit = min(request.limit or 100, MAX_PAGE_RECORDS)
    return model.ListChangesResult(changes=tuple(islice(latest(workspace, request.id), limit)))


def latest(workspace: Workspace, name: str) -> Iterator[model.Change]:
    """The changes that stand, newest first: to one record or, with no name, to all."""
    if name:
        yield from map(as_change, changes.standing(workspace, id_for(workspace, name)))
        return
    # Without their bodies, so that a thousand long texts are never all in memory.
    keys = [entry.key for entry in changes.stored(workspace, None)]
    by_record: dict[str, dict[str, model.Change]] = {}
    for key in sorted(keys, key=serial_of, reverse=True):
        if (id := record_id(key)) not in by_record:
            by_record[id] = {s.entry.key: as_change(s) for s in changes.standing(workspace, id)}
        if change := by_record[id].get(key):
            yield change


def id_for(workspace: Workspace, name: str) -> str:
    """The id that a caller means by `name`, whether a record has it or only a deleted one did."""
    for id in workspace.spellings(name):
        if entry := workspace.lookup(id):
            return entry.key
        if any(changes.is_visible(workspace, Kept.of(e)) for e in changes.stored(workspace, id)):
            return id
    return name


def as_change(step: Step) -> model.Change:
    return model.Change(
        id=step.entry.key,
        record_id=record_id(step.entry.key),
        action=model.ChangeAction(step.kept.action),
        at=datetime.fromisoformat(step.kept.at),
        writer=step.kept.writer,
    )


def of_proposal(workspace: Workspace, pending: MemoryRecord) -> list[str]:
    """The keys of the changes that built up a pending write, and hold its text."""
    is_new = pending.status == RecordStatus.PENDING
    text, keys, undone = pending if is_new else pending.revision, [], set[str]()
    for entry, kept, before in changes.steps_of(workspace, pending.id):
        if serial_of(entry.key) not in undone:
            if not (is_new or kept.proposal):
                continue  # An update that was made beside the proposal.
            if (kept.after if is_new else kept.proposal) != fingerprint(text):
                break
        keys.append(entry.key)
        undone = {*undone, kept.undoes} - {"", serial_of(entry.key)}
        if not ((text := before if is_new else before and before.revision) or undone):
            break
    return keys


def hand_over(workspace: Workspace, old_project: str, new_project: str) -> None:
    """Give one project's changes to another, so that it can undo them and erase them."""
    old, new = (audience(MemoryScope.PROJECT, key) for key in (old_project, new_project))
    for entry, kept, before in map(Step.of, changes.stored(workspace, None)):
        if kept.audience == old:
            body = record_body(amended(before, owner=new_project)) if before else ""
            moved = kept._replace(audience=new, before=body)
            workspace.store.replace(moved.entry(workspace.namespace, entry.key), entry.version)


def portable(workspace: Workspace, page: Sequence[Entry]) -> list[Entry]:
    """Those of a page of changes that took effect, less what only this store could use."""
    ids = {record_id(entry.key) for entry in page}
    real = {step.entry.key for id in ids for step in changes.steps_of(workspace, id)}
    return [without_keepsake(entry) for entry in page if entry.key in real]


def without_keepsake(entry: Entry) -> Entry:
    kept = Kept.of(entry)
    return kept._replace(keepsake="").entry(entry.namespace, entry.key) if kept.keepsake else entry


def check(entry: Entry) -> None:
    """Refuse an imported change whose undoing would store a bad record."""
    kept, id = Kept.of(entry), record_id(entry.key)
    left, older = kept.left or {}, kept.older or []
    moved = (text for id, old, new in kept.moves or () for text in (id, old, new))
    texts = (*kept._replace(left=None, older=None, moves=None), *older, *moved)
    if not (
        is_valid_id(id)
        and all(isinstance(text, str) for text in texts if text is not None)
        and isinstance(left, dict)
        and left.keys() <= FIELDS.keys() - {"id", "type", "scope", "owner"}
    ):
        raise InvalidArgument("a field has the wrong type")
    if kept.before:
        check_limits(before := model.from_json(MemoryRecord, json.loads(kept.before)))
        if before != record_from_body(kept.before, id):
            raise InvalidArgument("it holds another record")
    elif not kept.after:
        raise InvalidArgument("it changes nothing")


def is_expired(entry: Entry, now: float) -> bool:
    return now - datetime.fromisoformat(Kept.of(entry).at).timestamp() > KEPT_DAYS * 86_400
