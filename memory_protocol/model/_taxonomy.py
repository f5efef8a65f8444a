"""The protocol's closed vocabularies."""

from enum import StrEnum
from typing import TypeVar

from memory_protocol.errors import InvalidArgument, InvalidScope, InvalidType

__all__ = ["Extension", "Kind", "MemoryScope", "MemoryType", "RecordStatus", "Sector"]


class MemoryType(StrEnum):
    """What kind of knowledge a record is."""

    USER = "user"
    FEEDBACK = "feedback"
    PROJECT = "project"
    REFERENCE = "reference"

    @property
    def default_scope(self) -> "MemoryScope":
        """Who a person is follows them everywhere; all else stays in its project."""
        return MemoryScope.GLOBAL if self is MemoryType.USER else MemoryScope.PROJECT


class MemoryScope(StrEnum):
    """Who recalls a record."""

    SESSION = "session"
    PROJECT = "project"
    GLOBAL = "global"


class RecordStatus(StrEnum):
    """Whether a record is in force or waits for review."""

    CANONICAL = "canonical"
    PENDING = "pending"


class Sector(StrEnum):
    """How a record ages."""

    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PROCEDURAL = "procedural"
    EMOTIONAL = "emotional"
    REFLECTIVE = "reflective"


class Kind(StrEnum):
    """What a record amounts to, which sets its importance."""

    INSIGHT = "insight"
    DECISION = "decision"
    GOAL = "goal"
    EXPERIENCE = "experience"
    LEARNING = "learning"
    RELATIONSHIP = "relationship"
    PREFERENCE = "preference"
    OBSERVATION = "observation"


class Extension(StrEnum):
    """What a provider may offer beyond the core."""

    CALLER = "caller"
    NAMESPACE = "namespace"
    SEARCH = "search"
    SAFE_WRITES = "safe_writes"
    TRANSFER = "transfer"
    LINKS = "links"
    HISTORY = "history"
    DETAILS = "details"
    COGNITION = "cognition"
    TIME = "time"
    METADATA = "metadata"
    CONTEXT = "context"
    USERS = "users"
    QUERY = "query"
    """Recall's `query`, and no more of `search`."""


_Member = TypeVar("_Member", bound=StrEnum)
_ERRORS: dict[type, type[InvalidArgument]] = {MemoryType: InvalidType, MemoryScope: InvalidScope}


def member_of(vocabulary: type[_Member], value: object, field: str) -> _Member:
    """`value` as a member of `vocabulary`, or the protocol's error for that vocabulary."""
    try:
        return vocabulary(value)  # type: ignore[arg-type]
    except ValueError:
        error = _ERRORS.get(vocabulary, InvalidArgument)
        choices = ", ".join(vocabulary)
        raise error(f"{field} must be one of {choices}; got {value!r:.60}") from None
