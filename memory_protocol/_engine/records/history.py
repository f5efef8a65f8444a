"""Earlier versions, kept for writes that ask to be undoable."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from memory_protocol import model
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, StoreDamaged
from memory_protocol.model import MemoryRecord, MemoryScope, Revision
from memory_protocol.rules._derive import amended, digest, texts_of
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.rules._limits import MAX_PAGE_RECORDS, check_limits
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import decode_record, record_body, record_from_body
from memory_protocol.store._entry import Entry, Selection

CHANGE = "change"
KEPT_DAYS = 90


class Kept(NamedTuple):
    """A change as stored. Its key is the record's id, a slash and a serial number."""

    action: str
    at: str
    writer: str
    audience: str
    before: str
    """The record's body before the change, less a revision that it left alone; "" for none."""
    after: str
    """The fingerprint of the text that the change left."""
    proposal: str = ""
    """The fingerprint of the revision that it proposed."""

    @classmethod
    def of(cls, entry: Entry) -> Kept:
        try:
            kept = cls(**json.loads(entry.body))
            datetime.fromisoformat(kept.at).timestamp()
            model.ChangeAction(kept.action)
        except (ValueError, TypeError) as error:
            raise StoreDamaged(f"the stored change {entry.key!r} cannot be read") from error
        return kept

    def record_before(self, id: str) -> MemoryRecord | None:
        return record_from_body(self.before, id) if self.before else None

    def entry(self, namespace: str, key: str) -> Entry:
        return Entry.of(namespace, CHANGE, key, json.dumps(self._asdict(), ensure_ascii=False))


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
    proposal = after.revision if after else None
    if before and before.revision == proposal:
        before, proposal = amended(before, revision=None), None
    kept = Kept(
        action=action,
        at=workspace.now.isoformat(),
        writer=workspace.writer.writer,
        audience=audience(record.scope, record.owner),
        before=record_body(before) if before else "",
        after=fingerprint(after),
        proposal=fingerprint(proposal),
    )
    # The serial only orders changes, so it is the real time even under an injected clock.
    serial = time.time_ns()
    while not workspace.store.insert(
        entry := kept.entry(workspace.namespace, f"{record.id}/{serial:016x}")
    ):
        serial += 1
    return entry


def forget(workspace: Workspace, id: str) -> int:
    """Drop a record's earlier versions, so that deleted text is really gone. Return how many."""
    return sum(map(workspace.store.remove, visible_changes(workspace, id))) if id else 0


def forget_rejected(workspace: Workspace, pending: MemoryRecord) -> None:
    """Drop the changes that built up a rejected write, which have nothing left to undo."""
    is_new = pending.status == model.RecordStatus.PENDING
    rejected = pending if is_new else pending.revision
    for entry in sorted(visible_changes(workspace, pending.id), key=serial_of, reverse=True):
        kept = Kept.of(entry)
        if not (is_new or kept.proposal):
            continue  # An update that was made beside the proposal.
        if (kept.after if is_new else kept.proposal) != fingerprint(rejected):
            return
        workspace.store.remove(entry)
        before = kept.record_before(pending.id)
        if not (rejected := before if is_new else before and before.revision):
            return


def hand_over(workspace: Workspace, old_project: str, new_project: str) -> None:
    """Give one project's changes to another, so that it can undo them and erase them."""
    old, new = (audience(MemoryScope.PROJECT, key) for key in (old_project, new_project))
    for entry in visible_changes(workspace, ""):
        if (kept := Kept.of(entry)).audience == old:
            before = kept.record_before(entry.key.partition("/")[0])
            body = record_body(amended(before, owner=new_project)) if before else ""
            moved = kept._replace(audience=new, before=body)
            workspace.store.replace(moved.entry(workspace.namespace, entry.key), entry.version)


def list_changes(
    workspace: Workspace, request: model.ListChangesRequest
) -> model.ListChangesResult:
    limit = min(request.limit or 100, MAX_PAGE_RECORDS)
    # Without their bodies, so that a thousand long texts are never all in memory.
    changes = ((serial_of(e), e.key, as_change(e)) for e in visible_changes(workspace, request.id))
    return model.ListChangesResult(changes=tuple(found[-1] for found in nlargest(limit, changes)))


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


def visible_changes(workspace: Workspace, id: str) -> Iterator[Entry]:
    if id and not is_valid_id(id):
        return
    for page in workspace.pages(Selection(workspace.namespace, CHANGE, f"{id}/" if id else "")):
        for entry in page:
            if workspace.audiences is None or Kept.of(entry).audience in workspace.audiences:
                yield entry


def as_change(entry: Entry) -> model.Change:
    kept = Kept.of(entry)
    return model.Change(
        id=entry.key,
        record_id=entry.key.partition("/")[0],
        action=model.ChangeAction(kept.action),
        at=datetime.fromisoformat(kept.at),
        writer=kept.writer,
    )


def serial_of(entry: Entry) -> str:
    return entry.key.partition("/")[2]


def fingerprint(text: MemoryRecord | Revision | None) -> str:
    """What an undo must find unchanged. Use, approval and sleep don't alter it."""
    return digest(*texts_of(text)) if text else ""
