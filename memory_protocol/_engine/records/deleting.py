"""Delete: undoably, or for good."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records import erasing, history, unfinished
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import NotFound
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.store._codec import decode_record


def delete_record(workspace: Workspace, request: model.DeleteRecordRequest) -> model.DeleteResult:
    if request.undoable:
        while not commit(workspace, workspace.find(request.id), None, undoable=True):
            pass
        return model.DeleteResult()
    id = history.id_for(workspace, request.id)
    while entry := workspace.lookup(id):
        erasure = erasing.of_record(workspace, id, decode_record(entry))
        if commit(workspace, entry, None, undoable=False, erasure=erasure):
            return model.DeleteResult()
    if is_valid_id(id) and _erase_remains(workspace, id):
        return model.DeleteResult()
    raise NotFound(f"no record has the id {request.id!r:.220}")


def _erase_remains(workspace: Workspace, id: str) -> bool:
    """Of a record that was deleted undoably, purged, or removed by hand. Return if it had any."""
    erasure = erasing.of_record(workspace, id, None)
    has_remains = bool(erasure.changes) or erasing.is_cited(workspace, id)
    if other := workspace.seen_by(None).lookup(id):  # What names the id now means that record.
        erasure, has_remains = erasing.Erasure(erasure.changes), bool(erasure.changes)
    mark = unfinished.mark_of(decode_record(other) if other else None)
    # With none, the store is still scrubbed, which finishes an erasure that was cut short.
    sequels = [unfinished.Sequel(id, mark, erasure=erasure if has_remains else erasing.Erasure())]
    unfinished.settle(workspace, unfinished.note(workspace, sequels), sequels)
    return has_remains
