"""Put: the record under a name that the caller chose, made or replaced in one write."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.writes import draft, given_in, rewrite, updated
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, RecordStatus
from memory_protocol.rules._derive import amended, text_of
from memory_protocol.rules._ids import as_recorded, second_id
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry


def put(workspace: Workspace, request: model.PutRequest) -> model.RecordResult:
    if not (request.id and request.id.strip()):
        raise InvalidArgument("id is empty")
    for name in ("idempotency_key", "supersedes", "suggest"):
        if getattr(request, name):
            raise InvalidArgument(f"{name} is for a new record: use record, not put")
    new, vector = draft(workspace, request)
    while True:
        if entry := next(
            filter(None, map(workspace.lookup, workspace.spellings(request.id))), None
        ):
            stored = _replace(workspace, entry, new, request)
        elif id := _free_id(workspace, request.id, new):
            stored = amended(new, id=id)
            if not commit(workspace, None, stored, undoable=request.undoable, vector=vector):
                continue
        else:
            continue
        if stored:
            status = new.status if stored.revision else stored.status
            return model.RecordResult(id=stored.id, status=status, version=stored.version)


def _free_id(workspace: Workspace, name: str, new: MemoryRecord) -> str:
    """The name itself, unless another project or session has it; "" if the caller now does."""
    first = as_recorded(name)
    for id in (first, second_id(first, audience(new.scope, new.owner))):
        if not workspace.seen_by(None).lookup(id):
            return id
        if workspace.lookup(id):
            return ""
    raise InvalidArgument(f"the id {name!r:.220} is taken in another project or session")


def _replace(
    workspace: Workspace, entry: Entry, new: MemoryRecord, request: model.PutRequest
) -> MemoryRecord | None:
    before = decode_record(entry)
    if (before.type, before.scope) != (new.type, new.scope):
        raise InvalidArgument(
            f"{before.id!r} has the type {before.type} and the scope {before.scope}, which never "
            "change: delete it first"
        )
    held = new.status == RecordStatus.PENDING
    after = before
    if text_of(before) != text_of(new) or (held and before.revision):
        after = updated(workspace, before, text_of(new), held=held)
    weights = given_in(request, ("sector", "kind", "importance"))
    if request.kind:
        weights["importance"] = new.importance
    after = amended(
        after,
        **weights,
        sector_chosen=before.sector_chosen or new.sector_chosen,
        pinned=before.pinned or new.pinned,
        archived=after.archived and held,
        faded=after.faded and held,
        superseded_by=after.superseded_by if held else "",  # What is put is what holds now.
    )
    is_done = after == before or rewrite(workspace, entry, after, undoable=request.undoable)
    return after if is_done else None
