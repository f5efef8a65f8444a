"""Record and Update."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from memory_protocol import model
from memory_protocol._engine.records import erasing
from memory_protocol._engine.records.changes import fingerprint
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.naming import insert_named
from memory_protocol._engine.records.reads import proposal_in
from memory_protocol._engine.records.receipts import insert_once
from memory_protocol._engine.records.supersession import latest_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import Conflict
from memory_protocol.model import NEVER, UNDATED, MemoryRecord, Provenance, RecordStatus, Revision
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import FIELDS, TEXT
from memory_protocol.rules._derive import amended, complete, text_of, texts_of
from memory_protocol.rules._ids import derive_id
from memory_protocol.rules._limits import check_limits
from memory_protocol.rules._salience import importance_for, importance_in, is_ahead
from memory_protocol.rules._visibility import owner_for
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry

_GIVEN = (FIELDS.keys() & fields_of(model.RecordRequest)) - {"id"}


def record(workspace: Workspace, request: model.RecordRequest) -> model.RecordResult:
    new, vector = draft(workspace, request)
    if request.supersedes:
        new = amended(new, supersedes=latest_of(workspace, request.supersedes, new))
    older: tuple[MemoryRecord, ...] = ()
    if request.suggest:
        from memory_protocol._engine.records.similar import similar_to

        older = similar_to(workspace, new.content, new.type, new.scope).may_supersede
    insert = partial(commit, workspace, None, undoable=request.undoable, vector=vector)
    if request.idempotency_key:
        stored = insert_once(workspace, new, insert, request.idempotency_key)
    else:
        stored = insert_named(workspace, new, insert)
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
        before = decode_record(entry := workspace.find(request.id))
        if held and before.revision and request.expected_version:
            if request.expected_version != proposal_in(workspace, before).version:
                raise Conflict(
                    f"another update to {before.id!r} waits for review: "
                    "to replace it, leave expected_version out"
                )
        elif request.expected_version not in ("", before.version):
            raise Conflict(f"{before.id!r} changed since you read it: get it again, then update")
        after = updated(workspace, before, given_in(request, TEXT), held=held)
        if rewrite(workspace, entry, after, undoable=request.undoable):
            status = RecordStatus.PENDING if held else after.status
            return model.RecordResult(id=after.id, status=status, version=after.version)


def updated(
    workspace: Workspace, record: MemoryRecord, text: dict[str, Any], *, held: bool
) -> MemoryRecord:
    """`record` with these parts of its text replaced or, if `held`, proposed."""
    base = record.revision if held and record.revision and not is_overtaken(record) else record
    revision = Revision(
        **text_of(base) | text,
        proposed_at=workspace.now,
        proposed_by=workspace.writer.writer,
        base=fingerprint(record),
    )
    if record.status == RecordStatus.PENDING:
        # An import under review can bring a revision, which Approve would put over this text.
        return revised(workspace, amended(record, revision=None), revision)
    if not held:
        return revised(workspace, record, revision)
    check_limits(proposed := amended(record, revision=revision))
    return proposed


def rewrite(workspace: Workspace, entry: Entry, after: MemoryRecord, *, undoable: bool) -> bool:
    """Commit a record with new text. Unless that is undoable, the old text is erased."""
    before = decode_record(entry)
    loses_text = not {*texts_of(before)} <= {"", *texts_of(after)} or (
        before.revision not in (None, after.revision)
    )
    erasure = erasing.of_text(workspace, before, after) if loses_text and not undoable else None
    return commit(workspace, entry, after, undoable=undoable, erasure=erasure)


def revised(workspace: Workspace, record: MemoryRecord, revision: Revision) -> MemoryRecord:
    """`record` with new text. New content is live again, and is classified afresh."""
    now, last = workspace.now, record.updated_at
    after = amended(
        record,
        **text_of(revision),
        updated_at=max(now, record.created_at if is_ahead(last, now) else last),
        aged_from=None,
        consolidated=False,
    )
    after = complete(after, workspace.options.count_tokens)
    if after.content == record.content:
        return after
    after = amended(after, archived=False, faded=False)
    if record.sector_chosen:
        return after
    sector = workspace.classify(after.content, workspace.vectors([after])[0])
    return amended(after, sector=sector, importance=importance_in(record, sector, workspace.policy))


def is_overtaken(record: MemoryRecord) -> bool:
    """Whether the record has been edited since its pending revision was proposed."""
    if not (revision := record.revision):
        return False
    if revision.base:
        return revision.base != fingerprint(record)
    return record.updated_at > revision.proposed_at
