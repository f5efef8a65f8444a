"""How a record fades. It is worked out when read; nothing is rewritten as time passes."""

from datetime import datetime, timedelta

from memory_protocol.model import Kind, MemoryRecord, MemoryType, Policy, Sector
from memory_protocol.rules._derive import amended

SECONDS_A_DAY = 86_400
CLOCK_SLACK = timedelta(days=1)
"""A date may be this far ahead through time zones and clocks that differ."""


def importance_for(kind: Kind | None, sector: Sector, policy: Policy) -> float:
    """The importance of a record whose writer gave none."""
    if kind is None:
        return policy.default_importance
    total: float = getattr(policy.kind_importance, kind) + getattr(policy.sector_modifiers, sector)
    return min(1.0, max(0.0, round(total, 9)))


def importance_in(record: MemoryRecord, sector: Sector, policy: Policy) -> float:
    """The importance of `record` once it is in `sector`. One that its writer gave stays."""
    if record.importance == importance_for(record.kind, record.sector, policy):
        return importance_for(record.kind, sector, policy)
    return record.importance


def half_life_days(record: MemoryRecord, policy: Policy) -> float | None:
    """Days until its salience halves; None if it is pinned."""
    if record.pinned:
        return None
    days: float = getattr(policy.half_life_days, record.sector)
    if record.type != MemoryType.PROJECT:
        days *= policy.lasting_factor
    if record.usage is None:
        return days
    climbed = [rung for rung in policy.ladder_days if rung > days][: record.usage.rungs]
    return climbed[-1] if climbed else days


def anchor_of(record: MemoryRecord, now: datetime | None = None) -> tuple[float, datetime]:
    """The strength and the moment that decay starts from: the last use or the last edit.

    While that lies ahead, it is when this was first seen.
    """
    usage, stated = record.usage, _last_touched(record)
    at = record.aged_from if record.aged_from and (not now or is_ahead(stated, now)) else stated
    return (usage.strength if usage and usage.used_at == at else 1.0), at


def is_ahead(at: datetime, now: datetime) -> bool:
    return at - now > CLOCK_SLACK


def seen_at(record: MemoryRecord, now: datetime) -> MemoryRecord:
    """`record` with the `aged_from` that it should have `now`; the same object if it has."""
    since = min(record.aged_from or now, now) if is_ahead(_last_touched(record), now) else None
    return record if since == record.aged_from else amended(record, aged_from=since)


def _last_touched(record: MemoryRecord) -> datetime:
    return max(record.updated_at, record.usage.used_at) if record.usage else record.updated_at


def salience_at(record: MemoryRecord, now: datetime, policy: Policy) -> float:
    """How present the record is at `now`, within 0 to 1."""
    half_life = half_life_days(record, policy)
    if half_life is None:
        return 1.0
    strength, anchor = anchor_of(record, now)
    days = max(0.0, (now - anchor).total_seconds() / SECONDS_A_DAY)
    return strength * float(0.5 ** (days / half_life))
