"""Health checks and reflection. They need no token, so none may hold a thread for long."""

from collections.abc import Callable, Iterator
from threading import Event
from typing import Any

import grpc
from grpc_health.v1.health import SERVICE_NAME as HEALTH
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from memory_protocol._server.access._idle import Idlers
from memory_protocol.grpc._methods import CORE_SERVICE, EXTENDED_SERVICE

_OURS = (CORE_SERVICE.full_name, EXTENDED_SERVICE.full_name)
_WATCH_SECONDS = 1.0


class StandardServices(grpc.GenericRpcHandler):
    """Our services, and the server as a whole, are `SERVING` while `is_ready` says so."""

    def __init__(self, is_ready: Callable[[], bool], idlers: Idlers, stopping: Event) -> None:
        self.always_serving: set[str] = set()
        self._is_ready = is_ready
        self._idlers = idlers
        self._watchers = Idlers()  # Bounded in number, but never overdue.
        self._stopping = stopping
        self._reflection = reflection.ReflectionServicer([*_OURS, HEALTH, reflection.SERVICE_NAME])
        parse = HealthCheckRequest.FromString
        self._handlers: dict[str, Any] = {
            f"/{HEALTH}/Check": grpc.stream_unary_rpc_method_handler(self._check, parse, _bytes),
            f"/{HEALTH}/Watch": grpc.stream_stream_rpc_method_handler(self._watch, parse, _bytes),
            f"/{reflection.SERVICE_NAME}/ServerReflectionInfo": (
                grpc.stream_stream_rpc_method_handler(
                    self._reflect, ServerReflectionRequest.FromString, _bytes
                )
            ),
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        return self._handlers.get(handler_call_details.method)

    def _check(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        status = self._status(self._asked(requests, context))
        if status == HealthCheckResponse.SERVICE_UNKNOWN:
            context.set_code(grpc.StatusCode.NOT_FOUND)
        return HealthCheckResponse(status=status)

    def _watch(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        service, told = self._asked(requests, context), None
        ended = Event()
        context.add_callback(ended.set)
        with self._watchers.holding(context.cancel):
            while context.is_active():
                last = self._stopping.is_set()
                if (status := self._status(service)) != told:
                    yield HealthCheckResponse(status=(told := status))
                if last or ended.wait(_WATCH_SECONDS):
                    return

    def _reflect(self, requests: Any, context: Any) -> Iterator[Any]:
        with self._idlers.holding(context.cancel):
            yield from self._reflection.ServerReflectionInfo(requests, context)

    def _asked(self, requests: Iterator[Any], context: grpc.ServicerContext) -> str:
        with self._idlers.holding(context.cancel):
            return str(next(requests, HealthCheckRequest()).service)

    def _status(self, service: str) -> Any:
        if service not in ("", *_OURS, *self.always_serving):
            return HealthCheckResponse.SERVICE_UNKNOWN
        serving = not self._stopping.is_set() and (
            service in self.always_serving or self._is_ready()
        )
        return HealthCheckResponse.SERVING if serving else HealthCheckResponse.NOT_SERVING


def _bytes(message: Any) -> bytes:
    return bytes(message.SerializeToString())
