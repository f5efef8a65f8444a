"""What to say unasked: a strong match's text, a pointer to a weaker one, or nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from memory_protocol._engine.recall.strict import STRONG
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._turns import is_turn

_MOST_NOTES = 8
# A wrong guess costs a note's length, so a longer note must be more significant to be shown.
_SHORT_TOKENS, _LONG_TOKENS = 50, 300
_SHOWN_SHARE, _POINTED_SHARE = 0.6, 0.15
"""Of the best match's significance."""


class Tiers(NamedTuple):
    shown: list[MemoryRecord]
    significant: list[MemoryRecord]
    """Those that are a reason to speak at all."""
    worth_naming: list[MemoryRecord]


def tiers_of(records: Sequence[MemoryRecord], current: Sequence[MemoryRecord]) -> Tiers:
    """Sorts the `current` ones among the `records` of a strict Recall."""
    significance = _significances(records)
    # What was only said in passing speaks up on a strong match alone.
    heard = [r for r in current if significance[r.id] >= STRONG or not is_turn(r)]
    best = max((significance[record.id] for record in heard), default=0.0)
    return Tiers(
        [r for r in heard if significance[r.id] >= max(_needed(r), _SHOWN_SHARE * best)],
        [r for r in heard if significance[r.id] >= max(1, _SHOWN_SHARE * best)],
        [r for r in heard if significance[r.id] >= _POINTED_SHARE * best][:_MOST_NOTES],
    )


def _needed(record: MemoryRecord) -> float:
    length = (record.tokens - _SHORT_TOKENS) / (_LONG_TOKENS - _SHORT_TOKENS)
    return 1 + (STRONG - 1) * min(max(length, 0), 1)


def _significances(records: Sequence[MemoryRecord]) -> dict[str, float]:
    """A note that replaces or changes another is as significant as that one."""
    found = {record.id: record.score.significance if record.score else 0.0 for record in records}
    for record in reversed(records):  # A successor stands ahead of what it replaces.
        for later in (record.superseded_by, record.score and record.score.changed_by):
            if later and later in found:
                found[later] = max(found[later], found[record.id])
    return found
