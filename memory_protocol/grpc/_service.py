"""The handlers of both services. They translate; the gate decides."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import grpc

from memory_protocol._protocol.operations import OPERATIONS, Operation
from memory_protocol._server.access import Gate, internal_error
from memory_protocol._wire import common_pb2, service_pb2
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, Unsupported
from memory_protocol.grpc import _methods
from memory_protocol.grpc._metadata import AUTHORIZATION, read_metadata
from memory_protocol.grpc._methods import Method
from memory_protocol.grpc._status import set_status

PROTOCOL_VERSION = 1

_Metadata = Mapping[str, Any]


class MemoryServices(grpc.GenericRpcHandler):
    """Takes requests as bytes, so that a malformed one gets our error and not grpcio's."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        answers: dict[str, Callable[[bytes, _Metadata], Any]] = {
            method.path: partial(self._operate, OPERATIONS[name], method)
            for name, method in (*_methods.CORE.items(), *_methods.EXTENDED.items())
        }
        answers[_methods.GET_CAPABILITIES.path] = self._get_capabilities
        answers[_methods.DESCRIBE.path] = self._describe
        answers[_methods.CONFIGURE.path] = self._configure
        answers[_methods.DISCOVER] = self._discover
        answers[_methods.RENDER] = self._render
        self._handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            path: grpc.unary_unary_rpc_method_handler(partial(_handle, path, answer))
            for path, answer in answers.items()
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        return self._handlers.get(handler_call_details.method)

    def _operate(
        self, operation: Operation, method: Method, data: bytes, metadata: _Metadata
    ) -> Any:
        read = partial(self._read, method, data, metadata)
        result = self._gate.call(operation, read, metadata.get(AUTHORIZATION))
        return _response(method, result)

    def _configure(self, data: bytes, metadata: _Metadata) -> Any:
        read = partial(self._read, _methods.CONFIGURE, data, metadata)
        self._gate.configure(read, metadata.get(AUTHORIZATION))
        return _response(_methods.CONFIGURE, None)

    def _get_capabilities(self, data: bytes, metadata: _Metadata) -> Any:
        capabilities = self._gate.get_capabilities(metadata.get(AUTHORIZATION))
        return _response(_methods.GET_CAPABILITIES, capabilities)

    def _discover(self, data: bytes, metadata: _Metadata) -> Any:
        capabilities = self._gate.get_capabilities(metadata.get(AUTHORIZATION))
        return service_pb2.DiscoverResponse(extensions=capabilities.extensions)

    def _describe(self, data: bytes, metadata: _Metadata) -> Any:
        response = _response(_methods.DESCRIBE, self._gate.describe(metadata.get(AUTHORIZATION)))
        response.producer.category = common_pb2.CATEGORY_MEMORY
        response.producer.protocol_version = PROTOCOL_VERSION
        return response

    def _render(self, data: bytes, metadata: _Metadata) -> Any:
        raise Unsupported("this server does not render; show a record's content as text")

    def _read(self, method: Method, data: bytes, metadata: _Metadata) -> Any:
        if len(data) > (limit := self._gate.max_request_bytes):
            raise InvalidArgument(
                f"the request is {len(data):,} bytes; this server's limit is {limit:,}, so split it"
            )
        return method.read_request(data, **read_metadata(metadata))


def _response(method: Method, result: object) -> Any:
    try:
        return method.to_response(result)
    except InvalidArgument as error:
        raise TypeError from error  # A malformed result is the provider's fault, not the caller's.


def _handle(
    path: str, answer: Callable[[bytes, _Metadata], Any], data: bytes, context: grpc.ServicerContext
) -> bytes:
    # A call can wait for a worker until its deadline has passed. Then it must change nothing.
    if not context.is_active():
        return b""
    try:
        response: bytes = answer(data, dict(context.invocation_metadata())).SerializeToString()
        return response
    except MemoryProtocolError as error:
        set_status(context, error)
    except Exception as error:
        set_status(context, internal_error(path, error))
    return b""
