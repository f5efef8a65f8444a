"""A record's earlier versions, and a namespace as it was. Both are read from the changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from memory_protocol import model
from memory_protocol._engine.records import changes, history
from memory_protocol._engine.records.changes import Kept, Step
from memory_protocol._engine.records.paging import page_token, position_in
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import MemoryRecord, RecordStatus
from memory_protocol.rules._derive import amended
from memory_protocol.rules._limits import MAX_PAGE_RECORDS, check_date, within_message
from memory_protocol.rules._salience import salience_at
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry, Selection
from memory_protocol.store._store import Store


def list_versions(
    workspace: Workspace, request: model.ListVersionsRequest
) -> model.ListVersionsResult:
    position = position_in(request.page_token) or "0"
    if not (position.isascii() and position.isdigit() and len(position) < 10):
        raise InvalidArgument("page_token is not from a list of versions")
    start = int(position)
    versions = islice(_versions(workspace, history.id_for(workspace, request.id)), start, None)
    page = tuple(within_message(map(workspace.shown, islice(versions, MAX_PAGE_RECORDS))))
    if not (page or start):
        raise NotFound(f"no record has the id {request.id!r:.220}")
    end = start + len(page)
    has_more = page and any(islice(_versions(workspace, page[0].id), end, None))
    return model.ListVersionsResult(
        versions=page, next_page_token=page_token(str(end)) if has_more else ""
    )


def _versions(workspace: Workspace, id: str) -> Iterator[MemoryRecord]:
    latest = ""
    if entry := workspace.lookup(id):
        yield (current := decode_record(entry))
        latest = current.version
    for _, _, before in changes.steps_of(workspace, id):
        if before and before.version != latest:
            latest = before.version
            yield amended(before, revision=None)


def as_it_was(workspace: Workspace, then: datetime) -> Workspace:
    """The caller's records at `then`. One whose text at that time was not kept is left out."""
    check_date(then)
    entries = {entry.key: entry for page in workspace.pages(workspace.visible) for entry in page}
    records = {id: decode_record(entry) for id, entry in entries.items()}
    past = _without(_steps_since(workspace, then), records)
    in_force = {
        id
        for id, record in past.items()
        if record.created_at <= then and record.status == RecordStatus.CANONICAL
    }
    shown: dict[str, Entry] = {}
    earlier = workspace.at(then, _Snapshot(shown))
    for id, record in past.items():
        if max(record.created_at, record.updated_at) > then:
            continue
        was = _unaged(earlier, record, in_force)
        if was == records.get(id):
            shown[id] = entries[id]
        elif id in entries:
            shown[id] = workspace.successor(entries[id], was)
        else:
            shown[id] = workspace.entry(was, workspace.vectors([was])[0])
    return earlier


def _steps_since(workspace: Workspace, then: datetime) -> list[Step]:
    """The newest first."""

    def is_later(kept: Kept) -> bool:
        return datetime.fromisoformat(kept.at) > then

    stored = changes.stored(workspace, None)
    ids = {changes.record_id(entry.key) for entry in stored if is_later(Kept.of(entry))}
    steps = [step for id in ids for step in changes.steps_of(workspace, id) if is_later(step.kept)]
    return sorted(steps, key=lambda step: changes.serial_of(step.entry.key), reverse=True)


def _without(steps: list[Step], current: dict[str, MemoryRecord]) -> dict[str, MemoryRecord]:
    records = dict(current)
    successors = {
        id: record.superseded_by for id, record in records.items() if record.superseded_by
    }
    for entry, kept, before in steps:
        heir = successors.pop(id := changes.record_id(entry.key), "")
        if not before or before.status == RecordStatus.PENDING:  # Then it superseded nothing.
            successors |= {older: heir for older, newer in successors.items() if newer == id}
        successors |= dict.fromkeys(kept.older or (), id)
        successors |= {other: former for other, former, _ in kept.moves or ()}
        if before:
            records[id] = before
            if before.superseded_by:
                successors[id] = before.superseded_by
        else:
            records.pop(id, None)
    return {id: amended(r, superseded_by=successors.get(id, "")) for id, r in records.items()}


def _unaged(earlier: Workspace, record: MemoryRecord, in_force: set[str]) -> MemoryRecord:
    """`record` less the supersession, use and fading that came later."""
    if record.superseded_by and record.superseded_by not in in_force:
        record = amended(record, superseded_by="")
    if record.usage and record.usage.used_at > earlier.now:
        record = amended(record, usage=None)
    policy = earlier.policy
    if record.faded and salience_at(record, earlier.now, policy) >= policy.archive_below:
        record = amended(record, archived=False, faded=False)
    return record


class _Snapshot(Store):
    """Records in memory for one request. Only a vector that Recall found missing is written."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self._entries = entries

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        return self._entries.get(key) if kind == RECORD else None

    def scan(self, selection: Selection) -> Iterable[Entry]:
        keys = self._entries.keys() & selection.keys if selection.keys else self._entries
        return selection.apply(self._entries[key] for key in keys)

    def insert(self, entry: Entry) -> bool:
        return True

    def replace(self, entry: Entry, expected_version: str) -> bool:
        self._entries[entry.key] = entry
        return True

    def remove(self, entry: Entry) -> bool:
        return True
