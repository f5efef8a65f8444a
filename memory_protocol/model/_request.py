"""What all requests share: a tenant, a caller, and checks that run on construction."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import ClassVar

from memory_protocol.errors import InvalidArgument
from memory_protocol.model._record import Caller, check_name
from memory_protocol.model._taxonomy import (
    Extension,
    Kind,
    MemoryScope,
    MemoryType,
    RecordStatus,
    Sector,
    member_of,
)

__all__ = ["DEFAULT_NAMESPACE", "Request"]

DEFAULT_NAMESPACE = "default"

# A field's name means the same in every request, so one table each is enough.
_ONE_OF: dict[str, type[StrEnum]] = {
    "type": MemoryType,
    "scope": MemoryScope,
    "status": RecordStatus,
    "sector": Sector,
    "kind": Kind,
}
_SOME_OF: dict[str, type[StrEnum]] = {"types": MemoryType, "scopes": MemoryScope, "sectors": Sector}
_TEXTS = frozenset({"tags", "files_touched", "sources"})
_TEXT = frozenset(
    {"id", "content", "title", "summary", "payload", "query", "page_token", "supersedes"}
    | {"superseded_by", "expected_version", "idempotency_key"}
)
_COUNTS = frozenset({"token_budget", "page_size", "limit"})
_TIMES = frozenset({"since", "until"})
_REQUIRED = frozenset({"type", "scope", "content"})


@dataclass(frozen=True, kw_only=True)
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
        for name, value in fields.items():
            if value is not None or name in _REQUIRED:
                fields[name] = _checked(name, value)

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


@dataclass(frozen=True, kw_only=True)
class IdRequest(Request):
    """A request about one record."""

    id: str


def _checked(name: str, value: object) -> object:
    if name in _TEXT:
        return _text(name, value)
    if name in _ONE_OF:
        return member_of(_ONE_OF[name], value, name)
    if name in _SOME_OF:
        return tuple(member_of(_SOME_OF[name], item, name) for item in _several(name, value))
    if name in _TEXTS:
        return tuple(dict.fromkeys(_text(name, item) for item in _several(name, value)))
    if name in _COUNTS and (not isinstance(value, int) or not 0 <= value < 2**63):
        raise InvalidArgument(f"{name} must be a whole number, 0 or more; got {value!r:.60}")
    if name in _TIMES and (not isinstance(value, datetime) or value.utcoffset() is None):
        raise InvalidArgument(f"{name} must be a datetime with a time zone")
    if name == "importance" and (not isinstance(value, int | float) or not 0 <= value <= 1):
        raise InvalidArgument(f"importance must be within 0 to 1; got {value!r:.60}")
    return value


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidArgument(f"{name} must be text, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgument(f"{name} is not valid Unicode at character {error.start}") from None
    return value


def _several(name: str, value: object) -> Iterable[object]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise InvalidArgument(f"{name} must be a list, not {type(value).__name__}")
    return value
