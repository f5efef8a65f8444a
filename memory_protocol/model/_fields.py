"""How a field is declared, so that storage, limits, updates and files all read one table."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints


class Field(NamedTuple):
    """What there is to know of a field. Its name, type and default come from its class."""

    role: Literal["kept", "text", "derived", "read"] = "kept"
    """Update changes only `text`. Each write works out `derived`; `read` is never stored."""
    header: str = ""
    """Its key in a Markdown header, then others that mean the same. With none, no file shows it."""
    limit: int = 0
    """The most characters or items."""
    name: str = ""
    type: Any = None
    """Less any `| None`."""
    default: Any = None


class _NoPairs(dict[str, str]):
    """An empty mapping that every value can share as its default."""

    def _refuse(self, *pairs: Any, **named: Any) -> Any:
        raise TypeError("metadata cannot be changed in place")

    __setitem__ = __ior__ = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return 0

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, schema_of: Any) -> Any:
        return schema_of(dict[str, str])


NO_PAIRS: Mapping[str, str] = _NoPairs()


@cache
def fields_of(model: Any) -> dict[str, Field]:
    hints, table = get_type_hints(model, include_extras=True), {}
    for field in fields(model):
        hint = hints[field.name]
        hint, declared = get_args(hint) if get_origin(hint) is Annotated else (hint, Field())
        hint = get_args(hint)[0] if isinstance(hint, UnionType) else hint
        table[field.name] = declared._replace(name=field.name, type=hint, default=field.default)
    return table
