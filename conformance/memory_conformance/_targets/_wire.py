"""A provider behind gRPC. The core's calls are raw, so that no client hides what it answers."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]

from memory_conformance._signals import CODES, CannotRun, Refusal, Violation
from memory_conformance._targets._base import Connection, Target
from memory_conformance._targets._messages import CORE_CALLS, read_capabilities
from memory_protocol import model
from memory_protocol._wire import memory_pb2, service_pb2
from memory_protocol.errors import DeadlineExceeded, MemoryProtocolError, SourceUnavailable
from memory_protocol.grpc import GrpcProvider

_CORE = "/pluggableharness.memory.v1.MemoryService/"
_DISCOVER = "/memory_protocol.v1.MemoryService/Discover"
_DOMAIN = "memory.pluggableharness.dev"
_CONNECT_SECONDS = 4.0
_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # A refusal may quote a large request, and the status travels as metadata.
    ("grpc.max_metadata_size", 16 << 20),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
)
_CATEGORIES = {
    number: name.removeprefix("MEMORY_ERROR_CATEGORY_").lower()
    for name, number in memory_pb2.MemoryErrorCategory.items()
}


class Address(Target):
    """A server that is already running."""

    def __init__(self, url: str) -> None:
        self.name = self._url = url

    def connect(self, timeout: float) -> Connection:
        return WireConnection(self._url, timeout)


class WireConnection(Connection):
    """`last_words` says what became of a launched server, for when it is lost."""

    def __init__(self, url: str, timeout: float, last_words: Callable[[], str] = str) -> None:
        self.timeout = timeout
        self._last_words = last_words
        try:
            self._extended = GrpcProvider.from_url(url, timeout=timeout)
        except MemoryProtocolError as error:
            raise CannotRun(str(error)) from None
        self._address, self._channel, self._authorization = _open_channel(url)
        patience = min(timeout, _CONNECT_SECONDS)
        if not self._answers(patience, wait_for_ready=True):
            self.close()
            raise CannotRun(
                f"no gRPC server answered at {self._address} in {patience:g} s; check that it "
                f"runs, and whether it uses TLS (grpcs://){last_words()}"
            )

    def describe(self) -> model.Description:
        producer = self.send("Describe", {}).producer
        return model.Description(
            name=producer.name, version=producer.version, source=producer.source
        )

    def capabilities(self) -> model.Capabilities:
        core = read_capabilities(self.send("GetCapabilities", {}).capabilities)
        try:
            names = self._exchange(_DISCOVER, b"", service_pb2.DiscoverResponse, ()).extensions
        except Refusal:
            return core
        return replace(core, extensions=tuple(e for e in model.Extension if e in names))

    def call(self, operation: str, request: model.Request, extended: bool = False) -> Any:
        beyond_core = request.extensions_needed().keys() - {"namespace"}
        if operation in CORE_CALLS and not (extended or beyond_core):
            rpc, fields_of, read = CORE_CALLS[operation]
            return read(self.send(rpc, fields_of(request), _metadata(request)))
        try:
            return getattr(self._extended, operation)(request)
        except MemoryProtocolError as error:
            if isinstance(error, DeadlineExceeded | SourceUnavailable):
                self._raise_if_lost(operation, error.code)
            raise Refusal.of(error) from None

    def send(self, rpc: str, fields: Mapping[str, Any], metadata: tuple[Any, ...] = ()) -> Any:
        """One call of the core service, from its request's fields to its response."""
        data = getattr(memory_pb2, f"{rpc}Request")(**fields).SerializeToString()
        return self._exchange(_CORE + rpc, data, getattr(memory_pb2, f"{rpc}Response"), metadata)

    def close(self) -> None:
        self._channel.close()
        self._extended.close()

    def _exchange(self, path: str, data: bytes, response: Any, metadata: tuple[Any, ...]) -> Any:
        rpc = path.rpartition("/")[2]
        send: Any = self._channel.unary_unary(path)
        try:
            answer = send(data, timeout=self.timeout, metadata=metadata + self._authorization)
            return response.FromString(answer)
        except DecodeError:
            raise Violation(f"the answer to {rpc} is not a valid {rpc}Response") from None
        except grpc.RpcError as failure:
            refusal = _read_refusal(failure)
        if not refusal.details:
            self._raise_if_lost(rpc, refusal.code)
        raise refusal

    def _raise_if_lost(self, rpc: str, code: str) -> None:
        where = f"the server at {self._address}"
        if code == "DEADLINE_EXCEEDED":
            raise CannotRun(
                f"{where} hung: no answer to {rpc} in {self.timeout:g} s "
                f"(--timeout allows more){self._last_words()}"
            )
        if code in ("UNAVAILABLE", "CANCELLED") and not self._answers(min(self.timeout, 2)):
            raise CannotRun(f"{where} went away during {rpc}{self._last_words()}")

    def _answers(self, seconds: float, wait_for_ready: bool = False) -> bool:
        send: Any = self._channel.unary_unary(_CORE + "GetCapabilities")
        try:
            send(b"", timeout=seconds, wait_for_ready=wait_for_ready, metadata=self._authorization)
        except grpc.RpcError as failure:
            refusal = _read_refusal(failure)
            silent = refusal.code in ("UNAVAILABLE", "CANCELLED", "DEADLINE_EXCEEDED")
            return bool(refusal.details) or not silent
        return True


def _open_channel(url: str) -> tuple[str, grpc.Channel, tuple[Any, ...]]:
    """The address, a channel and the token's metadata, from a URL that `GrpcProvider` accepted."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query.replace("+", "%2B")))
    user, _, host = parts.netloc.rpartition("@")
    token = unquote(user.rpartition(":")[2]) or options.get("token") or os.getenv("MEMP_TOKEN", "")
    authorization = (("authorization", f"Bearer {token.strip()}"),) if token.strip() else ()
    address = host if parts.port else f"{host}:50051"
    if not host:
        address = f"unix:{unquote(parts.path)}"
    if parts.scheme == "grpc" and "ca" not in options:
        return address, grpc.insecure_channel(address, _OPTIONS), authorization
    roots = Path(options["ca"]).expanduser().read_bytes() if "ca" in options else None
    credentials = grpc.ssl_channel_credentials(roots)
    return address, grpc.secure_channel(address, credentials, _OPTIONS), authorization


def _metadata(request: model.Request) -> tuple[Any, ...]:
    pairs: tuple[Any, ...] = ()
    if request.namespace != model.DEFAULT_NAMESPACE:
        pairs += (("memp-namespace", quote(request.namespace, safe="")),)
    if request.caller:
        caller = dict(vars(request.caller))
        if repository := caller.pop("repository"):
            pairs += (("memp-repository-bin", repository.encode()),)
        pairs += (("memp-caller-bin", json.dumps(caller).encode()),)
    return pairs


def _read_refusal(failure: Any) -> Refusal:
    trailers = dict(failure.trailing_metadata() or ())
    details: list[Any] = []
    try:
        status = status_pb2.Status.FromString(trailers.get("grpc-status-details-bin", b""))
        for packed in status.details:
            kinds = (error_details_pb2.ErrorInfo(), memory_pb2.MemoryError())
            details += [detail for detail in kinds if packed.Unpack(detail)]
    except DecodeError:
        details = []
    category, retryable = _read_detail(details[0]) if details else ("", None)
    message = failure.details() or ""
    return Refusal(failure.code().name, message, category, bool(retryable), details)


def _read_detail(detail: Any) -> tuple[str, bool | None]:
    """The category in an `ErrorInfo` or a `MemoryError`, and whether it is retryable."""
    if isinstance(detail, memory_pb2.MemoryError):
        return _CATEGORIES.get(detail.category, str(detail.category)), detail.retryable
    return detail.reason, {"true": True, "false": False}.get(detail.metadata.get("retryable"))


def detail_faults(refusal: Refusal) -> Iterator[str]:
    """Where an error's details depart from the specification, or from each other."""
    for detail in refusal.details:
        where, (category, retryable) = type(detail).__name__, _read_detail(detail)
        if getattr(detail, "domain", _DOMAIN) != _DOMAIN:
            yield f"{where} has the domain {detail.domain!r}; expected {_DOMAIN!r}"
        elif category not in (*CODES, "unknown"):
            yield f"{where} has the category {category!r}, which is not defined"
        elif category != refusal.category:
            yield f"one detail has the category {refusal.category!r}, and another {category!r}"
        elif retryable is None:
            yield f"in {where}, the metadata retryable is not 'true' or 'false'"
        elif category not in ("unknown", "budget_exceeded") and retryable != (
            category == "source_unavailable"
        ):
            yield f"{where} says of {category} that retryable is {retryable}"
