"""A provider whose every call passes the gate, so that an endpoint can hold a `Memory`."""

from collections.abc import Callable
from typing import Any, cast

from memory_protocol import model
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.access import Gate


class _Gated:
    def __init__(self, gate: Gate, authorization: str | None) -> None:
        self._gate = gate
        self._authorization = authorization

    def get_capabilities(self) -> model.Capabilities:
        return self._gate.get_capabilities(self._authorization)

    def __getattr__(self, name: str) -> Callable[[model.Request], Any]:
        return lambda request: self._gate.call(OPERATIONS[name], request, self._authorization)


def gated_provider(gate: Gate, authorization: str | None) -> MemoryProvider:
    return cast(MemoryProvider, _Gated(gate, authorization))
