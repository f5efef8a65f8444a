"""The asyncio client behind a blocking face, for the threads that run an `AsyncMemory`."""

from collections.abc import Callable, Coroutine
from typing import Any

from memory_protocol import model
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.relay import Relay
from memory_protocol.grpc._async_client import AsyncGrpcProvider

Wait = Callable[[Coroutine[Any, Any, Any]], Any]
"""Runs a coroutine on the loop, and returns its result."""


class OnLoop(Relay):
    def __init__(self, client: AsyncGrpcProvider, wait: Wait, closing: Callable[[], None]) -> None:
        self._client, self._wait, self._closing = client, wait, closing

    def get_capabilities(self) -> model.Capabilities:
        capabilities: model.Capabilities = self._wait(self._client.get_capabilities())
        return capabilities

    def close(self) -> None:
        self._closing()
        self._wait(self._client.close())

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return self._wait(self._client._call(operation, request))
