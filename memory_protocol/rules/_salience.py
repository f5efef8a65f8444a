"""How a record fades. It is worked out when read; nothing is rewritten as time passes."""

from datetime import datetime

from memory_protocol.model import Kind, MemoryRecord, MemoryType, Policy, Sector

SECONDS_A_DAY = 86_400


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


def anchor_of(record: MemoryRecord) -> tuple[float, datetime]:
    """The strength and the moment that decay starts from: the last use or the last edit."""
    if record.usage and record.usage.used_at >= record.updated_at:
        return record.usage.strength, record.usage.used_at
    return 1.0, record.updated_at


def salience_at(record: MemoryRecord, now: datetime, policy: Policy) -> float:
    """How present the record is at `now`, within 0 to 1."""
    half_life = half_life_days(record, policy)
    if half_life is None:
        return 1.0
    strength, anchor = anchor_of(record)
    days = max(0.0, (now - anchor).total_seconds() / SECONDS_A_DAY)
    return strength * float(0.5 ** (days / half_life))
