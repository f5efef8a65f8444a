"""Requests and results of the extensions, but for `cognition` and `context`."""

from datetime import datetime
from enum import StrEnum

from memory_protocol.model._record import MemoryRecord
from memory_protocol.model._request import IdRequest, Request
from memory_protocol.model._taxonomy import Extension, MemoryScope, MemoryType
from memory_protocol.model._value import value

__all__ = [
    "Change",
    "ChangeAction",
    "CountResult",
    "EraseUserRequest",
    "ExportRequest",
    "ExportResult",
    "FindSimilarRequest",
    "FindSimilarResult",
    "ImportRequest",
    "ImportResult",
    "Link",
    "ListChangesRequest",
    "ListChangesResult",
    "ListLinksRequest",
    "ListLinksResult",
    "ListUsersRequest",
    "ListUsersResult",
    "ListVersionsRequest",
    "ListVersionsResult",
    "MoveProjectRequest",
    "SideEntry",
    "UndoRequest",
]


@value
class FindSimilarRequest(Request):
    """Look for records of one type and scope that say nearly what `content` says."""

    type: MemoryType
    scope: MemoryScope
    content: str


@value
class FindSimilarResult:
    """The closest first."""

    duplicates: tuple[MemoryRecord, ...] = ()
    """They say the same thing."""
    may_supersede: tuple[MemoryRecord, ...] = ()
    """They look like the same fact with another value."""


@value
class ListLinksRequest(Request):
    """List the links from and to one record or, with no id, all links."""

    id: str = ""
    dangling_only: bool = False
    page_token: str = ""


@value
class Link:
    """A `[[name]]` in the record `source`. It dangles when `target` is empty."""

    source: str
    name: str
    target: str = ""


@value
class ListLinksResult:
    """One page, which may be empty without being the last."""

    links: tuple[Link, ...] = ()
    next_page_token: str = ""


@value
class SideEntry:
    """Something other than a record that a namespace holds: its policy, an earlier version."""

    kind: str
    key: str
    body: str


@value
class ExportRequest(Request):
    """Read one page of what the caller sees. With no caller: everything, side entries too."""

    page_token: str = ""


@value
class ExportResult:
    """One page, which may be empty without being the last."""

    records: tuple[MemoryRecord, ...] = ()
    entries: tuple[SideEntry, ...] = ()
    next_page_token: str = ""


@value
class ImportRequest(Request):
    """Store records as they are. A missing id, date or owner is filled in."""

    records: tuple[MemoryRecord, ...] = ()
    entries: tuple[SideEntry, ...] = ()
    review: bool = False

    def extensions_needed(self) -> dict[str, Extension]:
        needed = super().extensions_needed()
        for name, extension in (("metadata", Extension.METADATA), ("expires_at", Extension.TIME)):
            if any(getattr(record, name, None) for record in self.records):
                needed[name] = extension
        return needed


@value
class ImportResult:
    """What became of the records. Nothing is ever overwritten."""

    imported: int = 0
    skipped: int = 0
    """They were there already."""
    conflicts: tuple[str, ...] = ()
    """Ids that a different record holds; these were not imported."""


class ChangeAction(StrEnum):
    """What a change did."""

    RECORD = "record"
    UPDATE = "update"
    DELETE = "delete"
    UNDO = "undo"


@value
class Change:
    """A write that can be undone."""

    id: str
    record_id: str
    action: ChangeAction
    at: datetime
    writer: str = ""


@value
class ListChangesRequest(Request):
    """List the changes to one record or, with no id, to all that the caller sees."""

    id: str = ""
    limit: int = 0
    """0 is 100, and the most is 1,000."""


@value
class ListChangesResult:
    """The newest first."""

    changes: tuple[Change, ...] = ()


@value
class UndoRequest(Request):
    """Undo a change: the one with this id, the latest to this record, or the latest of all."""

    id: str = ""


@value
class ListVersionsRequest(IdRequest):
    """Read one page of a record's versions: the current one, and those that changes have kept."""

    page_token: str = ""


@value
class ListVersionsResult:
    """The newest first. Each has the time at which it was written as `updated_at`."""

    versions: tuple[MemoryRecord, ...] = ()
    next_page_token: str = ""


@value
class MoveProjectRequest(Request):
    """Give every record of one project key to another, as after renaming a folder."""

    old_project: str
    new_project: str


@value
class ListUsersRequest(Request):
    """Ask which users of this tenant have written and not been erased."""

    page_size: int = 0
    page_token: str = ""


@value
class ListUsersResult:
    """One page of names."""

    names: tuple[str, ...] = ()
    next_page_token: str = ""


class EraseUserRequest(Request):
    """Erase all that is kept in `namespace`, which must be a user's."""


@value
class CountResult:
    """How many records a call changed."""

    count: int = 0
