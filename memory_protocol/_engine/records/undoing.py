"""Takes back one change, and nothing that has happened to its record beside it."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records import changes, history
from memory_protocol._engine.records.changes import Step, fingerprint
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.supersession import line_from
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict, NotFound
from memory_protocol.model import MemoryRecord, to_json
from memory_protocol.model._record import DERIVED, TEXT
from memory_protocol.rules._derive import amended
from memory_protocol.rules._salience import importance_in
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD

_WITH_THE_TEXT = (*TEXT, *DERIVED, "status", "updated_at", "consolidated", "sources", "receipt")
_INCIDENTAL = ("usage", "consolidated", "faded", "aged_from")
"""An adjustment may alter these in passing. If they have moved on since, they stay."""


def undo(workspace: Workspace, request: model.UndoRequest) -> model.Change:
    """Put back what a change replaced. The undo is itself a change, which can be undone."""
    while True:
        step = _step_to_undo(workspace, request.id)
        change = history.as_change(step)
        entry = workspace.lookup(id := change.record_id)
        if step.before and not step.kept.after:
            is_possible = not workspace.store.get(workspace.namespace, RECORD, id)
            restored: MemoryRecord | None = _brought_back(workspace, step, step.before)
        elif entry and step.before:
            restored = _restored(workspace, step, step.before, decode_record(entry))
            is_possible = restored is not None
        else:
            current, restored = decode_record(entry) if entry else None, None
            found = fingerprint(current), fingerprint(current and current.revision)
            is_possible = found == (step.kept.after, step.kept.proposal)
        if not is_possible:
            raise Conflict(
                f"{id!r} changed again after that {change.action}: undo the later change first, "
                "or take the earlier text from `memp export`"
            )
        [vector] = workspace.vectors([restored]) if restored and not entry else [b""]
        if commit(workspace, entry, restored, undoable=True, vector=vector, undoing=step):
            return change


def _step_to_undo(workspace: Workspace, id: str) -> Step:
    """Undoing again goes further back. Once a record has no further to go, its undo is next."""
    name, slash, _ = id.partition("/")
    undone = None
    for change in history.latest(workspace, name):
        if change.id == id if slash else change.action != "undo":
            return _step(workspace, change)
        undone = undone or change
    if undone and name and not slash:
        return _step(workspace, undone)
    if id:
        raise NotFound(f"there is no change to undo for {id!r:.240}")
    hint = f"; to take back the last undo, undo {undone.record_id!r}" if undone else ""
    raise NotFound(f"nothing to undo{hint}")


def _step(workspace: Workspace, change: model.Change) -> Step:
    for step in changes.standing(workspace, change.record_id):
        if step.entry.key == change.id:
            return step
    raise Conflict(f"the change {change.id!r} has just been undone")


def _brought_back(workspace: Workspace, step: Step, deleted: MemoryRecord) -> MemoryRecord:
    """It goes behind whatever has since taken the place of the records that it superseded."""
    ids = [deleted.supersedes] if step.kept.older is None else step.kept.older
    older = workspace.records(ids)
    for successor in (*(record.superseded_by for record in older), deleted.superseded_by):
        if workspace.lookup(successor):
            return amended(deleted, superseded_by=successor)
    return amended(deleted, superseded_by="")


def _restored(
    workspace: Workspace, step: Step, before: MemoryRecord, current: MemoryRecord
) -> MemoryRecord | None:
    """`current` without an update, or None if what the update wrote was since written over."""
    kept = step.kept
    if (current.type, current.scope) != (before.type, before.scope):
        return None
    text, proposal = fingerprint(current), fingerprint(current.revision)
    approved = text == kept.proposal and not proposal
    if not approved and (
        (step.rewrote and text != kept.after) or (step.proposed and proposal != kept.proposal)
    ):
        return None
    left = kept.left or {}
    as_left = {name for name, value in left.items() if to_json(getattr(current, name)) == value}
    fields = {name: getattr(before, name) for name in as_left}
    fields["revision"] = before.revision if step.proposed else current.revision
    if step.rewrote or approved:
        fields |= {name: getattr(before, name) for name in _WITH_THE_TEXT}
        # A sector that was chosen since stays, and the importance follows the sector.
        is_chosen = fields.get("sector_chosen", current.sector_chosen)
        if not (is_chosen and before.sector_chosen):
            fields["sector"] = current.sector if is_chosen else before.sector
        if (sector := fields.get("sector", current.sector)) != before.sector or (
            "importance" not in fields
        ):
            fields["importance"] = importance_in(current, sector, workspace.policy)
        if before.archived and not current.archived and (approved or kept.left is None):
            fields |= {"archived": True, "faded": before.faded}
    elif step.is_adjustment and left.keys() - as_left - {*_INCIDENTAL}:
        return None
    elif step.proposed:
        fields["sources"] = before.sources
    if successor := fields.get("superseded_by"):
        if current.id in (line := line_from(workspace, successor)):
            return None
        fields["superseded_by"] = successor if line else ""
    return amended(current, **fields)
