"""JSON in and out. pydantic validates what comes in; it is slow to import, so only here."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from memory_protocol.errors import InvalidArgument, InvalidScope, InvalidType, MemoryProtocolError

__all__ = ["from_json", "to_json"]

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_Model = TypeVar("_Model")
_ERRORS = {"type": InvalidType, "types": InvalidType, "scope": InvalidScope, "scopes": InvalidScope}


def to_json(value: object) -> Any:
    """A model value as plain dicts, lists, text and numbers, with every field present."""
    if is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return value.isoformat()
    return value.value if isinstance(value, Enum) else value


def from_json(model: type[_Model], data: object) -> _Model:
    """Validate parsed JSON as `model`. The error names the first bad field, never its value."""
    from pydantic import ValidationError

    try:
        value: _Model = _adapter(model).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        if isinstance(cause := problem.get("ctx", {}).get("error"), MemoryProtocolError):
            raise cause from None
        path = [str(step) for step in problem["loc"]] or [model.__name__]
        message = f"{'.'.join(path)}: {problem['msg']}"
        raise _ERRORS.get(path[0], InvalidArgument)(message) from None
    return value


@cache
def _adapter(model: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(model)
