"""Which records sleep archives, and the purge that alone deletes them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from math import log2

from memory_protocol import model
from memory_protocol._engine.records.committing import remove_all
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, MemoryType, Policy, RecordStatus, Sector
from memory_protocol.rules._salience import anchor_of, half_life_days, salience_at
from memory_protocol.store._card import EXPIRING
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import ARCHIVED_STATES, Entry, State

_LASTING_TIERS = (Sector.SEMANTIC, Sector.PROCEDURAL)


def is_archivable(record: MemoryRecord) -> bool:
    """Whether sleep will archive the record once it has faded."""
    return (
        record.type == MemoryType.PROJECT
        and record.status == RecordStatus.CANONICAL
        and not (record.archived or record.pinned or record.sources or record.revision)
        and not (record.sector_chosen and record.sector in _LASTING_TIERS)
    )


def has_faded(record: MemoryRecord, now: datetime, policy: Policy) -> bool:
    return is_archivable(record) and salience_at(record, now, policy) < policy.archive_below


def archives_at(record: MemoryRecord, now: datetime, policy: Policy) -> datetime | None:
    half_life = half_life_days(record, policy)
    if not (half_life and policy.archive_below and is_archivable(record)):
        return None
    strength, anchor = anchor_of(record, now)
    try:
        return anchor + timedelta(half_life * log2(max(strength / policy.archive_below, 1)))
    except OverflowError:
        return None


def purge(workspace: Workspace, request: model.PurgeRequest) -> model.CountResult:
    remove = len if request.dry_run else partial(remove_all, workspace)
    return model.CountResult(count=sum(map(remove, _spent(workspace))))


def _spent(workspace: Workspace) -> Iterator[list[Entry]]:
    """The archived records, then the others that have expired."""
    yield from workspace.pages(workspace.visible._replace(states=ARCHIVED_STATES))
    others = workspace.visible._replace(
        states=tuple({*State} - {*ARCHIVED_STATES}), labels=(EXPIRING,)
    )
    for page in workspace.pages(others):
        yield [entry for entry in page if workspace.has_expired(decode_record(entry))]
