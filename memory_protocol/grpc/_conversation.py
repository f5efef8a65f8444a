"""What a client says to a server, free of I/O, so that both clients share it."""

import os
from collections.abc import Generator
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeVar

import grpc

from memory_protocol._protocol.operations import Operation, check_extensions, lacking
from memory_protocol._wire import service_pb2
from memory_protocol.errors import (
    DeadlineExceeded,
    FailedPrecondition,
    InvalidArgument,
    MemoryProtocolError,
    SourceUnavailable,
    Unsupported,
)
from memory_protocol.grpc import _methods
from memory_protocol.grpc._endpoint import (
    DEFAULT_TIMEOUT,
    RECONNECT_SECONDS,
    Endpoint,
    checked_timeout,
    url_arguments,
)
from memory_protocol.grpc._metadata import Metadata, write_metadata
from memory_protocol.grpc._methods import Method
from memory_protocol.grpc._status import error_from
from memory_protocol.model import Capabilities, Description, Extension, RecallRequest, Request


class Call(NamedTuple):
    """One RPC for a client to make."""

    path: str
    data: bytes
    options: dict[str, Any]


_Result = TypeVar("_Result")
Steps = Generator[Call, bytes, _Result]
"""Yields calls, and is sent each response or thrown each `grpc.RpcError`."""


class _Peer(NamedTuple):
    capabilities: Capabilities
    extended: bool
    """It serves `memory_protocol.v1` as well as the core."""


class Conversation:
    """The base of both clients. Nothing connects until the first call.

    Args:
        address: `HOST:PORT` or `unix:PATH`.
        token: A bearer token. With none, `MEMP_TOKEN` is used if it is set.
        tls: Connect over TLS.
        ca: A PEM file of the authorities to trust in place of the public ones. Implies `tls`.
        timeout: The deadline of each RPC, in seconds.
        core_only: Use the core service alone, whatever else the server offers.
    """

    def __init__(
        self,
        address: str,
        *,
        token: str | None = None,
        tls: bool = False,
        ca: str | os.PathLike[str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        core_only: bool = False,
    ) -> None:
        self._endpoint = Endpoint(address, token, tls, ca)
        self._timeout = checked_timeout(timeout)
        self._core_only = core_only
        self._peer: _Peer | None = None
        self._lost = False
        self._closed = False

    @classmethod
    def from_url(cls, url: str, **options: Any) -> Self:
        """Open `grpc[s]://[TOKEN@]HOST[:PORT][?ca=PATH&timeout=SECONDS]`, or `grpc:///SOCKET`."""
        return cls(**url_arguments(url) | options)

    def _operate(self, operation: Operation, request: Request) -> Steps[Any]:
        capabilities, extended = self._peer or (yield from self._meet())
        if (extension := operation.extension) and extension not in capabilities.extensions:
            raise lacking(extension, operation.name)
        check_extensions(request, capabilities.extensions)
        if extended:
            return (yield from self._exchange(_methods.EXTENDED[operation.name], request))
        if isinstance(request, RecallRequest):
            request = _for_the_core(request, capabilities)
        return (yield from self._exchange(_methods.CORE[operation.name], request))

    def _get_capabilities(self) -> Steps[Capabilities]:
        return (self._peer or (yield from self._meet())).capabilities

    def _describe(self) -> Steps[Description]:
        yield from self._reconnect()
        description: Description = yield from self._exchange(_methods.DESCRIBE, Request())
        return description

    def _configure(self, request: Request) -> Steps[None]:
        yield from self._reconnect()
        yield from self._exchange(_methods.CONFIGURE, request)
        self._peer = None

    def _meet(self) -> Steps[_Peer]:
        yield from self._reconnect()
        capabilities = yield from self._exchange(_methods.GET_CAPABILITIES, Request())
        peer = _Peer(capabilities, extended=False)
        if not self._core_only:
            try:
                data = yield from self._send(_methods.DISCOVER)
            except Unsupported:
                pass
            else:
                names = _methods.parse(service_pb2.DiscoverResponse, data).extensions
                known = tuple(Extension(name) for name in names if name in tuple(Extension))
                peer = _Peer(replace(capabilities, extensions=known), extended=True)
        self._peer = peer
        return peer

    def _reconnect(self) -> Steps[None]:
        """After a failure gRPC fails calls until its next attempt to connect. Wait for that."""
        if self._lost:
            self._lost = False
            try:
                yield from self._send(
                    _methods.DESCRIBE.path, timeout=2 * RECONNECT_SECONDS, wait_for_ready=True
                )
            except (DeadlineExceeded, Unsupported):
                return

    def _exchange(self, method: Method, request: Request) -> Steps[Any]:
        metadata = write_metadata(request.namespace, request.caller)
        data = yield from self._send(method.path, method.write_request(request), metadata)
        try:
            return method.read_response(data)
        except InvalidArgument as error:
            address = self._endpoint.address
            raise MemoryProtocolError(
                f"the server at {address} broke the protocol: {error}"
            ) from None

    def _send(
        self, path: str, data: bytes = b"", metadata: Metadata = (), **options: Any
    ) -> Steps[bytes]:
        if self._closed:
            raise FailedPrecondition("the client is closed")
        usual = {"timeout": self._timeout, "metadata": metadata + self._endpoint.authorization}
        try:
            return (yield Call(path, data, usual | options))
        except grpc.RpcError as failure:
            error = error_from(failure, self._endpoint.address)
            if isinstance(error, SourceUnavailable | Unsupported):
                self._peer = None  # What answers at this address next may be another server.
                self._lost = isinstance(error, SourceUnavailable)
            raise error from failure


def _for_the_core(request: RecallRequest, capabilities: Capabilities) -> RecallRequest:
    """A core server may refuse a budget of 0, and knows a caller only by these fields."""
    request = replace(
        request, token_budget=request.token_budget or capabilities.default_token_budget
    )
    if caller := request.caller:
        directory = caller.project if os.path.isabs(caller.project) else ""
        return replace(
            request,
            session_id=request.session_id or caller.session,
            turn_id=request.turn_id or caller.turn,
            working_directory=request.working_directory or directory,
        )
    return request
