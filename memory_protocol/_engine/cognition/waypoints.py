"""Joins similar records in both directions, and marks the new ones as dealt with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memory_protocol._engine.cognition.likeness import Group, group
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended, digest
from memory_protocol.store._card import MENTION, UNCONSOLIDATED, mentions_in, state_of
from memory_protocol.store._codec import decode_record, record_body
from memory_protocol.store._entry import Entry, Selection, State

MOST_WAYPOINTS = 8
_ENDS_AT_ONCE = 1000

_Arriving = Mapping[tuple[Group, str], Sequence[str]]
"""By a record's group and id, the new records that lead to it."""


class Joined(NamedTuple):
    marked: list[tuple[Entry, str]]
    """Each new record as it is to be stored, and the version that it replaces."""
    earlier: _Arriving
    added: int
    named: set[str]
    """The ids that storing this may write into other records."""


def join(seen: Sequence[tuple[Entry, MemoryRecord, Sequence[str]]]) -> Joined:
    """`seen` gives each new record with the waypoints that it chose."""
    arriving = defaultdict(list)
    for _, record, own in seen:
        for key in own:
            arriving[group(record), key].append(record.id)
    marked = []
    for entry, record, own in seen:
        waypoints = _capped(own, arriving.pop((group(record), record.id), ()))
        marked.append(replacing(entry, amended(record, waypoints=waypoints, consolidated=True)))
    added = [key for _, record, own in seen for key in own if key not in record.waypoints]
    named = {*added, *(record.id for _, record, own in seen if own)}
    return Joined(marked, arriving, len(added), named)


def save(workspace: Workspace, joined: Joined) -> None:
    """A record that has changed since it was read is left for the next sleep."""
    keys = tuple(key for _, key in joined.earlier)
    ends = Selection(workspace.namespace, keys=keys, states=(State.CANONICAL,))
    for page in workspace.pages(ends, _ENDS_AT_ONCE):
        changes = []
        for entry in page:
            record = decode_record(entry)
            both = _capped(record.waypoints, joined.earlier.get((group(record), record.id), ()))
            if len(both) > len(record.waypoints) and not record.revision:
                changes.append(replacing(entry, amended(record, waypoints=both)))
        workspace.store.replace_many(changes)
    # The marks come last and together, so that after a kill the same batch is begun again.
    workspace.store.replace_many(joined.marked)


def _capped(own: Sequence[str], arriving: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*own, *arriving)))[:MOST_WAYPOINTS]


def replacing(old: Entry, record: MemoryRecord) -> tuple[Entry, str]:
    """For `replace_many`: a record whose text is as it was, so its terms are not read again."""
    assert old.card
    dropped = (MENTION, UNCONSOLIDATED) if record.consolidated else MENTION
    labels = (*(x for x in old.card.labels if not x.startswith(dropped)), *mentions_in(record))
    card = old.card._replace(
        state=str(state_of(record)),
        labels=labels,
        links=tuple(dict.fromkeys((*record.links, *record.waypoints))),
    )
    body = record_body(record)
    return old._replace(version=digest(body), body=body, card=card), old.version
