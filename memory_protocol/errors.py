"""Every error that a provider, a store or a client raises.

Each class carries its protocol category and its gRPC code, so no server has to decide either.
"""

from enum import StrEnum
from typing import ClassVar

__all__ = [
    "BudgetExceeded",
    "Conflict",
    "DeadlineExceeded",
    "ErrorCategory",
    "FailedPrecondition",
    "InvalidArgument",
    "InvalidScope",
    "InvalidType",
    "MemoryProtocolError",
    "NotFound",
    "PermissionDenied",
    "RateLimited",
    "RatificationUnsupported",
    "SourceUnavailable",
    "StoreDamaged",
    "Unauthenticated",
    "Unsupported",
]


class ErrorCategory(StrEnum):
    """The protocol's error categories."""

    NOT_FOUND = "not_found"
    INVALID_TYPE = "invalid_type"
    INVALID_SCOPE = "invalid_scope"
    RATIFICATION_UNSUPPORTED = "ratification_unsupported"
    BUDGET_EXCEEDED = "budget_exceeded"
    SOURCE_UNAVAILABLE = "source_unavailable"
    UNKNOWN = "unknown"


class MemoryProtocolError(Exception):
    """The base of all our errors. Raised as itself, it is a fault inside the provider."""

    category: ClassVar[ErrorCategory] = ErrorCategory.UNKNOWN
    code: ClassVar[str] = "INTERNAL"
    """The name of the gRPC status code."""
    retryable: ClassVar[bool] = False


class NotFound(MemoryProtocolError, LookupError):
    """Nothing that the caller can see has this id."""

    category = ErrorCategory.NOT_FOUND
    code = "NOT_FOUND"


class InvalidArgument(MemoryProtocolError, ValueError):
    """A field is malformed or past a limit. The message names it, and nothing was stored."""

    code = "INVALID_ARGUMENT"


class InvalidType(InvalidArgument):
    """The record type is missing, unknown or not supported by the provider."""

    category = ErrorCategory.INVALID_TYPE


class InvalidScope(InvalidArgument):
    """The scope is unknown or unsupported, or the caller has no session to own it."""

    category = ErrorCategory.INVALID_SCOPE


class Conflict(MemoryProtocolError):
    """The record changed since the caller read it. Read it again, then decide."""

    code = "ABORTED"


class FailedPrecondition(MemoryProtocolError):
    """The record or the store is not in a state that allows this, and a retry won't help."""

    code = "FAILED_PRECONDITION"


class RatificationUnsupported(FailedPrecondition):
    """The provider never holds a write for review."""

    category = ErrorCategory.RATIFICATION_UNSUPPORTED


class BudgetExceeded(MemoryProtocolError):
    """A provider recalled more tokens than the budget allows."""

    category = ErrorCategory.BUDGET_EXCEEDED
    code = "RESOURCE_EXHAUSTED"


class SourceUnavailable(MemoryProtocolError):
    """The store is unreachable, busy or out of space. The same call may work later."""

    category = ErrorCategory.SOURCE_UNAVAILABLE
    code = "UNAVAILABLE"
    retryable = True


class StoreDamaged(MemoryProtocolError):
    """Stored data cannot be read. It was left as it is."""

    code = "DATA_LOSS"


class Unsupported(MemoryProtocolError):
    """The provider lacks the extension, or this installation the extra, that the call needs."""

    code = "UNIMPLEMENTED"


class DeadlineExceeded(MemoryProtocolError):
    """A remote call ran out of time. A write may or may not have happened."""

    code = "DEADLINE_EXCEEDED"
    retryable = True


class Unauthenticated(MemoryProtocolError):
    """The server wants a valid bearer token."""

    code = "UNAUTHENTICATED"


class PermissionDenied(MemoryProtocolError):
    """The token's role or namespace does not allow this."""

    code = "PERMISSION_DENIED"


class RateLimited(MemoryProtocolError):
    """The caller sent more requests than the server allows for now."""

    code = "RESOURCE_EXHAUSTED"
    retryable = True
