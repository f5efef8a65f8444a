"""The asyncio client."""

from typing import Any, Self, TypeVar

import grpc

from memory_protocol import model
from memory_protocol._protocol.awaited_operations import AwaitedOperations
from memory_protocol._protocol.operations import Operation
from memory_protocol.grpc._conversation import Conversation, Steps

_Result = TypeVar("_Result")


class AsyncGrpcProvider(Conversation, AwaitedOperations):
    """`GrpcProvider` for asyncio: the same calls, as coroutines. Use it in one event loop."""

    _channel: grpc.aio.Channel | None = None

    async def get_capabilities(self) -> model.Capabilities:
        """Say what is supported."""
        return await self._run(self._get_capabilities())

    async def describe(self) -> model.Description:
        """Name the provider."""
        return await self._run(self._describe())

    async def configure(self, request: model.ConfigureRequest) -> None:
        """Apply settings."""
        await self._run(self._configure(request))

    async def close(self) -> None:
        """Release the connection. Calling it twice is harmless."""
        self._closed = True
        if self._channel:
            await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, operation: Operation, request: model.Request) -> Any:
        return await self._run(self._operate(operation, request))

    async def _run(self, steps: Steps[_Result]) -> _Result:
        try:
            call = next(steps)
            while True:
                rpc: Any = (self._channel or self._open()).unary_unary(call.path)
                try:
                    response = await rpc(call.data, **call.options)
                except grpc.RpcError as failure:
                    call = steps.throw(failure)
                else:
                    call = steps.send(response)
        except StopIteration as done:
            result: _Result = done.value
            return result

    def _open(self) -> grpc.aio.Channel:
        to = self._endpoint
        self._channel = (
            grpc.aio.secure_channel(to.address, to.credentials, to.options)
            if to.credentials
            else grpc.aio.insecure_channel(to.address, to.options)
        )
        return self._channel
