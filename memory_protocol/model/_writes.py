"""The core's requests and results for writing. Fields that need an extension say so."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from typing import ClassVar

from memory_protocol.model._fields import NO_PAIRS
from memory_protocol.model._request import IdRequest, Request
from memory_protocol.model._taxonomy import (
    Extension,
    Kind,
    MemoryScope,
    MemoryType,
    RecordStatus,
    Sector,
)
from memory_protocol.model._value import value

__all__ = [
    "ApproveRecordRequest",
    "DeleteRecordRequest",
    "DeleteResult",
    "PutRequest",
    "RecordRequest",
    "RecordResult",
    "RejectRecordRequest",
    "UpdateRecordRequest",
]

_EXTENDED_WRITE = {
    "summary": Extension.DETAILS,
    "tags": Extension.DETAILS,
    "payload": Extension.DETAILS,
    "metadata": Extension.METADATA,
    "expires_at": Extension.TIME,
    "review": Extension.SAFE_WRITES,
    "undoable": Extension.HISTORY,
}


@value
class RecordRequest(Request):
    """Write a new record. It never overwrites another."""

    type: MemoryType
    scope: MemoryScope
    content: str
    id: str = ""
    """A suggestion. The result gives the id that was really used."""
    title: str = ""

    summary: str = ""
    tags: tuple[str, ...] = ()
    payload: str = ""
    metadata: Mapping[str, str] = field(default=NO_PAIRS, hash=False)
    expires_at: datetime | None = None
    idempotency_key: str = ""
    """Repeating a request with the same key stores one record."""
    review: bool = False
    """Hold this write as pending."""
    undoable: bool = False
    sector: Sector | None = None
    """With none, the content is classified."""
    kind: Kind | None = None
    importance: float | None = None
    pinned: bool = False
    supersedes: str = ""
    """The id of an older record that this one takes the place of."""
    suggest: bool = False
    """Fill the result's `may_supersede`."""

    _extended: ClassVar = (
        _EXTENDED_WRITE
        | {"idempotency_key": Extension.SAFE_WRITES}
        | dict.fromkeys(
            ("sector", "kind", "importance", "pinned", "supersedes", "suggest"),
            Extension.COGNITION,
        )
    )


class PutRequest(RecordRequest):
    """Write the record named `id`: a new one, or new text for the one that has that name.

    Text that is not given is cleared. A sector, kind, importance or pin that is not given stays.
    """


@value
class UpdateRecordRequest(IdRequest):
    """Replace a record's content whole. An absent field stays, and an empty one clears."""

    content: str
    title: str | None = None

    summary: str | None = None
    tags: tuple[str, ...] | None = None
    payload: str | None = None
    metadata: Mapping[str, str] | None = field(default=None, hash=False)
    expires_at: datetime | None = None
    """Any time in the year 9999 clears it."""
    expected_version: str = ""
    """Fail with a conflict unless the record is still at this version."""
    review: bool = False
    undoable: bool = False

    _extended: ClassVar = _EXTENDED_WRITE | {"expected_version": Extension.SAFE_WRITES}


@value
class DeleteRecordRequest(IdRequest):
    """Delete a record and, unless `undoable`, its earlier versions."""

    undoable: bool = False

    _extended: ClassVar = {"undoable": Extension.HISTORY}


@value
class ApproveRecordRequest(IdRequest):
    """Make a pending record or revision canonical."""

    expected_version: str = ""
    """Fail with a conflict unless this is still the version that the review inbox shows."""
    undoable: bool = False
    """Keep a change, where the provider keeps any."""

    _extended: ClassVar = {"expected_version": Extension.SAFE_WRITES}


class RejectRecordRequest(IdRequest):
    """Discard a pending record or revision."""


@value
class RecordResult:
    """The outcome of a write, which is durable by now."""

    id: str
    status: RecordStatus = RecordStatus.CANONICAL
    version: str = ""
    may_supersede: tuple[str, ...] = ()
    """Older records for which this one looks like a new value. Nothing was done to them."""


@value
class DeleteResult:
    """The outcome of a Delete or a Reject."""

    deleted: bool = True
