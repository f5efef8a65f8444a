"""The core's requests and results for reading. Fields that need an extension say so."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from typing import ClassVar

from memory_protocol.model._fields import NO_PAIRS
from memory_protocol.model._record import MemoryRecord
from memory_protocol.model._request import IdRequest, Request
from memory_protocol.model._taxonomy import (
    Extension,
    MemoryScope,
    MemoryType,
    RecordStatus,
    Sector,
)
from memory_protocol.model._value import value

__all__ = [
    "Capabilities",
    "GetRecordRequest",
    "LeftOut",
    "ListRecordsRequest",
    "ListRecordsResult",
    "ModelTarget",
    "RecallRequest",
    "RecallResult",
    "Setting",
]


@value
class Setting:
    """One setting that Configure accepts."""

    name: str
    type: str = "string"
    """One of string, number, bool, list_string, list_number, map_string and object."""
    required: bool = False
    sensitive: bool = False
    description: str = ""
    default_json: str | None = None


@value
class Capabilities:
    """What a provider supports."""

    default_token_budget: int = 2000
    types: tuple[MemoryType, ...] = tuple(MemoryType)
    scopes: tuple[MemoryScope, ...] = tuple(MemoryScope)
    ratification: bool = False
    settings: tuple[Setting, ...] = ()
    extensions: tuple[Extension, ...] = ()


@value
class ModelTarget:
    """The model that recalled text is meant for."""

    id: str = ""
    context_window: int = 0
    effective_ceiling: int = 0


@value
class RecallRequest(Request):
    """Ask for the most useful records that fit a budget. Filters combine with AND."""

    token_budget: int = 0
    """0 is the provider's default."""
    types: tuple[MemoryType, ...] = ()
    scopes: tuple[MemoryScope, ...] = ()
    include_pending: bool = False
    files_touched: tuple[str, ...] = ()
    session_id: str = ""
    turn_id: str = ""
    working_directory: str = ""
    model_target: ModelTarget | None = None

    query: str = ""
    """Plain text. With none, the weightiest records come back."""
    tags: tuple[str, ...] = ()
    """A record must have all of them."""
    sectors: tuple[Sector, ...] = ()
    since: datetime | None = None
    """Created at or after this time."""
    until: datetime | None = None
    """Created before this time."""
    strict: bool = False
    """Return only strong matches, and nothing for a query that has none."""
    explain: bool = False
    """Fill each record's `score`."""
    include_archived: bool = False
    metadata: Mapping[str, str] = field(default=NO_PAIRS, hash=False)
    """A record must have each of these keys, with this value."""
    limit: int = 0
    """The most records to return. 0 leaves it to the budget."""
    as_of: datetime | None = None
    """Answer from the records as they were at this time."""

    _extended: ClassVar = dict.fromkeys(
        ("query", "tags", "sectors", "since", "until", "strict", "explain", "limit"),
        Extension.SEARCH,
    ) | {
        "include_archived": Extension.COGNITION,
        "metadata": Extension.METADATA,
        "as_of": Extension.TIME,
    }


@value
class LeftOut:
    """A record that was relevant but did not fit."""

    id: str
    title: str = ""
    summary: str = ""
    """The record's summary, or else the start of its content."""
    tokens: int


@value
class RecallResult:
    """Records in order of relevance, whose tokens sum to at most the budget."""

    records: tuple[MemoryRecord, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    """The best few of the records that did not fit."""
    left_out_count: int = 0
    """How many of the ranked records did not fit. A large store ranks only its best."""
    archived: tuple[LeftOut, ...] = ()
    """The best few archived records, when they match the query and nothing else matches as well."""

    @property
    def tokens(self) -> int:
        """How much of the budget was used."""
        return sum(record.tokens for record in self.records)


@value
class GetRecordRequest(IdRequest):
    """Read one record."""

    as_link: bool = False
    """Resolve `id` as `[[id]]` would be: by id, then by alias, then by title."""

    _extended: ClassVar = {"as_link": Extension.LINKS}


@value
class ListRecordsRequest(Request):
    """Read one page of records, in order of id."""

    types: tuple[MemoryType, ...] = ()
    scopes: tuple[MemoryScope, ...] = ()
    status: RecordStatus | None = None
    """`pending` is the review inbox: it shows a pending revision in place of the approved text."""
    page_size: int = 0
    page_token: str = ""

    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(default=NO_PAIRS, hash=False)

    _extended: ClassVar = {"tags": Extension.SEARCH, "metadata": Extension.METADATA}


@value
class ListRecordsResult:
    """One page. It is the last when `next_page_token` is empty."""

    records: tuple[MemoryRecord, ...] = ()
    next_page_token: str = ""
