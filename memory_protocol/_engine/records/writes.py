"""Record, Update, Delete, and the review of pending writes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from memory_protocol import model
from memory_protocol._engine.records import history
from memory_protocol._engine.records.naming import insert_named
from memory_protocol._engine.records.reads import proposal_in
from memory_protocol._engine.records.receipts import insert_once
from memory_protocol._engine.records.supersession import check_succession, stand_down, take_over
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict, FailedPrecondition
from memory_protocol.model import NEVER, UNDATED, MemoryRecord, Provenance, RecordStatus, Revision
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import FIELDS, TEXT
from memory_protocol.rules._derive import amended, complete, text_of
from memory_protocol.rules._ids import derive_id
from memory_protocol.rules._limits import check_limits
from memory_protocol.rules._salience import importance_for, importance_in
from memory_protocol.rules._visibility import owner_for
from memory_protocol.store._codec import decode_record

_GIVEN = (FIELDS.keys() & fields_of(model.RecordRequest)) - {"id"}


def record(workspace: Workspace, request: model.RecordRequest) -> model.RecordResult:
    new, vector = draft(workspace, request)
    if request.supersedes:
        check_succession(workspace, request.supersedes, new)
    older: tuple[MemoryRecord, ...] = ()
    if request.suggest:
        from memory_protocol._engine.records.similar import similar_to

        older = similar_to(workspace, new.content, new.type, new.scope).may_supersede
    if request.idempotency_key:
        stored, is_new = insert_once(workspace, new, vector, request.idempotency_key)
    else:
        stored, is_new = insert_named(workspace, new, vector), True
    if request.undoable and is_new:
        history.keep(workspace, "record", None, stored)
    take_over(workspace, stored)
    return model.RecordResult(
        id=stored.id,
        status=stored.status,
        version=stored.version,
        may_supersede=tuple(record.id for record in older),
    )


def draft(workspace: Workspace, request: model.RecordRequest) -> tuple[MemoryRecord, bytes]:
    """The record that `request` asks for, checked and classified, and its vector."""
    writer = workspace.writer
    held = request.review or workspace.options.review
    new = MemoryRecord(
        **given_in(request, _GIVEN),
        id=derive_id(request.content, request.title, request.id),
        status=RecordStatus.PENDING if held else RecordStatus.CANONICAL,
        created_at=workspace.now,
        updated_at=workspace.now,
        provenance=Provenance(session=writer.session, turn=writer.turn, writer=writer.writer),
        owner=owner_for(request.scope, writer),
        sector_chosen=request.sector is not None,
    )
    new = complete(new, workspace.options.count_tokens)
    [vector] = workspace.vectors([new])
    sector = request.sector or workspace.classify(new.content, vector)
    importance = request.importance
    if importance is None:
        importance = importance_for(request.kind, sector, workspace.policy)
    return amended(new, sector=sector, importance=importance), vector


def given_in(request: model.Request, names: Iterable[str]) -> dict[str, Any]:
    given = {name: value for name in names if (value := getattr(request, name)) is not None}
    if given.get("expires_at", UNDATED) >= NEVER:
        given["expires_at"] = None
    return given


def update_record(workspace: Workspace, request: model.UpdateRecordRequest) -> model.RecordResult:
    held = request.review or workspace.options.review
    while True:
        entry = workspace.find(request.id)
        before = decode_record(entry)
        if held and before.revision and request.expected_version:
            if request.expected_version != proposal_in(workspace, before).version:
                raise Conflict(
                    f"another update to {before.id!r} waits for review: "
                    "to replace it, leave expected_version out"
                )
        elif request.expected_version not in ("", before.version):
            raise Conflict(f"{before.id!r} changed since you read it: get it again, then update")
        base = before.revision if held and before.revision else before
        revision = Revision(
            **text_of(base) | given_in(request, TEXT),
            proposed_at=workspace.now,
            proposed_by=workspace.writer.writer,
        )
        if before.status == RecordStatus.PENDING:
            # An import under review can bring a revision, which Approve would put over this text.
            after = revised(workspace, amended(before, revision=None), revision)
        elif held:
            check_limits(after := amended(before, revision=revision))
        else:
            after = revised(workspace, before, revision)
        if history.swap(workspace, entry, after, "update" if request.undoable else None):
            status = RecordStatus.PENDING if held else after.status
            return model.RecordResult(id=after.id, status=status, version=after.version)


def revised(workspace: Workspace, record: MemoryRecord, revision: Revision) -> MemoryRecord:
    """`record` with new text. New text is live again, and is classified and slept on afresh."""
    after = amended(
        record,
        **text_of(revision),
        updated_at=max(workspace.now, record.updated_at),
        archived=False,
        faded=False,
        consolidated=False,
    )
    after = complete(after, workspace.options.count_tokens)
    if record.sector_chosen or after.content == record.content:
        return after
    sector = workspace.classify(after.content, workspace.vectors([after])[0])
    return amended(after, sector=sector, importance=importance_in(record, sector, workspace.policy))


def delete_record(workspace: Workspace, request: model.DeleteRecordRequest) -> model.DeleteResult:
    keep_as = "delete" if request.undoable else None
    # A record that was deleted undoably is gone but for its history, which this can still erase.
    if not (keep_as or workspace.lookup(request.id)) and history.forget(workspace, request.id):
        return model.DeleteResult()
    while not history.swap(workspace, entry := workspace.find(request.id), None, keep_as):
        pass
    if not request.undoable:
        history.forget(workspace, entry.key)
    stand_down(workspace, decode_record(entry))
    return model.DeleteResult()


def approve_record(workspace: Workspace, request: model.ApproveRecordRequest) -> model.RecordResult:
    def approve(record: MemoryRecord) -> MemoryRecord:
        if request.expected_version and (
            request.expected_version != proposal_in(workspace, record).version
        ):
            raise Conflict(f"{record.id!r} changed since you read it: read it again, then decide")
        if record.revision:
            record = revised(workspace, amended(record, revision=None), record.revision)
        if record.status == RecordStatus.PENDING:
            record = amended(record, status=RecordStatus.CANONICAL)
        return record

    was_pending = decode_record(workspace.find(request.id)).status == RecordStatus.PENDING
    approved = workspace.amend(request.id, approve)
    if was_pending:
        take_over(workspace, approved)
    return model.RecordResult(id=approved.id, version=approved.version)


def reject_record(workspace: Workspace, request: model.RejectRecordRequest) -> model.DeleteResult:
    while True:
        entry = workspace.find(request.id)
        before = decode_record(entry)
        if before.status == RecordStatus.PENDING:
            after = None
        elif before.revision:
            after = amended(before, revision=None)
        else:
            raise FailedPrecondition(f"{before.id!r} is not pending; to remove it, delete it")
        if history.swap(workspace, entry, after, None):
            history.forget_rejected(workspace, before)
            return model.DeleteResult()
