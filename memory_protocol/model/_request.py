"""What all requests share: a tenant, a caller, and checks that run on construction."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING
from datetime import datetime
from enum import EnumType
from functools import cache, partial
from typing import Any, ClassVar, cast, get_args, get_origin

from memory_protocol.errors import InvalidArgument
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import Caller, check_name
from memory_protocol.model._taxonomy import Extension, member_of
from memory_protocol.model._value import value

__all__ = ["DEFAULT_NAMESPACE", "Request"]

DEFAULT_NAMESPACE = "default"

_HINTS = frozenset({"session_id", "turn_id", "working_directory"})
_REQUIRED = frozenset({"type", "scope", "content"})


@value
class Request:
    """The base of every request."""

    namespace: str = DEFAULT_NAMESPACE
    """The tenant. Nothing crosses it, `global` records included."""
    caller: Caller | None = None
    """With none, writes and Recall act as the provider's own caller, and the rest sees all."""

    _extended: ClassVar[dict[str, Extension]] = {}

    def __post_init__(self) -> None:
        check_name(self.namespace, "namespace")
        if not self.namespace:
            raise InvalidArgument("namespace is empty")
        fields = vars(self)
        for name, check, default in _checks(cast(type, type(self))):
            if (value := fields[name]) is not None or name in _REQUIRED:
                fields[name] = check(value, name)
            elif default is not MISSING:
                fields[name] = default

    def extensions_needed(self) -> dict[str, Extension]:
        """The fields in use that a core-only provider would ignore, with their extensions."""
        needed = {
            name: extension
            for name, extension in self._extended.items()
            if getattr(self, name) != getattr(type(self), name)
        }
        if self.namespace != DEFAULT_NAMESPACE:
            needed["namespace"] = Extension.NAMESPACE
        return needed


@value
class IdRequest(Request):
    """A request about one record."""

    id: str


@cache
def _checks(request: type) -> list[tuple[str, Callable[[Any, str], object], object]]:
    """A field is checked by its type. A provider may ignore a hint, so any value will do there."""
    fields = (field for field in fields_of(request).values() if field.name not in _HINTS)
    return [(f.name, check, f.default) for f in fields if (check := _check_for(f.type))]


def _check_for(hint: Any) -> Callable[[Any, str], object] | None:
    if isinstance(hint, EnumType):
        return partial(member_of, cast(Any, hint))
    if get_origin(hint) is tuple and (check := _check_for(get_args(hint)[0])):
        return partial(_several, check)
    if hint == Mapping[str, str]:
        return pairs
    return {str: _text, int: _count, float: _share, bool: switch, datetime: _time}.get(hint)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InvalidArgument(f"{name} must be text, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgument(f"{name} is not valid Unicode at character {error.start}") from None
    return value


def _count(value: object, name: str) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**63:
        raise InvalidArgument(f"{name} must be a whole number, 0 or more; got {value!r:.60}")
    return value


def _share(value: object, name: str) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidArgument(f"{name} must be within 0 to 1; got {value!r:.60}")
    return float(value)


def switch(value: object, name: str) -> bool:
    """As text, even "false" would turn it on."""
    if isinstance(value, str | bytes):
        raise InvalidArgument(f"{name} must be true or false, not text")
    return bool(value)


def _time(value: object, name: str) -> datetime:
    if not isinstance(value, datetime) or value.utcoffset() is None:
        raise InvalidArgument(f"{name} must be a datetime with a time zone")
    return value


def pairs(value: object, name: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InvalidArgument(f"{name} must be a mapping, not {type(value).__name__}")
    return {_text(k, f"a key of {name}"): _text(v, f"{name}[{k!r:.60}]") for k, v in value.items()}


def _several(check: Callable[[Any, str], object], value: object, name: str) -> tuple[object, ...]:
    if not isinstance(value, Iterable):
        raise InvalidArgument(f"{name} must be a list, not {type(value).__name__}")
    items = (value,) if isinstance(value, str) else value
    return tuple(dict.fromkeys([check(item, name) for item in items]))
