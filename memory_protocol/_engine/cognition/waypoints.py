"""Joins similar records in both directions, and marks the new ones as dealt with."""

from collections import defaultdict
from collections.abc import Sequence

from memory_protocol._engine.cognition.lessons import group
from memory_protocol._engine.cognition.survey import Seen
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended, digest
from memory_protocol.store._card import MENTION, UNCONSOLIDATED, mentions_in, state_of
from memory_protocol.store._codec import decode_record, record_body
from memory_protocol.store._entry import Entry, Selection, State

MOST_WAYPOINTS = 8
_WRITES_AT_ONCE = 250
"""Few enough that another process never waits long for the store."""


def count_new(seen: Sequence[Seen]) -> int:
    return sum(key not in record.waypoints for _, record, keys in seen for key in keys)


def join(workspace: Workspace, seen: Sequence[Seen]) -> None:
    arriving = defaultdict(list)
    for _, record, waypoints in seen:
        for key in waypoints:
            arriving[key].append(record)

    def joined(record: MemoryRecord, own: Sequence[str]) -> tuple[str, ...]:
        others = (
            other.id for other in arriving.get(record.id, ()) if group(other) == group(record)
        )
        return tuple(dict.fromkeys((*own, *others)))[:MOST_WAYPOINTS]

    changes = []
    earlier = tuple(arriving.keys() - {record.id for _, record, _ in seen})
    ends = Selection(workspace.namespace, keys=earlier, states=(State.CANONICAL,))
    for entry in workspace.store.scan(ends):
        record = decode_record(entry)
        waypoints = joined(record, record.waypoints)
        if len(waypoints) > len(record.waypoints) and not record.revision:
            changes.append((entry, amended(record, waypoints=waypoints)))
    # The marks come last, so that a sleep which is killed here starts these records again.
    for entry, record, own in seen:
        changes.append((entry, amended(record, waypoints=joined(record, own), consolidated=True)))
    save(workspace, changes)


def save(workspace: Workspace, changes: Sequence[tuple[Entry, MemoryRecord]]) -> int:
    """Store records whose text is as it was, skipping any that changed since it was read."""
    saved = 0
    for start in range(0, len(changes), _WRITES_AT_ONCE):
        some = changes[start : start + _WRITES_AT_ONCE]
        saved += sum(workspace.store.replace_many([(_entry(*c), c[0].version) for c in some]))
    return saved


def _entry(old: Entry, record: MemoryRecord) -> Entry:
    """What `encode_record` would give, without reading the text's terms again."""
    assert old.card
    dropped = (MENTION, UNCONSOLIDATED) if record.consolidated else MENTION
    labels = (*(x for x in old.card.labels if not x.startswith(dropped)), *mentions_in(record))
    card = old.card._replace(
        state=str(state_of(record)),
        labels=labels,
        links=tuple(dict.fromkeys((*record.links, *record.waypoints))),
    )
    body = record_body(record)
    return old._replace(version=digest(body), body=body, card=card)
