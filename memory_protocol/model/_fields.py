"""How a field is declared, so that storage, limits, updates and files all read one table."""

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


@cache
def fields_of(model: Any) -> dict[str, Field]:
    hints, table = get_type_hints(model, include_extras=True), {}
    for field in fields(model):
        hint = hints[field.name]
        hint, declared = get_args(hint) if get_origin(hint) is Annotated else (hint, Field())
        hint = get_args(hint)[0] if isinstance(hint, UnionType) else hint
        table[field.name] = declared._replace(name=field.name, type=hint, default=field.default)
    return table
