"""Export and import, keeping every field."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from memory_protocol import model
from memory_protocol._engine.ahead import made_ahead
from memory_protocol._engine.records import history, receipts
from memory_protocol._engine.records.kinds import CHANGE, RECEIPT, SLEEP
from memory_protocol._engine.records.paging import after, page_token, position_in
from memory_protocol._engine.records.reads import read_page
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, MemoryProtocolError
from memory_protocol.model import UNDATED, MemoryRecord, MemoryScope, RecordStatus, from_json
from memory_protocol.model._record import TEXT, check_name
from memory_protocol.model._taxonomy import member_of
from memory_protocol.rules._derive import amended, complete, digest, texts_of
from memory_protocol.rules._ids import derive_id, is_valid_id, with_suffix
from memory_protocol.rules._limits import MAX_MESSAGE_BYTES, MAX_PAGE_RECORDS, check_date
from memory_protocol.rules._policy import check_policy
from memory_protocol.rules._salience import importance_for, seen_at
from memory_protocol.rules._visibility import owner_for
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry, Selection
from memory_protocol.store._settings import SETTINGS, Settings, parse_settings

# Settings lead, so that imported records are indexed under the imported policy.
_EXPORTED_KINDS = (SETTINGS, SLEEP, RECEIPT, CHANGE, RECORD)
_ENTRIES_A_PAGE = 100
_DATED = (datetime, model.Revision, model.Usage)
_IDENTITY = ("type", "scope", *TEXT)


def export_records(workspace: Workspace, request: model.ExportRequest) -> model.ExportResult:
    kinds = (RECORD,) if workspace.caller else _EXPORTED_KINDS
    kind, _, key = (position_in(request.page_token) or kinds[0]).partition(":")
    if kind not in kinds:
        raise InvalidArgument("page_token is not from an export")
    while kind != RECORD:
        selection = Selection(workspace.namespace, kind, after=after(key), limit=_ENTRIES_A_PAGE)
        if page := _fitting(workspace.store.scan(selection)):
            shown = history.portable(workspace, page) if kind == CHANGE else page
            entries = tuple(model.SideEntry(kind=e.kind, key=e.key, body=e.body) for e in shown)
            token = page_token(f"{kind}:{page[-1].key}")
            return model.ExportResult(entries=entries, next_page_token=token)
        kind, key = kinds[kinds.index(kind) + 1], ""
    selection = workspace.visible._replace(after=after(key))
    records, more = read_page(workspace, selection, MAX_PAGE_RECORDS)
    token = page_token(f"{RECORD}:{records[-1].id}") if more else ""
    return model.ExportResult(records=records, next_page_token=token)


def _fitting(entries: Iterable[Entry]) -> list[Entry]:
    page: list[Entry] = []
    room = MAX_MESSAGE_BYTES
    for entry in entries:
        room -= len(entry.body.encode()) + 2000
        if room < 0 and page:
            break
        page.append(entry)
    return page


def import_records(workspace: Workspace, request: model.ImportRequest) -> model.ImportResult:
    if len(request.records) + len(request.entries) > MAX_PAGE_RECORDS:
        raise InvalidArgument(f"records: one import takes at most {MAX_PAGE_RECORDS:,}")
    held = request.review or workspace.options.review
    if held and request.entries:
        raise InvalidArgument("entries cannot be held for review: import them with review off")
    side_entries = [checked_entry(entry, workspace.namespace) for entry in request.entries]
    entries = made_ahead(_prepared, workspace, request.records, held)
    if entries is None:
        entries = _prepared(workspace, request.records, held, side_entries)
    stored = workspace.store.insert_many(entries)
    # Where the id was only derived, another that also follows from the record will do.
    renamed = {
        n: _under_second_id(workspace, given, entries[n])
        for n, given in enumerate(request.records)
        if not (stored[n] or given.id or _is_stored(workspace, given, entries[n]))
    }
    if renamed:
        stored_now = workspace.store.insert_many(list(renamed.values()))
        for n, was_stored in zip(renamed, stored_now, strict=True):
            entries[n], stored[n] = renamed[n], was_stored
    conflicts = tuple(
        entry.key
        for given, entry, was_stored in zip(request.records, entries, stored, strict=True)
        if not (was_stored or _is_stored(workspace, given, entry))
    )
    skipped = len(entries) - sum(stored) - len(conflicts)
    return model.ImportResult(imported=sum(stored), skipped=skipped, conflicts=conflicts)


def _prepared(
    workspace: Workspace,
    given: Sequence[MemoryRecord],
    held: bool,
    side_entries: Sequence[Entry] = (),
) -> list[Entry]:
    """Side entries are stored between checking and indexing, as they may bring a policy."""
    records = [_filled(workspace, record, held) for record in given]
    if side_entries:
        _store_side_entries(workspace, side_entries)
    return [
        workspace.entry(_classified(workspace, original, record, vector), vector)
        for original, record, vector in zip(given, records, workspace.vectors(records), strict=True)
    ]


def _under_second_id(workspace: Workspace, given: MemoryRecord, entry: Entry) -> Entry:
    record = decode_record(entry)
    mark = digest(record.type, record.scope, record.owner, *texts_of(record))
    id = with_suffix(record.id, digest(mark, given.created_at.isoformat())[:10])
    return workspace.entry(amended(record, id=id), entry.vector)


def _filled(workspace: Workspace, given: MemoryRecord, held: bool) -> MemoryRecord:
    """`given` with what it left out filled in, and checked as any write is."""
    scope = member_of(MemoryScope, given.scope, "scope")
    given = _in_utc(given)
    dates = [at for at in (given.created_at, given.updated_at) if at != UNDATED]
    created_at, updated_at = (dates[0], dates[-1]) if dates else (workspace.now, workspace.now)
    record = amended(
        given,
        id=given.id if is_valid_id(given.id) else derive_id(given.content, given.title, given.id),
        type=member_of(model.MemoryType, given.type, "type"),
        scope=scope,
        tags=tuple(dict.fromkeys(given.tags)),
        status=RecordStatus.PENDING if held else given.status,
        created_at=created_at,
        updated_at=updated_at,
        date_estimated=given.date_estimated or not dates,
        owner=(given.owner if scope != MemoryScope.GLOBAL else "")
        or owner_for(scope, workspace.writer),
    )
    try:
        return complete(seen_at(record, workspace.now), workspace.options.count_tokens)
    except InvalidArgument as error:
        raise type(error)(f"{error} (in the record {record.id!r})") from None


def _in_utc(value: Any) -> Any:
    """`value` with every time in it moved to UTC. One with no zone is read as UTC."""
    if isinstance(value, datetime):
        check_date(value)
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    moved = {name: _in_utc(item) for name, item in vars(value).items() if isinstance(item, _DATED)}
    vars(copy := object.__new__(type(value))).update(vars(value), **moved)
    return copy


def _classified(
    workspace: Workspace, given: MemoryRecord, record: MemoryRecord, vector: bytes
) -> MemoryRecord:
    """Only a record that was never stored has no version; an exported one keeps its sector."""
    if given.version:
        return record
    chosen = given.sector_chosen or given.sector != MemoryRecord.sector
    sector = given.sector if chosen else workspace.classify(record.content, vector)
    importance = float(given.importance)
    if importance == MemoryRecord.importance:
        importance = importance_for(given.kind, sector, workspace.policy)
    return amended(record, sector=sector, sector_chosen=chosen, importance=importance)


def _is_stored(workspace: Workspace, given: MemoryRecord, entry: Entry) -> bool:
    """Whether the record at this entry's key is the one that was given."""
    if (occupant := workspace.store.get(workspace.namespace, RECORD, entry.key)) is None:
        return False
    ours, theirs = decode_record(entry), decode_record(occupant)
    compared = _IDENTITY if given.created_at == UNDATED else (*_IDENTITY, "created_at")
    return theirs.owner in ("", ours.owner) and all(
        getattr(ours, name) == getattr(theirs, name) for name in compared
    )


def checked_entry(given: model.SideEntry, namespace: str = model.DEFAULT_NAMESPACE) -> Entry:
    check_name(given.key, "entries.key")
    if given.kind not in _EXPORTED_KINDS[:-1] or not given.key:
        raise InvalidArgument(f"entries: {given.kind!r:.60} is not a kind that can be imported")
    try:
        if len(given.body.encode()) > 8 * MAX_MESSAGE_BYTES:  # JSON in JSON can grow sevenfold.
            raise InvalidArgument("it is too large")
        entry = Entry.of(namespace, given.kind, given.key, given.body)
        values = json.loads(entry.body)
        if entry.kind == SETTINGS:
            check_policy(from_json(model.Policy, values["policy"]))
            check_policy((settings := parse_settings(entry.body)).policy)
            for name in (*settings.archived_projects, settings.embedder):
                check_name(name, "settings")
        elif entry.kind == RECEIPT:
            receipts.check(values)
        elif entry.kind == CHANGE:
            history.check(entry)
            entry = history.without_keepsake(entry)
    except (ValueError, TypeError, KeyError, RecursionError, MemoryProtocolError) as error:
        problem = error if isinstance(error, MemoryProtocolError) else "it is malformed"
        raise InvalidArgument(f"entries: {given.kind} {given.key!r}: {problem}") from None
    return entry


def _store_side_entries(workspace: Workspace, entries: Sequence[Entry]) -> None:
    workspace.store.insert_many([entry for entry in entries if entry.kind != SETTINGS])
    for imported in (parse_settings(e.body) for e in entries if e.kind == SETTINGS):
        before = workspace.policy
        workspace.change_settings(partial(_merged, imported))
        if workspace.policy != before:
            workspace.reindex()


def _merged(imported: Settings, ours: Settings) -> Settings:
    """A policy that someone set here stays. Vectors don't travel, so neither does the embedder."""
    return ours._replace(
        policy=imported.policy if ours.policy == model.Policy() else ours.policy,
        archived_projects=tuple(sorted({*ours.archived_projects, *imported.archived_projects})),
    )
