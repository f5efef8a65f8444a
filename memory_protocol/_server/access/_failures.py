"""What a client is told of a failure, and what only the server's log is."""

import logging
import traceback

from memory_protocol import errors
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.store import Store

log = logging.getLogger("memory_protocol.access")
# These errors are about the server and not the request, so their words may say where its data is.
_SERVER_FAULTS = {
    "UNAVAILABLE": "the store is unavailable; retry shortly",
    "DATA_LOSS": "stored data cannot be read; the server's log has the cause",
    "INTERNAL": "the provider failed; the server's log has the cause",
}


def for_client(name: str, error: Exception, hidden: Store | None) -> MemoryProtocolError:
    """One of our own errors, which does not say where the `hidden` store is."""
    if not isinstance(error, MemoryProtocolError):
        return internal_error(name, error)
    if error.code in _SERVER_FAULTS:
        log.warning("%s failed: %s", name, error)
        return _reworded(error, _SERVER_FAULTS[error.code]) if hidden else error
    if hidden and isinstance(error, errors.FailedPrecondition):
        for location in sorted(hidden.places().values(), key=len, reverse=True):
            error = _reworded(error, str(error).replace(location, "the server's store"))
    return error


def internal_error(name: str, error: Exception) -> MemoryProtocolError:
    """Log where `error` came from, and leave out its message, which may quote a record."""
    frames = traceback.extract_tb(error.__traceback__)
    trail = " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
    log.error("%s raised %s at %s", name, type(error).__name__, trail)
    return MemoryProtocolError(
        f"the provider failed with {type(error).__name__}; the server's log says where"
    )


def _reworded(error: MemoryProtocolError, message: str) -> MemoryProtocolError:
    ours = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    reworded: MemoryProtocolError = ours(message)
    return reworded
