"""What every value of the model is: a frozen dataclass that takes its fields by name."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def value(cls: _Class) -> _Class:
    """All share these three methods. Compiling them for each class costs a hook 7% of its time."""
    for name, method in (("__eq__", _equal), ("__hash__", _hash), ("__repr__", _repr)):
        setattr(cls, name, method)
    dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
    return cls


@cache
def _names(cls: Any, *, hashed: bool = False) -> tuple[str, ...]:
    return tuple(each.name for each in fields(cls) if not (hashed and each.hash is False))


def _equal(self: Any, other: Any) -> Any:
    if type(other) is not type(self):
        return NotImplemented
    names = _names(self.__class__)
    return [getattr(self, name) for name in names] == [getattr(other, name) for name in names]


def _hash(self: Any) -> int:
    return hash(tuple(getattr(self, name) for name in _names(self.__class__, hashed=True)))


def _repr(self: Any) -> str:
    shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in _names(self.__class__))
    return f"{type(self).__qualname__}({shown})"
