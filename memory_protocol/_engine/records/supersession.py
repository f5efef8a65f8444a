"""An old record names its successor. The records of one fact form a line, which never forks."""

from collections.abc import Sequence
from contextlib import suppress

from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import MemoryRecord, MemoryScope, RecordStatus
from memory_protocol.rules._derive import amended
from memory_protocol.store._card import SUCCESSOR
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Selection

_NARROWEST_FIRST = (MemoryScope.SESSION, MemoryScope.PROJECT, MemoryScope.GLOBAL)

Move = Sequence[str]
"""The id of a record, the successor that it has, and the one that it is to have."""


def latest_of(workspace: Workspace, name: str, successor: MemoryRecord) -> str:
    """The id that a new record supersedes when it names `name`: the last in that line."""
    entry = workspace.find(name)
    last = [entry.key, *line_from(workspace, entry.key)][-1]
    _check_scope(decode_record(workspace.find(last)), successor)
    return last


def succeeded(workspace: Workspace, old: MemoryRecord, name: str) -> tuple[str, list[Move]]:
    """The id of the record `name`, if that may take the place of `old`, and what else must move.

    If `old` has successors already, the last of them is superseded too.
    """
    _check_scope(old, new := decode_record(workspace.find(name)))
    if new.status == RecordStatus.PENDING:
        raise InvalidArgument(f"superseded_by: {new.id!r} is pending; approve it first")
    if old.id in (line := line_from(workspace, new.id)):
        raise InvalidArgument(f"superseded_by: {old.id!r} would come to supersede itself")
    rivals = workspace.records(line_from(workspace, old.superseded_by)[-1:])
    return new.id, [
        (rival.id, rival.superseded_by, new.id)
        for rival in rivals
        if rival.id not in (old.id, *line) and _may_follow(rival, new)
    ]


def line_from(workspace: Workspace, id: str) -> list[str]:
    """`id` and its successors in order, as far as they exist."""
    line: dict[str, None] = {}
    while id not in line and (entry := workspace.lookup(id)) and entry.card:
        line[id] = None
        id = entry.card.successor
    return list(line)


def predecessors(workspace: Workspace, id: str) -> list[str]:
    """In any project, since a global record may have superseded theirs."""
    selection = Selection(workspace.namespace, labels=(SUCCESSOR + id,))
    return [card.key for card in workspace.store.cards(selection)]


def take_over(workspace: Workspace, id: str, older: Sequence[str]) -> None:
    """Put the record `id` into the line of each older one: last, or before its own successor."""
    for old in older:
        while (ours := line_from(workspace, id)) and id not in (line := line_from(workspace, old)):
            last = next((key for key in reversed(line) if key not in ours), "")
            if not (entry := workspace.lookup(last)):
                break
            record, new = decode_record(entry), workspace.records([id])
            if not (new and _may_follow(record, new[0])):
                break
            if line_from(workspace, old) == line:  # Or `entry` may have gained a successor.
                marked = workspace.successor(entry, amended(record, superseded_by=id))
                workspace.store.replace(marked, entry.version)
    if not workspace.lookup(id):  # It was deleted meanwhile.
        stand_down(workspace, id, "")


def stand_down(workspace: Workspace, id: str, heir: str) -> None:
    """Pass on what the record `id` superseded: to its own successor, or to nothing."""
    for key in predecessors(workspace, id):
        move(workspace, key, id, heir if heir != key else "")


def move(workspace: Workspace, id: str, successor: str, new: str) -> None:
    """Give a record a new successor, unless it has since been given another."""
    with suppress(NotFound):
        workspace.amend(
            id,
            lambda old: amended(old, superseded_by=new) if old.superseded_by == successor else old,
        )


def _may_follow(old: MemoryRecord, new: MemoryRecord) -> bool:
    """Everyone who recalls the old record would see it weakened, so they must see the new one."""
    return _NARROWEST_FIRST.index(new.scope) >= _NARROWEST_FIRST.index(old.scope)


def _check_scope(old: MemoryRecord, new: MemoryRecord) -> None:
    if not _may_follow(old, new):
        raise InvalidArgument(
            f"a {new.scope} record cannot supersede the {old.scope} record {old.id!r}: "
            f"give it the scope '{old.scope}', or let both stand"
        )
