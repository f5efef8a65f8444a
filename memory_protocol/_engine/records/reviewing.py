"""Approve and Reject."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records import erasing, history
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.reads import proposal_in
from memory_protocol._engine.records.writes import is_overtaken, revised
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict, FailedPrecondition
from memory_protocol.model import RecordStatus
from memory_protocol.rules._derive import amended
from memory_protocol.store._codec import decode_record


def approve_record(workspace: Workspace, request: model.ApproveRecordRequest) -> model.RecordResult:
    while True:
        before = decode_record(entry := workspace.find(request.id))
        if request.expected_version not in ("", proposal_in(workspace, before).version):
            raise Conflict(f"{before.id!r} changed since you read it: read it again, then decide")
        if is_overtaken(before):
            raise Conflict(
                f"{before.id!r} was edited after this update was proposed, and approving would "
                "lose that edit: reject the update, or propose it again"
            )
        after = amended(before, status=RecordStatus.CANONICAL, revision=None)
        if before.revision:
            after = revised(workspace, after, before.revision)
        erasure = erasing.Erasure() if before.revision and not request.undoable else None
        if after == before or commit(
            workspace, entry, after, undoable=request.undoable, erasure=erasure
        ):
            return model.RecordResult(id=after.id, version=after.version)


def reject_record(workspace: Workspace, request: model.RejectRecordRequest) -> model.DeleteResult:
    while True:
        before = decode_record(entry := workspace.find(request.id))
        if before.status == RecordStatus.PENDING:
            after = None
        elif before.revision:
            after = amended(before, revision=None)
        else:
            raise FailedPrecondition(f"{before.id!r} is not pending; to remove it, delete it")
        receipt = "" if after else before.receipt
        erasure = erasing.Erasure(history.of_proposal(workspace, before), receipt)
        if commit(workspace, entry, after, undoable=False, erasure=erasure):
            return model.DeleteResult()
