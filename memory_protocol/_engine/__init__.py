"""What each request does, written once above `Store`.

Each function takes a `Workspace` and a request. They load on first use: a hook only recalls.
"""

from typing import TYPE_CHECKING

from memory_protocol._lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._engine.catch_up import embed_missing
    from memory_protocol._engine.history import list_changes
    from memory_protocol._engine.links import list_links
    from memory_protocol._engine.projects import move_project
    from memory_protocol._engine.reads import get_record, get_status, list_records
    from memory_protocol._engine.similar import find_similar
    from memory_protocol._engine.transfer import export_records, import_records
    from memory_protocol._engine.undoing import undo
    from memory_protocol._engine.writes import (
        approve_record,
        delete_record,
        record,
        reject_record,
        update_record,
    )
else:
    __getattr__ = lazy_attributes(
        __name__,
        ".writes",
        ".reads",
        ".links",
        ".transfer",
        ".history",
        ".undoing",
        ".projects",
        ".similar",
        ".catch_up",
    )

__all__ = [
    "approve_record",
    "delete_record",
    "embed_missing",
    "export_records",
    "find_similar",
    "get_record",
    "get_status",
    "import_records",
    "list_changes",
    "list_links",
    "list_records",
    "move_project",
    "record",
    "reject_record",
    "undo",
    "update_record",
]
