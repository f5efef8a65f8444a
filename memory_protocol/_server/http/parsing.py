"""A request's body: read within a limit, parsed strictly, and checked for unknown fields."""

from collections.abc import Collection, Iterator
from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, get_args, get_type_hints

import pydantic_core
from starlette.exceptions import HTTPException
from starlette.requests import Request

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Caller

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def check_declared_body(request: Request, limit: int) -> None:
    """Refuse what the headers alone rule out."""
    headers = request.headers
    length = int(headers.get("content-length", 0))
    if length > limit:
        raise _too_large(limit)
    has_body = length or "transfer-encoding" in headers
    # A page can send a form or plain text anywhere unasked, but not JSON.
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if has_body and media_type != "application/json":
        raise HTTPException(415, "send `Content-Type: application/json`, as `curl --json` does")
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "send the body uncompressed")


async def read_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        if len(body) + len(chunk) > limit:
            raise _too_large(limit)
        body += chunk
    return bytes(body)


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the request is over this server's limit of {limit:,} bytes")


def parse_object(body: bytes) -> dict[str, Any]:
    """The fields of a JSON object. No body is no fields."""
    try:
        # Unlike the standard parser, this one refuses lone surrogates and bounds nesting.
        value = pydantic_core.from_json(
            body.removeprefix(_BYTE_ORDER_MARK).strip() or b"{}",
            allow_inf_nan=False,
            cache_strings=False,
        )
    except ValueError as error:
        raise InvalidArgument(f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(value, dict):
        raise InvalidArgument("the body must be a JSON object")
    return value


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """A null is a field left out."""
    return {name: value for name, value in fields.items() if value is not None}


def refuse_unknown_fields(model: type, value: object, path: str = "") -> None:
    """Raise if `value`, or an object inside it, has a field that its dataclass lacks."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            refuse_unknown_fields(model, item, f"{path}{position}.")
    elif isinstance(value, dict):
        known = _nested_models(model)
        for name, item in value.items():
            if name not in known:
                raise InvalidArgument(f"unknown field {path + name!r:.80}; {_hint(name, known)}")
            if nested := known[name]:
                refuse_unknown_fields(nested, item, f"{path}{name}.")


def _hint(name: str, known: Collection[str]) -> str:
    if "caller" in known and name in _nested_models(Caller):
        return f'it goes in the caller, as "caller": {{"{name}": ...}}'
    if close := get_close_matches(name[:80].lower(), known, n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return f"the fields are {', '.join(known)}"


@cache
def _nested_models(model: type) -> dict[str, type | None]:
    """Each field's name, with the dataclass that it holds, if any."""
    return {
        name: next(_dataclasses_in(hint), None)
        for name, hint in get_type_hints(model).items()
        if not name.startswith("_")
    }


def _dataclasses_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type) and is_dataclass(hint):
        yield hint
    for part in get_args(hint):
        yield from _dataclasses_in(part)
