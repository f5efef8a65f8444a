"""The table of a provider's calls on memory, from which the network doors are built."""

from enum import StrEnum
from typing import Any, NamedTuple, get_type_hints

from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.model import Extension, Request


class Role(StrEnum):
    """What a token may do. Each role includes those before it."""

    READ = "read"
    WRITE = "write"
    REVIEW = "review"


class Operation(NamedTuple):
    name: str
    """The `MemoryProvider` method."""
    request: type[Request]
    result: type[Any]
    extension: Extension | None
    role: Role
    """The least role that may call it. `READ` operations change nothing."""


def _operation(name: str, extension: Extension | None, role: Role) -> Operation:
    hints = get_type_hints(getattr(MemoryProvider, name))
    return Operation(name, hints["request"], hints["return"], extension, role)


_TABLE = (
    ("record", None, Role.WRITE),
    ("recall", None, Role.READ),
    ("get_record", None, Role.READ),
    ("list_records", None, Role.READ),
    ("update_record", None, Role.WRITE),
    ("delete_record", None, Role.WRITE),
    ("approve_record", None, Role.REVIEW),
    ("reject_record", None, Role.REVIEW),
    ("move_project", Extension.CALLER, Role.REVIEW),
    ("find_similar", Extension.SEARCH, Role.READ),
    ("list_links", Extension.LINKS, Role.READ),
    ("export_records", Extension.TRANSFER, Role.READ),
    ("import_records", Extension.TRANSFER, Role.WRITE),
    ("list_changes", Extension.HISTORY, Role.READ),
    ("undo", Extension.HISTORY, Role.REVIEW),
    ("get_status", Extension.DETAILS, Role.READ),
    ("reinforce", Extension.COGNITION, Role.WRITE),
    ("adjust", Extension.COGNITION, Role.WRITE),
    ("explain", Extension.COGNITION, Role.READ),
    ("archive_project", Extension.COGNITION, Role.WRITE),
    ("get_policy", Extension.COGNITION, Role.READ),
    ("set_policy", Extension.COGNITION, Role.REVIEW),
    ("timeline", Extension.COGNITION, Role.READ),
    ("hold", Extension.COGNITION, Role.WRITE),
    ("list_held", Extension.COGNITION, Role.READ),
    ("release", Extension.COGNITION, Role.WRITE),
    ("promote", Extension.COGNITION, Role.WRITE),
    ("sleep", Extension.COGNITION, Role.WRITE),
    ("list_clusters", Extension.COGNITION, Role.READ),
    ("crystallize", Extension.COGNITION, Role.WRITE),
    ("purge", Extension.COGNITION, Role.REVIEW),
)

OPERATIONS = {row[0]: _operation(*row) for row in _TABLE}
