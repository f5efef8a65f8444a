"""Moves a project's records to another key."""

from memory_protocol._engine.records import history
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import CountResult, MemoryScope, MoveProjectRequest
from memory_protocol.model._record import check_name
from memory_protocol.rules._derive import amended
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Selection


def move_project(workspace: Workspace, request: MoveProjectRequest) -> CountResult:
    """`workspace` has no caller, since the old key's records are not the caller's any more."""
    old, new = request.old_project, request.new_project
    for field, key in (("old_project", old), ("new_project", new)):
        check_name(key, field)
        if not key:
            raise InvalidArgument(f"{field} is empty")
    if old == new:
        return CountResult()
    moved, contested = 0, True
    owned = Selection(workspace.namespace, audiences=(audience(MemoryScope.PROJECT, old),))
    while contested:  # A record that changed meanwhile is still the old key's, and is read again.
        contested = False
        for page in workspace.pages(owned):
            done = workspace.store.replace_many(
                [
                    (workspace.successor(e, amended(decode_record(e), owner=new)), e.version)
                    for e in page
                ]
            )
            moved += sum(done)
            contested |= not all(done)
    history.hand_over(workspace, old, new)
    if old in workspace.settings.archived_projects:
        workspace.change_settings(
            lambda settings: settings._replace(
                archived_projects=tuple(sorted({*settings.archived_projects, new} - {old}))
            )
        )
    return CountResult(count=moved)
