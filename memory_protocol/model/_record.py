"""The record, and the values that it is made of."""

from collections.abc import Mapping
from dataclasses import field
from datetime import UTC, datetime
from typing import Annotated

from memory_protocol.errors import InvalidArgument
from memory_protocol.model._fields import NO_PAIRS, Field, fields_of
from memory_protocol.model._taxonomy import Kind, MemoryScope, MemoryType, RecordStatus, Sector
from memory_protocol.model._value import value

__all__ = ["NEVER", "UNDATED", "Caller", "MemoryRecord", "Provenance", "Revision", "Score", "Usage"]

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
"""Stands for "no time given" in a record that is yet to be imported."""
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
"""As an `expires_at`, this or any later time means none."""

_MAX_NAME_BYTES = 1024


def check_name(value: object, field: str) -> None:
    """Refuse what cannot serve as a key in every store: a project, a session, a namespace."""
    if not isinstance(value, str):
        raise InvalidArgument(f"{field} must be text, not {type(value).__name__}")
    if not value.isprintable() and any(c < " " or "\ud800" <= c <= "\udfff" for c in value):
        raise InvalidArgument(f"{field} must be valid text with no control characters")
    if len(value.encode()) > _MAX_NAME_BYTES:
        raise InvalidArgument(f"{field} is longer than {_MAX_NAME_BYTES} bytes")


@value
class Caller:
    """Who is calling. It decides what is visible, and who owns a scoped write."""

    project: str = ""
    session: str = ""
    ancestors: tuple[str, ...] = ()
    """The sessions that this one descends from; it sees their records too."""
    turn: str = ""
    writer: str = ""
    repository: str = ""
    """What `project` is a clone of. Clones of one repository see each other's records."""

    def __post_init__(self) -> None:
        given = self.ancestors
        object.__setattr__(self, "ancestors", (given,) if isinstance(given, str) else tuple(given))
        if len(self.ancestors) > 64:
            raise InvalidArgument("ancestors lists more than 64 sessions")
        for name in ("project", "session", "turn", "writer", "repository"):
            check_name(getattr(self, name), name)
        for ancestor in self.ancestors:
            check_name(ancestor, "ancestors")


@value
class Provenance:
    """Who first wrote a record. It never changes."""

    session: str = ""
    turn: str = ""
    writer: str = ""


@value
class Revision:
    """An update that waits for review beside the approved text."""

    content: str
    title: str = ""
    summary: str = ""
    tags: tuple[str, ...] = ()
    payload: str = ""
    metadata: Mapping[str, str] = field(default=NO_PAIRS, hash=False)
    expires_at: datetime | None = None
    proposed_at: datetime
    proposed_by: str = ""
    base: str = ""
    """Opaque. It stands for the approved text that this was proposed over."""


@value
class Usage:
    """What deliberate use has done to a record."""

    strength: float
    """Salience at the moment of `used_at`."""
    used_at: datetime
    count: int = 1
    rungs: int = 0
    """How many rungs spaced use has moved the half-life up the ladder."""


@value
class Score:
    """Why a record ranks where it does in one Recall.

    `total` is `max((text + vector + context + date) * label, link) * files * weight`,
    held under its successor's if the record is superseded.
    """

    total: float
    text: float = 0.0
    """From the words that it shares with the query."""
    vector: float = 0.0
    """From closeness of meaning."""
    context: float = 0.0
    """From matches that were written in the same burst."""
    date: float = 0.0
    """From being written or edited at a time that the query names."""
    label: float = 1.0
    """Above 1 when it is a turn of a conversation, and the query names its speaker."""
    link: float = 0.0
    """What reached it along links and waypoints, from the record `via`."""
    via: str = ""
    files: float = 1.0
    """Above 1 when it mentions a file being worked on."""
    weight: float = 1.0
    """From importance and salience. Without a query, the weight itself."""
    terms: tuple[str, ...] = ()
    """The query's terms that it holds."""
    changed_by: str = ""
    """A later record that seems to change this one. It is a guess, and they are ranked together."""
    significance: float = 0.0
    """With `strict`: how far the match stands above chance. Unless one reaches 1, none returns."""


@value
class MemoryRecord:
    """One memory. Its type and scope never change: to recategorize, delete and record again."""

    id: str = ""
    type: Annotated[MemoryType, Field(header="type")]
    scope: Annotated[MemoryScope, Field(header="scope")]
    owner: Annotated[str, Field(header="project_key")] = ""
    """The project or session that it belongs to. Empty means every project that opens the store."""
    content: Annotated[str, Field("text")]
    title: Annotated[str, Field("text", "name title", limit=1000)] = ""
    summary: Annotated[str, Field("text", "description summary", limit=4000)] = ""
    tags: Annotated[tuple[str, ...], Field("text", "tags", limit=64)] = ()
    payload: Annotated[str, Field("text", "payload")] = ""
    """An application's own text, kept with the record but never searched or counted."""
    metadata: Annotated[Mapping[str, str], Field("text", "meta", limit=64)] = field(
        default=NO_PAIRS, hash=False
    )
    """An application's own keys and values, to filter by. They are never searched."""
    expires_at: Annotated[datetime | None, Field("text", "expires_at")] = None
    """From then on Recall leaves it out, and Purge deletes it."""
    status: RecordStatus = RecordStatus.CANONICAL
    revision: Revision | None = None
    created_at: Annotated[datetime, Field(header="created created_at date")] = UNDATED
    updated_at: Annotated[datetime, Field(header="modified updated updated_at")] = UNDATED
    date_estimated: bool = False
    """The writer gave no date, so `created_at` is only when the store first saw it."""
    provenance: Provenance = Provenance()
    alias: Annotated[str, Field(header="alias")] = ""
    """The id that it asked for, when that was taken. Links to that name can still reach it."""
    receipt: str = ""
    """A digest of the idempotency key that it was recorded with."""

    tokens: Annotated[int, Field("derived")] = 0
    links: Annotated[tuple[str, ...], Field("derived")] = ()
    version: Annotated[str, Field("derived")] = ""
    """Opaque. It changes with the text, and never with use."""

    # Cognition.
    sector: Annotated[Sector, Field(header="sector")] = Sector.SEMANTIC
    sector_chosen: bool = False
    """The writer named the sector; it was not classified."""
    kind: Annotated[Kind | None, Field(header="kind")] = None
    importance: Annotated[float, Field(header="importance")] = 0.75
    pinned: Annotated[bool, Field(header="pinned")] = False
    archived: bool = False
    faded: bool = False
    """It was sleep that archived it, so a query that matches it strongly still recalls it."""
    supersedes: Annotated[str, Field(header="supersedes")] = ""
    superseded_by: Annotated[str, Field(header="superseded_by")] = ""
    usage: Usage | None = None
    aged_from: datetime | None = None
    """When its dates were found to lie in the future. While they do, it fades from this time."""
    waypoints: Annotated[tuple[str, ...], Field(limit=1000)] = ()
    """The ids of similar records, joined by sleep."""
    sources: Annotated[tuple[str, ...], Field(header="sources", limit=1000)] = ()
    """The ids of the episodes that it was crystallized from."""
    consolidated: bool = False
    """Sleep has dealt with its current text."""

    salience: Annotated[float, Field("read")] = 1.0
    relevance_score: Annotated[float | None, Field("read")] = None
    score: Annotated[Score | None, Field("read")] = None
    mount: Annotated[str, Field("read")] = ""
    """Which store it is from, when several are read as one."""


FIELDS = fields_of(MemoryRecord)
TEXT = tuple(name for name, field in FIELDS.items() if field.role == "text")
DERIVED = tuple(name for name, field in FIELDS.items() if field.role == "derived")
NEVER_STORED = tuple(name for name, field in FIELDS.items() if field.role == "read")
