"""Takes back one change, and nothing that has happened to its record beside it."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records import history
from memory_protocol._engine.records.history import Kept, fingerprint
from memory_protocol._engine.records.supersession import stand_down, take_over
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict, NotFound
from memory_protocol.model import MemoryRecord
from memory_protocol.model._record import DERIVED, TEXT
from memory_protocol.rules._derive import amended
from memory_protocol.rules._salience import importance_in
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry

# An undo leaves every other field as it is now.
_WITH_THE_TEXT = (*TEXT, *DERIVED, "status", "updated_at", "consolidated", "sources", "receipt")


def undo(workspace: Workspace, request: model.UndoRequest) -> model.Change:
    """Put back what a change replaced. The undo is itself a change, which its id can undo."""
    entry = _change_to_undo(workspace, request.id)
    kept, change = Kept.of(entry), history.as_change(entry)
    id = change.record_id
    before = kept.record_before(id)
    if before and not kept.after:
        undone = _bring_back(workspace, before)
    else:
        undone = _take_back(workspace, id, kept, before)
    if not undone:
        raise Conflict(
            f"{id!r} changed again after that {kept.action}: undo the later change first, or take "
            "the earlier text from `memp export`"
        )
    workspace.store.remove(entry)
    return change


def _change_to_undo(workspace: Workspace, id: str) -> Entry:
    record_id, slash, _ = id.partition("/")
    candidates = (
        entry
        for entry in history.visible_changes(workspace, record_id)
        if (entry.key == id if slash else Kept.of(entry).action != "undo")
    )
    if latest := max(candidates, key=history.serial_of, default=None):
        return latest
    raise NotFound(f"there is no change to undo for {id!r:.240}" if id else "nothing to undo")


def _bring_back(workspace: Workspace, deleted: MemoryRecord) -> bool:
    store, successor = workspace.store, deleted.superseded_by
    if successor and not store.get(workspace.namespace, RECORD, successor):
        deleted = amended(deleted, superseded_by="")
    if not store.insert(workspace.entry(deleted, workspace.vectors([deleted])[0])):
        return False
    history.keep(workspace, "undo", None, deleted)
    take_over(workspace, deleted)
    return True


def _take_back(workspace: Workspace, id: str, kept: Kept, before: MemoryRecord | None) -> bool:
    while entry := workspace.lookup(id):
        current = decode_record(entry)
        if before:
            if not (restored := _restored(workspace, kept, before, current)):
                return False
        elif (fingerprint(current), fingerprint(current.revision)) == (kept.after, kept.proposal):
            restored = None
        else:
            return False
        if history.swap(workspace, entry, restored, keep_as="undo"):
            if not restored:
                stand_down(workspace, current)
            return True
    return False


def _restored(
    workspace: Workspace, kept: Kept, before: MemoryRecord, current: MemoryRecord
) -> MemoryRecord | None:
    """`current` without an update, or None if what the update wrote was since written over."""
    if (current.type, current.scope) != (before.type, before.scope):
        return None
    text, proposal = fingerprint(current), fingerprint(current.revision)
    approved = text == kept.proposal and not proposal
    rewrote, proposed = fingerprint(before) != kept.after, bool(before.revision or kept.proposal)
    if not approved and (
        (rewrote and text != kept.after) or (proposed and proposal != kept.proposal)
    ):
        return None
    revision = before.revision if proposed else current.revision
    if not (rewrote or approved):
        return amended(current, revision=revision, sources=before.sources)
    sector = current.sector if current.sector_chosen else before.sector
    return amended(
        current,
        **{name: getattr(before, name) for name in _WITH_THE_TEXT},
        revision=revision,
        archived=before.archived or current.archived,
        faded=current.faded if current.archived else before.faded,
        sector=sector,
        importance=importance_in(current, sector, workspace.policy),
    )
