"""The asyncio client."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Self, TypeVar

import grpc

from memory_protocol import model
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.grpc._conversation import Conversation, Steps

_Result = TypeVar("_Result")
_Request = TypeVar("_Request", bound=model.Request)


def _remote(
    method: Callable[[Any, _Request], _Result],
) -> Callable[[Any, _Request], Coroutine[Any, Any, _Result]]:
    @wraps(method, updated=())
    async def call(self: "AsyncGrpcProvider", request: _Request) -> Any:
        return await self._run(self._operate(method.__name__, request))

    return call


class AsyncGrpcProvider(Conversation):
    """`GrpcProvider` for asyncio: the same calls, as coroutines. Use it in one event loop."""

    _channel: grpc.aio.Channel | None = None

    record = _remote(MemoryProvider.record)
    recall = _remote(MemoryProvider.recall)
    get_record = _remote(MemoryProvider.get_record)
    list_records = _remote(MemoryProvider.list_records)
    update_record = _remote(MemoryProvider.update_record)
    delete_record = _remote(MemoryProvider.delete_record)
    approve_record = _remote(MemoryProvider.approve_record)
    reject_record = _remote(MemoryProvider.reject_record)
    move_project = _remote(MemoryProvider.move_project)
    find_similar = _remote(MemoryProvider.find_similar)
    list_links = _remote(MemoryProvider.list_links)
    export_records = _remote(MemoryProvider.export_records)
    import_records = _remote(MemoryProvider.import_records)
    list_changes = _remote(MemoryProvider.list_changes)
    undo = _remote(MemoryProvider.undo)
    get_status = _remote(MemoryProvider.get_status)
    reinforce = _remote(MemoryProvider.reinforce)
    adjust = _remote(MemoryProvider.adjust)
    explain = _remote(MemoryProvider.explain)
    archive_project = _remote(MemoryProvider.archive_project)
    get_policy = _remote(MemoryProvider.get_policy)
    set_policy = _remote(MemoryProvider.set_policy)
    timeline = _remote(MemoryProvider.timeline)
    hold = _remote(MemoryProvider.hold)
    list_held = _remote(MemoryProvider.list_held)
    release = _remote(MemoryProvider.release)
    promote = _remote(MemoryProvider.promote)
    sleep = _remote(MemoryProvider.sleep)
    list_clusters = _remote(MemoryProvider.list_clusters)
    crystallize = _remote(MemoryProvider.crystallize)
    purge = _remote(MemoryProvider.purge)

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
