"""The handlers of both services. They translate; the gate decides."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import grpc

from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._server.access import Gate, internal_error
from memory_protocol._server.access._idle import Idlers
from memory_protocol._wire import common_pb2, service_pb2
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, Unsupported
from memory_protocol.grpc import _methods
from memory_protocol.grpc._metadata import AUTHORIZATION, read_metadata
from memory_protocol.grpc._methods import Method
from memory_protocol.grpc._status import set_status

PROTOCOL_VERSION = 1


class _Call:
    """A call whose message may not have come yet."""

    def __init__(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> None:
        self.messages = messages
        self.context = context
        self.metadata: dict[str, Any] = dict(context.invocation_metadata())
        self.authorization: str | None = self.metadata.get(AUTHORIZATION)


class MemoryServices(grpc.GenericRpcHandler):
    """Takes requests as bytes, so that a malformed one gets our error and not grpcio's.

    On the wire a unary call is a stream of one message. Handling it as a stream lets the gate
    refuse a stranger before the message is awaited, and puts a limit on that wait.
    """

    def __init__(self, gate: Gate, idlers: Idlers) -> None:
        self._gate = gate
        self._idlers = idlers
        answers: dict[str, Callable[[_Call], Any]] = {
            **{path: partial(self._operate, method) for path, method in _methods.BY_PATH.items()},
            _methods.GET_CAPABILITIES.path: self._get_capabilities,
            _methods.DESCRIBE.path: self._describe,
            _methods.CONFIGURE.path: self._configure,
            _methods.DISCOVER: self._discover,
            _methods.RENDER: self._render,
        }
        self._handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            path: grpc.stream_unary_rpc_method_handler(partial(_handle, path, answer))
            for path, answer in answers.items()
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        return self._handlers.get(handler_call_details.method)

    def _operate(self, method: Method, call: _Call) -> Any:
        return self._gate.call(
            OPERATIONS[method.name],
            partial(self._read, method, call),
            call.authorization,
            partial(_methods.write_response, method.path),
            call.context.is_active,
        )

    def _configure(self, call: _Call) -> Any:
        self._gate.configure(partial(self._read, _methods.CONFIGURE, call), call.authorization)
        return _methods.CONFIGURE.to_response(None)

    def _get_capabilities(self, call: _Call) -> Any:
        capabilities = self._gate.get_capabilities(call.authorization)
        response = _methods.GET_CAPABILITIES.to_response(capabilities)
        response.capabilities.config_schema.SetInParent()  # A host requires one, even if empty.
        return response

    def _discover(self, call: _Call) -> Any:
        capabilities = self._gate.get_capabilities(call.authorization)
        return service_pb2.DiscoverResponse(extensions=capabilities.extensions)

    def _describe(self, call: _Call) -> Any:
        response = _methods.DESCRIBE.to_response(self._gate.describe(call.authorization))
        response.producer.category = common_pb2.CATEGORY_MEMORY
        response.producer.protocol_version = PROTOCOL_VERSION
        return response

    def _render(self, call: _Call) -> Any:
        raise Unsupported("this server does not render; show a record's content as text")

    def _read(self, method: Method, call: _Call) -> Any:
        with self._idlers.holding(call.context.cancel):
            try:
                data = next(call.messages)
            except (StopIteration, grpc.RpcError):
                raise InvalidArgument("the call ended before its request came") from None
        if len(data) > (limit := self._gate.max_request_bytes):
            raise InvalidArgument(
                f"the request is {len(data):,} bytes; this server's limit is {limit:,}, so split it"
            )
        return method.read_request(data, **read_metadata(call.metadata))


def _handle(
    path: str,
    answer: Callable[[_Call], Any],
    messages: Iterator[bytes],
    context: grpc.ServicerContext,
) -> bytes:
    try:
        response = answer(_Call(messages, context))
        return response if isinstance(response, bytes) else response.SerializeToString()
    except MemoryProtocolError as error:
        set_status(context, error)
    except Exception as error:
        set_status(context, internal_error(path, error))
    return b""
