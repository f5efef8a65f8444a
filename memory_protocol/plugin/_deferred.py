"""A provider that opens nothing until it is configured or used.

A host may start a plugin several times only to ask what it is.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memory_protocol import model
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol._support.log import warn
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.plugin._counter import count_tokens
from memory_protocol.rules import count_tokens as default_count
from memory_protocol.store import AsyncStore, Store

Factory = Callable[..., MemoryProvider | Store]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


_IS_OF_TYPE: dict[str, Callable[[Any], bool]] = {
    "string": lambda v: isinstance(v, str),
    "number": _is_number,
    "bool": lambda v: isinstance(v, bool),
    "list_string": lambda v: isinstance(v, list | tuple) and all(isinstance(i, str) for i in v),
    "list_number": lambda v: isinstance(v, list | tuple) and all(map(_is_number, v)),
    "map_string": lambda v: isinstance(v, Mapping) and all(isinstance(i, str) for i in v.values()),
    "object": lambda v: isinstance(v, Mapping),
}


def _check_config(config: Mapping[str, Any], settings: Sequence[model.Setting]) -> None:
    types = {setting.name: setting.type for setting in settings}
    for name, value in config.items():
        if name not in types:
            known = ", ".join(types) or "none"
            raise InvalidArgument(f"config: unknown setting {name!r:.60}; there are: {known}")
        if not _IS_OF_TYPE[types[name]](value):
            raise InvalidArgument(f"config: {name} must be of type {types[name]}")
    for setting in settings:
        if setting.required and setting.name not in config:
            raise InvalidArgument(f"config: the setting {setting.name} is required")


def hosted(source: object) -> MemoryProvider:
    """`source` as a provider, which counts as the host does unless it has a counter of its own."""
    provider = StoreProvider(source) if isinstance(source, Store | AsyncStore) else source
    if not isinstance(provider, MemoryProvider):
        raise InvalidArgument(
            f"a plugin needs a Store or a MemoryProvider, not a {type(source).__name__}"
        )
    if isinstance(provider, StoreProvider) and provider._options.count_tokens is default_count:
        provider._options = provider._options._replace(count_tokens=count_tokens)
    return provider


class DeferredProvider(Relay):
    """Calls `factory` with the settings as keyword arguments."""

    def __init__(
        self, factory: Factory, description: model.Description, capabilities: model.Capabilities
    ) -> None:
        self._factory = factory
        self._description = description
        self._capabilities = capabilities
        self._lock = threading.Lock()
        self._may_use_defaults = not any(setting.required for setting in capabilities.settings)
        self._config: dict[str, Any] = {}
        self._current: MemoryProvider | None = None
        # A replaced provider may still be answering a call, so all are closed at the end.
        self._opened: list[MemoryProvider] = []

    def describe(self) -> model.Description:
        return self._description

    def get_capabilities(self) -> model.Capabilities:
        return self._capabilities

    def configure(self, request: model.ConfigureRequest) -> None:
        """Opens at once, so that a bad setting fails here and not at the first write."""
        config = {name: value for name, value in request.config.items() if value is not None}
        with self._lock:
            # If these settings are refused, nothing may be written to the default store instead.
            self._may_use_defaults = False
            _check_config(config, self._capabilities.settings)
            if not (self._current and config == self._config):
                self._open(config)

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return operation.on(self._provider(), request)

    def _provider(self) -> MemoryProvider:
        with self._lock:
            if not (self._current or self._may_use_defaults):
                raise FailedPrecondition("call Configure first, with valid settings")
            return self._current or self._open({})

    def _open(self, config: dict[str, Any]) -> MemoryProvider:
        provider = hosted(self._factory(**config))
        self._opened.append(provider)
        self._check_claims(provider.get_capabilities())
        self._current, self._config = provider, config
        return provider

    def _check_claims(self, real: model.Capabilities) -> None:
        claimed = self._capabilities
        kept = real.ratification >= claimed.ratification and all(
            set(getattr(real, name)) >= set(getattr(claimed, name))
            for name in ("types", "scopes", "extensions")
        )
        if not kept:
            warn(
                "the provider supports less than the plugin told its host; give `run` the "
                "provider itself, its class, or `capabilities=`"
            )
        # The gate must refuse what the provider would ignore, and know its real budget.
        self._capabilities = replace(real, settings=claimed.settings)
