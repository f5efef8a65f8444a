"""An old record names its successor."""

from contextlib import suppress

from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import MemoryRecord, MemoryScope, RecordStatus
from memory_protocol.rules._derive import amended
from memory_protocol.store._card import SUCCESSOR
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Selection

_NARROWEST_FIRST = (MemoryScope.SESSION, MemoryScope.PROJECT, MemoryScope.GLOBAL)


def supersede(workspace: Workspace, id: str, successor: str) -> MemoryRecord:
    """Make `successor` take the place of `id`; with "", nothing does."""
    if successor:
        check_succession(workspace, id, new := decode_record(workspace.find(successor)))
        if new.status == RecordStatus.PENDING:
            raise InvalidArgument(f"superseded_by: {successor!r} is pending; approve it first")
        if id in _line_of_succession(workspace, successor):
            raise InvalidArgument(f"superseded_by: {id!r} would come to supersede itself")
    return _name_successor(workspace, id, successor)


def check_succession(workspace: Workspace, id: str, successor: MemoryRecord) -> None:
    """Everyone who recalls the old record would see it weakened, so they must see the new one."""
    old = decode_record(workspace.find(id))
    if _NARROWEST_FIRST.index(successor.scope) < _NARROWEST_FIRST.index(old.scope):
        raise InvalidArgument(
            f"a {successor.scope} record cannot supersede the {old.scope} record {id!r}: "
            f"give it the scope '{old.scope}', or let both stand"
        )


def take_over(workspace: Workspace, record: MemoryRecord) -> None:
    """Mark the record that this one supersedes, once this one is in force."""
    in_force = record.supersedes and record.status == RecordStatus.CANONICAL
    if in_force and record.supersedes not in _line_of_succession(workspace, record.id):
        with suppress(NotFound):
            _name_successor(workspace, record.supersedes, record.id)


def stand_down(workspace: Workspace, deleted: MemoryRecord) -> None:
    """Pass on what a deleted record superseded: to its own successor, or to nothing."""
    selection = Selection(workspace.namespace, labels=(SUCCESSOR + deleted.id,))
    for page in workspace.pages(selection):
        # A global record may have superseded one of any project.
        audit = Workspace(
            workspace.store, workspace.options, workspace.namespace, None, workspace.now
        )
        for entry in page:
            with suppress(NotFound):
                _name_successor(audit, entry.key, deleted.superseded_by)


def _name_successor(workspace: Workspace, id: str, successor: str) -> MemoryRecord:
    return workspace.amend(
        id,
        lambda old: (
            old if old.superseded_by == successor else amended(old, superseded_by=successor)
        ),
    )


def _line_of_succession(workspace: Workspace, id: str) -> set[str]:
    line: set[str] = set()
    while id not in line and (entry := workspace.lookup(id)) and entry.card:
        line.add(id)
        id = entry.card.successor
    return line
