"""Requests and results of the cognition extension."""

from datetime import datetime

from memory_protocol.model._policy import Policy
from memory_protocol.model._record import MemoryRecord
from memory_protocol.model._request import IdRequest, Request
from memory_protocol.model._taxonomy import Kind, MemoryScope, MemoryType, Sector
from memory_protocol.model._value import value

__all__ = [
    "AdjustRequest",
    "ArchiveProjectRequest",
    "Cluster",
    "CrystallizeRequest",
    "CurvePoint",
    "ExplainRequest",
    "GetPolicyRequest",
    "HoldRequest",
    "ListClustersRequest",
    "ListClustersResult",
    "ListHeldRequest",
    "ListHeldResult",
    "Marker",
    "PolicyResult",
    "PromoteRequest",
    "PurgeRequest",
    "ReinforceRequest",
    "ReleaseRequest",
    "SetPolicyRequest",
    "SleepReport",
    "SleepRequest",
    "Strength",
    "TimelineRequest",
    "TimelineResult",
    "WorkingItem",
]


class ReinforceRequest(IdRequest):
    """Note a deliberate use of a record."""


@value
class AdjustRequest(IdRequest):
    """Change how a record is weighed, leaving its text and version. An absent field stays."""

    sector: Sector | None = None
    kind: Kind | None = None
    importance: float | None = None
    pinned: bool | None = None
    archived: bool | None = None
    superseded_by: str | None = None
    """The id of its successor; empty to have none."""
    undoable: bool = False
    """Keep a change, where the provider keeps any."""


class ExplainRequest(IdRequest):
    """Ask why a record is as strong as it is."""


@value
class CurvePoint:
    """A record's salience at one time, if nobody uses it before then."""

    at: datetime
    salience: float


@value
class Strength:
    """`weight` is `importance * salience * superseded_factor * project_factor`."""

    id: str
    weight: float
    importance: float
    salience: float
    superseded_factor: float = 1.0
    project_factor: float = 1.0
    sector: Sector
    strength: float
    """Salience at `anchor`."""
    anchor: datetime
    half_life_days: float | None = None
    """None for a pinned record."""
    uses: int = 0
    archives_at: datetime | None = None
    """When sleep would first archive it, if ever."""
    at: datetime
    """The moment that these figures are for."""
    curve: tuple[CurvePoint, ...] = ()


@value
class ArchiveProjectRequest(Request):
    """Lower the weight of all of a project's records, or restore it."""

    project: str
    archived: bool = True


class GetPolicyRequest(Request):
    """Read the namespace's policy."""


@value
class SetPolicyRequest(Request):
    """Replace the namespace's policy, and reindex its records."""

    policy: Policy


@value
class PolicyResult:
    """The namespace's cognition settings."""

    policy: Policy
    archived_projects: tuple[str, ...] = ()


@value
class TimelineRequest(Request):
    """List the latest markers or, with a query, those that match it best."""

    query: str = ""
    since: datetime | None = None
    until: datetime | None = None
    limit: int = 0
    """0 is 20."""


@value
class Marker:
    """A burst of related events."""

    label: str
    start: datetime
    end: datetime
    record_ids: tuple[str, ...]


@value
class TimelineResult:
    """The newest first or, with a query, the best match first."""

    markers: tuple[Marker, ...] = ()


@value
class HoldRequest(Request):
    """Put an item in the session's working memory. Nothing reaches the store."""

    content: str
    tags: tuple[str, ...] = ()


@value
class WorkingItem:
    """An item in working memory."""

    id: str
    content: str
    tags: tuple[str, ...] = ()
    held_at: datetime


class ListHeldRequest(Request):
    """List the session's working memory."""


@value
class ListHeldResult:
    """The oldest first."""

    items: tuple[WorkingItem, ...] = ()


class ReleaseRequest(IdRequest):
    """Drop an item from working memory."""


@value
class PromoteRequest(IdRequest):
    """Turn an item of working memory into a record."""

    type: MemoryType
    scope: MemoryScope
    sector: Sector | None = None
    review: bool = False
    undoable: bool = False
    """Keep a change, where the provider keeps any."""


@value
class SleepRequest(Request):
    """Do one bounded step of sleep over the namespace."""

    dry_run: bool = False
    review: bool = False
    page_token: str = ""


@value
class SleepReport:
    """What a sleep did or, in a dry run, would do. It is over when `next_page_token` is empty."""

    examined: int = 0
    waypoints: int = 0
    crystallized: tuple[str, ...] = ()
    """The ids of new lessons."""
    extended: tuple[str, ...] = ()
    """The ids of lessons that gained sources."""
    archived: int = 0
    remaining: int = 0
    """About how many records are still to be examined."""
    next_page_token: str = ""


@value
class ListClustersRequest(Request):
    """Ask for groups of related episodes that an agent could write a lesson about."""

    limit: int = 0
    """0 is 5."""


@value
class Cluster:
    """Related episodes of one type, scope and owner."""

    episodes: tuple[MemoryRecord, ...]
    lesson: MemoryRecord | None = None
    """What was extracted from them so far, if sleep has been there."""


@value
class ListClustersResult:
    """The largest first."""

    clusters: tuple[Cluster, ...] = ()


@value
class CrystallizeRequest(Request):
    """Write the lesson of some episodes, in place of any that was extracted from them."""

    sources: tuple[str, ...]
    content: str
    title: str = ""
    review: bool = False
    undoable: bool = False


@value
class PurgeRequest(Request):
    """Delete the archived and the expired records that the caller sees."""

    dry_run: bool = False
