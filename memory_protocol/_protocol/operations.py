"""The table of operations: `MemoryProvider`'s methods fill it, and all else reads it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, NoReturn, TypedDict, TypeVar, Unpack, cast, get_type_hints

from memory_protocol.errors import Unsupported

if TYPE_CHECKING:
    from memory_protocol._protocol.provider import MemoryProvider
    from memory_protocol.model import Extension, Request

_Method = TypeVar("_Method", bound=Callable[..., Any])


class Role(StrEnum):
    """What a token may do. Each role includes those before it."""

    READ = "read"
    WRITE = "write"
    REVIEW = "review"


class Traits(TypedDict, total=False):
    """What a server, the engine or mounts must know of an operation, besides its role."""

    costly: bool
    """Its work grows with the namespace, so it waits in a lane of its own."""
    volatile: bool
    """It uses what only the provider's own process holds."""
    whole_namespace: bool
    """It is housekeeping over every project, and not a write of whoever asked for it."""
    one_store: bool
    """It is about a store and not about what a caller sees, so mounts do not pool it."""
    past: bool
    """It works on earlier writes, which only the store that took them has."""
    amends: bool
    """It works only on what is there already, so it makes nobody a user."""
    coins_id: bool
    """Its request's `id` is a suggestion, and names no record."""
    budgeted: bool
    """Its result's `tokens` never exceed its request's `token_budget`."""
    reviewed: Collection[str]
    """The fields of its request that only the `REVIEW` role may fill."""
    concealed: Mapping[str, object]
    """The fields of its result that tell of the server, and what a tenant sees in their place."""


class Operation:
    """One call on memory. `role` is the least that may make it; `READ` ones change nothing."""

    def __init__(
        self, method: Callable[..., Any], extension: Extension | None, role: Role, traits: Traits
    ) -> None:
        self.method = method
        self.name = method.__name__
        self.extension = extension
        self.role = role
        self.traits = traits

    # Resolved on first use, since that loads every module of the model.
    @cached_property
    def request(self) -> type[Request]:
        return cast("type[Request]", get_type_hints(self.method)["request"])

    @cached_property
    def result(self) -> type[Any]:
        return cast("type[Any]", get_type_hints(self.method)["return"])

    def on(self, provider: MemoryProvider, request: Request) -> Any:
        call = getattr(provider, self.name)
        if "opentelemetry.trace" not in sys.modules:  # No one listens, so a hook pays nothing.
            return call(request)
        from memory_protocol._protocol.telemetry import traced

        return traced(self.name, call, request)


OPERATIONS: dict[str, Operation] = {}


def core(role: Role, **traits: Unpack[Traits]) -> Callable[[_Method], _Method]:
    """Declare an operation that every provider answers."""

    def declare(method: _Method) -> _Method:
        OPERATIONS[method.__name__] = Operation(method, None, role, traits)
        return method

    return declare


def optional(
    extension: Extension, role: Role, **traits: Unpack[Traits]
) -> Callable[[_Method], _Method]:
    """Declare an extension's operation, which a provider refuses until it overrides it."""

    def declare(method: _Method) -> _Method:
        OPERATIONS[method.__name__] = Operation(method, extension, role, traits)

        @wraps(method)
        def refuse(self: object, request: object) -> NoReturn:
            raise lacking(extension, method.__name__)

        return cast(_Method, refuse)

    return declare


def lacking(extension: Extension, what: str) -> Unsupported:
    return Unsupported(f"{what} needs the '{extension}' extension, which this provider lacks")


def check_extensions(request: Request, offered: Collection[Extension]) -> None:
    """A provider that ignored a namespace or a filter would answer another question."""
    for field, extension in request.extensions_needed().items():
        if extension not in offered and not (field == "query" and "query" in offered):
            raise lacking(extension, field)
