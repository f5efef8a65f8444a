"""The one call path. Whatever stands between a caller and a provider overrides `_call`."""

from __future__ import annotations

from abc import abstractmethod, update_abstractmethods
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from memory_protocol._protocol.operations import OPERATIONS, Operation
from memory_protocol._protocol.provider import MemoryProvider

if TYPE_CHECKING:
    from memory_protocol.model import Request

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Relay(MemoryProvider):
    """A provider whose every operation is a `_call`, so that it knows none by name."""

    @abstractmethod
    def _call(self, operation: Operation, request: Request) -> Any:
        """Answer `request`, usually by way of `operation.on(another_provider, request)`."""

    if TYPE_CHECKING:  # The loop below fills these in, unseen by a type checker.
        record = MemoryProvider.record
        recall = MemoryProvider.recall
        get_record = MemoryProvider.get_record
        list_records = MemoryProvider.list_records
        update_record = MemoryProvider.update_record
        delete_record = MemoryProvider.delete_record


def _relayed(operation: Operation) -> Callable[[Relay, Request], Any]:
    @wraps(operation.method, updated=())
    def relay(self: Relay, request: Request) -> Any:
        return self._call(operation, request)

    return relay


for _operation in OPERATIONS.values():
    setattr(Relay, _operation.name, _relayed(_operation))
update_abstractmethods(Relay)  # type: ignore[type-abstract]


def awaited(
    method: Callable[Concatenate[Any, _Arguments], _Result],
) -> Callable[Concatenate[Any, _Arguments], Coroutine[Any, Any, _Result]]:
    """An operation as a coroutine, for a class whose `_call` is one."""
    operation = OPERATIONS[method.__name__]

    @wraps(method, updated=())
    async def relay(self: Any, request: Request) -> Any:
        return await self._call(operation, request)

    return cast(Any, relay)  # type: ignore[no-any-return]
