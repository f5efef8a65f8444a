"""The blocking client."""

from threading import Lock
from typing import Any, TypeVar

import grpc

from memory_protocol import model
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.relay import Relay
from memory_protocol.grpc._async_client import AsyncGrpcProvider
from memory_protocol.grpc._conversation import Conversation, Steps
from memory_protocol.grpc._on_loop import OnLoop, Wait

_Result = TypeVar("_Result")
_opening = Lock()


class GrpcProvider(Conversation, Relay):
    """A provider in another process, in any language. Threads may share one.

    It uses the extensions that the server offers. Of a server with only the core, it refuses to
    ask what the core cannot say. It never repeats a call.
    """

    _channel: grpc.Channel | None = None

    def get_capabilities(self) -> model.Capabilities:
        return self._run(self._get_capabilities())

    def describe(self) -> model.Description:
        return self._run(self._describe())

    def configure(self, request: model.ConfigureRequest) -> None:
        self._run(self._configure(request))

    def close(self) -> None:
        self._closed = True
        if self._channel:
            self._channel.close()

    def _on_loop(self, wait: Wait) -> OnLoop:
        twin = AsyncGrpcProvider.__new__(AsyncGrpcProvider)
        vars(twin).update(vars(self), _channel=None)
        return OnLoop(twin, wait, self.close)

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return self._run(self._operate(operation, request))

    def _run(self, steps: Steps[_Result]) -> _Result:
        try:
            call = next(steps)
            while True:
                rpc: Any = (self._channel or self._open()).unary_unary(call.path)
                try:
                    response = rpc(call.data, **call.options)
                except grpc.RpcError as failure:
                    call = steps.throw(failure)
                else:
                    call = steps.send(response)
        except StopIteration as done:
            result: _Result = done.value
            return result

    def _open(self) -> grpc.Channel:
        to = self._endpoint
        with _opening:
            self._channel = self._channel or (
                grpc.secure_channel(to.address, to.credentials, to.options)
                if to.credentials
                else grpc.insecure_channel(to.address, to.options)
            )
        return self._channel
