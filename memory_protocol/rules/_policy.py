"""The ranges within which a policy makes sense."""

from dataclasses import fields, is_dataclass

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Policy

_SHARE = (0, 1)
_DAYS = (0.001, 100_000)
_RANGES: dict[str, tuple[float, float]] = {
    "half_life_days": _DAYS,
    "lasting_factor": (1, 1000),
    "ladder_days": _DAYS,
    "sector_modifiers": (-1, 1),
    "repeat_hours": (0, 100_000),
    "spacing_hours": (0, 100_000),
    "rungs_per_use": (0, 32),
    "procedural_rungs_per_use": (0, 32),
    "max_hops": (0, 8),
    "burst_gap_minutes": (0, 100_000),
    "working_items": (1, 10_000),
    "partition_size": (1, 10_000),
    "crystal_episodes": (2, 1000),
    "crystal_uses": (1, 1_000_000),
}
_MAX_RUNGS = 32


def check_policy(policy: Policy) -> None:
    """Raise `InvalidArgument`, naming the figure, if one is out of range."""
    for field in fields(policy):
        value = getattr(policy, field.name)
        several = vars(value).values() if is_dataclass(value) else value
        low, high = _RANGES.get(field.name, _SHARE)
        number = int if field.type is int else int | float
        for figure in [value] if isinstance(value, int | float | str) else several:
            if not isinstance(figure, number) or not low <= figure <= high:
                kind = "a whole number" if number is int else "a number"
                raise InvalidArgument(f"policy.{field.name} must be {kind} from {low} to {high}")
    ladder = list(policy.ladder_days)
    if len(ladder) > _MAX_RUNGS or ladder != sorted(set(ladder)):
        raise InvalidArgument(f"policy.ladder_days must rise, in at most {_MAX_RUNGS} rungs")
