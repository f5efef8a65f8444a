"""What each request does, written once above `Store`.

Each function takes a `Workspace` and a request. They load on first use: a hook only recalls.
"""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._engine.records.history import list_changes
    from memory_protocol._engine.records.links import list_links
    from memory_protocol._engine.records.projects import move_project
    from memory_protocol._engine.records.reads import get_record, get_status, list_records
    from memory_protocol._engine.records.similar import find_similar
    from memory_protocol._engine.records.transfer import export_records, import_records
    from memory_protocol._engine.records.undoing import undo
    from memory_protocol._engine.records.writes import (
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
    )

__all__ = [
    "approve_record",
    "delete_record",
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
