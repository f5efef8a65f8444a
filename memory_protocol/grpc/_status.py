"""Our errors as gRPC statuses, and back."""

from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]

from memory_protocol import errors
from memory_protocol._wire import memory_pb2
from memory_protocol.errors import ErrorCategory, MemoryProtocolError

DOMAIN = "memory.pluggableharness.dev"
_DETAILS = "grpc-status-details-bin"
# A message travels three times in trailers, of which clients accept only 8 KiB.
_MAX_MESSAGE_BYTES = 1000

_NUMBERS = {
    category: memory_pb2.MemoryErrorCategory.Value(f"MEMORY_ERROR_CATEGORY_{category.name}")
    for category in ErrorCategory
}
_CATEGORIES = {number: category for category, number in _NUMBERS.items()}
_ERRORS = [
    error
    for error in map(vars(errors).get, errors.__all__)
    if isinstance(error, type) and issubclass(error, MemoryProtocolError)
]
_BY_CATEGORY = {e.category.value: e for e in _ERRORS if e.category != ErrorCategory.UNKNOWN}
_BY_CODE = {e.code: e for e in _ERRORS if e.category == ErrorCategory.UNKNOWN} | {
    e.code: e for e in (errors.NotFound, errors.SourceUnavailable)
}


def set_status(context: grpc.ServicerContext, error: MemoryProtocolError) -> None:
    """End a call with `error`, described by both of the protocol's details."""
    code = grpc.StatusCode[error.code]
    message = str(error).encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(
            domain=DOMAIN,
            reason=error.category.value,
            metadata={"retryable": str(error.retryable).lower()},
        )
    )
    status.details.add().Pack(
        memory_pb2.MemoryError(
            category=_NUMBERS[error.category],
            message=message,
            retryable=error.retryable,
        )
    )
    context.set_code(code)
    context.set_details(message)
    context.set_trailing_metadata(((_DETAILS, status.SerializeToString()),))


def error_from(failure: Any, address: str) -> MemoryProtocolError:
    """The error for a failed call: by either detail if it has one, or else by its code."""
    code, message = failure.code(), failure.details() or failure.code().name
    if category := _category(failure):
        error = _BY_CATEGORY.get(category) or _BY_CODE.get(code.name, MemoryProtocolError)
        return error(message)
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        cause = message.rpartition("last error: ")[2].removeprefix("UNKNOWN: ")
        return errors.SourceUnavailable(
            f"the server at {address} is unavailable; check that it runs, and whether it uses TLS "
            f"({cause})"
        )
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return errors.DeadlineExceeded(f"the server at {address} did not answer in time")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in message:
        return errors.InvalidArgument(f"the message is too large, so split it ({message})")
    return _BY_CODE.get(code.name, MemoryProtocolError)(message)


def _category(failure: Any) -> str:
    info, memory_error = error_details_pb2.ErrorInfo(), memory_pb2.MemoryError()
    statuses = (value for key, value in failure.trailing_metadata() or () if key == _DETAILS)
    try:
        for detail in status_pb2.Status.FromString(next(statuses, b"")).details:
            if detail.Unpack(info) and info.domain == DOMAIN:
                return str(info.reason).lower()
            if detail.Unpack(memory_error):
                return _CATEGORIES.get(memory_error.category, ErrorCategory.UNKNOWN)
    except DecodeError:
        pass  # The code still says what went wrong.
    return ""
