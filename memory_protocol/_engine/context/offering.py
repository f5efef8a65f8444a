"""Every provider has `context`: where it does not answer for itself, Recall stands in."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from memory_protocol import model
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol.errors import Unsupported
from memory_protocol.model import Extension


class WithContext(Relay):
    """`provider`, and the `context` extension."""

    def __init__(self, provider: MemoryProvider) -> None:
        self._provider = provider

    def context(self, request: model.ContextRequest) -> model.ContextResult:
        if Extension.CONTEXT in self._provider.get_capabilities().extensions:
            with suppress(Unsupported):  # An older provider may claim every `Extension` there is.
                return self._provider.context(request)
        from memory_protocol._engine.context.composing import compose

        return compose(self._provider, request)

    def get_capabilities(self) -> model.Capabilities:
        own = self._provider.get_capabilities()
        return replace(own, extensions=tuple(dict.fromkeys((*own.extensions, Extension.CONTEXT))))

    def describe(self) -> model.Description:
        return self._provider.describe()

    def configure(self, request: model.ConfigureRequest) -> None:
        self._provider.configure(request)

    def close(self) -> None:
        self._provider.close()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return operation.on(self._provider, request)
