"""Earlier versions, kept for writes that ask to be undoable."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from memory_protocol import model
from memory_protocol._engine.supersession import stand_down, take_over
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict, InvalidArgument, NotFound, StoreDamaged
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import digest
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.rules._limits import MAX_PAGE_RECORDS, check_limits
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import decode_record, record_body, record_from_body
from memory_protocol.store._entry import RECORD, Entry, Selection

CHANGE = "change"
KEPT_DAYS = 90


class Kept(NamedTuple):
    """A change as stored. Its key is the record's id, a slash and a serial number."""

    action: str
    at: str
    writer: str
    audience: str
    before: str
    """The record's body before the change, or "" if there was no record."""
    after: str
    """The fingerprint of what the change left."""

    @classmethod
    def of(cls, entry: Entry) -> Kept:
        try:
            kept = cls(**json.loads(entry.body))
            datetime.fromisoformat(kept.at).timestamp()
            model.ChangeAction(kept.action)
        except (ValueError, TypeError) as error:
            raise StoreDamaged(f"the stored change {entry.key!r} cannot be read") from error
        return kept


def swap(workspace: Workspace, old: Entry, after: MemoryRecord | None, keep_as: str | None) -> bool:
    """Replace or remove a record, unless it changed. With `keep_as`, keep the old one first."""
    store = workspace.store
    kept = keep(workspace, keep_as, decode_record(old), after) if keep_as else None
    if store.replace(workspace.successor(old, after), old.version) if after else store.remove(old):
        return True
    if kept:
        store.remove(kept)
    return False


def keep(
    workspace: Workspace, action: str, before: MemoryRecord | None, after: MemoryRecord | None
) -> Entry:
    record = before or after
    assert record
    kept = Kept(
        action=action,
        at=workspace.now.isoformat(),
        writer=workspace.writer.writer,
        audience=audience(record.scope, record.owner),
        before=record_body(before) if before else "",
        after=_fingerprint(after),
    )
    body = json.dumps(kept._asdict(), ensure_ascii=False)
    # The serial only orders changes, so it is the real time even under an injected clock.
    serial = time.time_ns()
    while not workspace.store.insert(
        entry := Entry.of(workspace.namespace, CHANGE, f"{record.id}/{serial:016x}", body)
    ):
        serial += 1
    return entry


def forget(workspace: Workspace, id: str) -> int:
    """Drop a record's earlier versions, so that deleted text is really gone. Return how many."""
    return sum(map(workspace.store.remove, _visible_changes(workspace, id))) if id else 0


def forget_rejected(workspace: Workspace, pending: MemoryRecord) -> None:
    """Drop the changes that built up a rejected write, which have nothing left to undo."""
    latest_first = sorted(_visible_changes(workspace, pending.id), reverse=True)
    fingerprint = _fingerprint(pending)
    for entry in latest_first:
        if (kept := Kept.of(entry)).after != fingerprint:
            return
        workspace.store.remove(entry)
        before = record_from_body(kept.before, pending.id) if kept.before else None
        if not (before and (before.revision or before.status == model.RecordStatus.PENDING)):
            return
        fingerprint = _fingerprint(before)


def list_changes(
    workspace: Workspace, request: model.ListChangesRequest
) -> model.ListChangesResult:
    changes = map(_change, _visible_changes(workspace, request.id))
    limit = min(request.limit or 100, MAX_PAGE_RECORDS)
    newest = nlargest(limit, changes, key=lambda change: _serial(change.id))
    return model.ListChangesResult(changes=tuple(newest))


def undo(workspace: Workspace, request: model.UndoRequest) -> model.Change:
    """Put back what a change replaced. The undo is itself a change, which its id can undo."""
    entry = _change_to_undo(workspace, request.id)
    kept, change = Kept.of(entry), _change(entry)
    id, store = change.record_id, workspace.store
    before = record_from_body(kept.before, id) if kept.before else None
    current = store.get(workspace.namespace, RECORD, id)
    if _fingerprint(decode_record(current) if current else None) != kept.after:
        undone = False
    elif current:
        undone = swap(workspace, current, before, keep_as="undo")
    else:
        assert before
        undone = store.insert(workspace.entry(before, workspace.vectors([before])[0]))
        if undone:
            keep(workspace, "undo", None, before)
    if not undone:
        raise Conflict(
            f"{id!r} changed again after that {kept.action}: undo the later change first, or take "
            "the earlier text from `memp export`"
        )
    store.remove(entry)
    if before:
        take_over(workspace, before)
    elif current:
        stand_down(workspace, decode_record(current))
    return change


def check(entry: Entry) -> None:
    """Refuse an imported change whose undoing would store a bad record."""
    kept, id = Kept.of(entry), entry.key.partition("/")[0]
    if not (is_valid_id(id) and all(isinstance(text, str) for text in kept)):
        raise InvalidArgument("a field has the wrong type")
    if kept.before:
        check_limits(before := model.from_json(MemoryRecord, json.loads(kept.before)))
        if before.id != id or before != record_from_body(kept.before, id):
            raise InvalidArgument("it holds another record")
    elif not kept.after:
        raise InvalidArgument("it changes nothing")


def is_expired(entry: Entry, now: float) -> bool:
    return now - datetime.fromisoformat(Kept.of(entry).at).timestamp() > KEPT_DAYS * 86_400


def _change_to_undo(workspace: Workspace, id: str) -> Entry:
    record_id, slash, _ = id.partition("/")
    candidates = (
        entry
        for entry in _visible_changes(workspace, record_id)
        if (entry.key == id if slash else Kept.of(entry).action != "undo")
    )
    if latest := max(candidates, key=lambda entry: _serial(entry.key), default=None):
        return latest
    raise NotFound(f"there is no change to undo for {id!r:.240}" if id else "nothing to undo")


def _visible_changes(workspace: Workspace, id: str) -> Iterator[Entry]:
    if id and not is_valid_id(id):
        return
    for page in workspace.pages(Selection(workspace.namespace, CHANGE, f"{id}/" if id else "")):
        for entry in page:
            if workspace.audiences is None or Kept.of(entry).audience in workspace.audiences:
                yield entry


def _change(entry: Entry) -> model.Change:
    kept = Kept.of(entry)
    return model.Change(
        id=entry.key,
        record_id=entry.key.partition("/")[0],
        action=model.ChangeAction(kept.action),
        at=datetime.fromisoformat(kept.at),
        writer=kept.writer,
    )


def _serial(key: str) -> str:
    return key.partition("/")[2]


def _fingerprint(record: MemoryRecord | None) -> str:
    """What an undo must find unchanged. Use, approval and sleep don't alter it."""
    if record is None:
        return ""
    text = record.revision or record
    return digest(record.type, record.scope, text.content, text.title, text.summary, text.payload)
