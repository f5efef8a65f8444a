"""The blocking client."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar, cast

import grpc

from memory_protocol import model
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.grpc._conversation import Conversation, Steps

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")
_opening = Lock()


def _remote(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @wraps(method, updated=())
    def call(self: "GrpcProvider", request: model.Request) -> Any:
        return self._run(self._operate(method.__name__, request))

    return cast(Callable[_Arguments, _Result], call)


class GrpcProvider(Conversation, MemoryProvider):
    """A provider in another process, in any language. Threads may share one.

    It uses the extensions that the server offers. Of a server with only the core, it refuses to
    ask what the core cannot say. It never repeats a call.
    """

    _channel: grpc.Channel | None = None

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
