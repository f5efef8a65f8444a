"""Get, List and Status."""

from __future__ import annotations

from memory_protocol import model
from memory_protocol._engine.records.links import resolve_links
from memory_protocol._engine.records.paging import after, page_token, position_in
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, MemoryType, RecordStatus, Sector
from memory_protocol.rules._derive import amended, complete, text_of
from memory_protocol.rules._limits import (
    DEFAULT_PAGE_RECORDS,
    MAX_PAGE_RECORDS,
    check_tags,
    within_message,
)
from memory_protocol.store._card import IN_REVIEW, labels_for
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import APPROVED_STATES, ARCHIVED_STATES, Selection


def get_record(workspace: Workspace, request: model.GetRecordRequest) -> MemoryRecord:
    id = request.id
    if request.as_link and (card := resolve_links(workspace, workspace.visible, [id]).get(id)):
        id = card.key
    return workspace.shown(decode_record(workspace.find(id)))


def list_records(
    workspace: Workspace, request: model.ListRecordsRequest
) -> model.ListRecordsResult:
    check_tags(request.tags)
    inbox = request.status == RecordStatus.PENDING
    selection = workspace.visible._replace(
        types=request.types or None,
        scopes=request.scopes or None,
        states=APPROVED_STATES if request.status and not inbox else None,
        labels=(*([IN_REVIEW] if inbox else []), *labels_for(request.tags, request.metadata)),
        after=after(position_in(request.page_token)),
    )
    records, more = read_page(workspace, selection, request.page_size, as_proposed=inbox)
    token = page_token(records[-1].id) if more else ""
    return model.ListRecordsResult(records=records, next_page_token=token)


def read_page(
    workspace: Workspace, selection: Selection, size: int, *, as_proposed: bool = False
) -> tuple[tuple[MemoryRecord, ...], bool]:
    """The first `size` selected records that fit one message, and whether more follow."""
    size = min(size or DEFAULT_PAGE_RECORDS, MAX_PAGE_RECORDS)
    # Cards come first, so that a thousand large records are never all in memory.
    cards = workspace.store.cards(selection._replace(limit=size + 1))
    found = workspace.each_record(cards[:size])
    if as_proposed:
        found = (proposal_in(workspace, record) for record in found)
    records = tuple(within_message(map(workspace.shown, found)))
    if cards and not records:  # All were deleted meanwhile.
        return read_page(workspace, selection, size, as_proposed=as_proposed)
    return records, bool(cards) and records[-1].id != cards[-1].key


def proposal_in(workspace: Workspace, record: MemoryRecord) -> MemoryRecord:
    """`record` as the review inbox shows it: with its pending text, and a version of that."""
    if not (revision := record.revision):
        return record
    proposed = amended(record, **text_of(revision), status=RecordStatus.PENDING)
    return complete(proposed, workspace.options.count_tokens)


def get_status(workspace: Workspace, request: model.StatusRequest) -> model.StatusResult:
    store, visible = workspace.store, workspace.visible
    records = store.count(visible)
    return model.StatusResult(
        provider=store.name,
        places=tuple(model.Place(role=r, location=at) for r, at in store.places().items()),
        records=records,
        pending=store.count(visible._replace(labels=(IN_REVIEW,))),
        archived=store.count(visible._replace(states=ARCHIVED_STATES)),
        hidden=max(0, store.count(Selection(workspace.namespace)) - records),
        by_type=tuple(
            model.Count(name=type.value, records=store.count(visible._replace(types=(type,))))
            for type in MemoryType
        ),
        by_sector=tuple(
            model.Count(name=sector.value, records=store.count(visible._replace(sectors=(sector,))))
            for sector in Sector
        ),
        embedder=workspace.settings.embedder,
        warnings=tuple(store.warnings(workspace.namespace)),
    )
