"""JSON answers, and the one shape of an error."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.responses import Response

from memory_protocol import errors
from memory_protocol.errors import ErrorCategory, MemoryProtocolError
from memory_protocol.model import to_json

# An error takes the status of its nearest class.
_STATUS: dict[type, int] = {
    errors.InvalidArgument: 400,
    errors.Unauthenticated: 401,
    errors.PermissionDenied: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.FailedPrecondition: 409,
    errors.RateLimited: 429,
    MemoryProtocolError: 500,
    errors.Unsupported: 501,
    errors.SourceUnavailable: 503,
    errors.DeadlineExceeded: 504,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Why a request failed."""

    code: str
    """The name of the gRPC status code, such as `NOT_FOUND`."""
    category: ErrorCategory
    retryable: bool
    """The same request may work later."""
    message: str


def json_bytes(value: object) -> bytes:
    text = json.dumps(to_json(value), ensure_ascii=False, allow_nan=False) + "\n"
    # A file's name may hold a lone surrogate, and its backslash form is also its JSON escape.
    return text.encode(errors="backslashreplace")


def json_response(
    value: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Bytes are taken to be JSON already."""
    body = value if isinstance(value, bytes) else json_bytes(value)
    return Response(body, status, headers, "application/json")


def error_response(error: MemoryProtocolError) -> Response:
    status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
    return json_response(_shown(error), status, _HEADERS.get(status))


def refusal_response(refusal: HTTPException) -> Response:
    """For what only HTTP can get wrong: a path, a method, a size or a media type."""
    # No record is missing when a path is, so a client must not take it for `not_found`.
    kind = errors.Unsupported if refusal.status_code in (404, 405) else errors.InvalidArgument
    return json_response(_shown(kind(refusal.detail)), refusal.status_code, refusal.headers)


def _shown(error: MemoryProtocolError) -> Failure:
    return Failure(
        code=error.code, category=error.category, retryable=error.retryable, message=str(error)
    )
