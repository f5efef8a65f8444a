"""An item as it is stored: JSON that loses nothing, and the text that a query is matched with."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from langgraph.store.base import get_text_at_path

from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.rules import MAX_CONTENT_BYTES

Namespace = tuple[str, ...]

_FORMAT = 1
_MAX_DEPTH = 100
_NO_TEXT = "-"
_MAX_BYTES = MAX_CONTENT_BYTES - len(_NO_TEXT)
# JSON would read these two back as one character.
_SPLIT_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


class Document(NamedTuple):
    namespace: Namespace
    key: str
    value: dict[str, Any]
    fields: tuple[str, ...]
    """The paths of what is searched: `$` for everything, and none for `index=False`."""

    @classmethod
    def of(cls, namespace: Namespace, key: str, value: object, fields: tuple[str, ...]) -> Self:
        """A checked copy, which later changes to `value` do not reach."""
        if not isinstance(value, Mapping):
            raise InvalidArgument(f"value must be a dict, not {type(value).__name__}")
        return cls(tuple(namespace), key, _plain(value, ()), fields)

    @classmethod
    def from_json(cls, text: str) -> Self | None:
        """None if `text` is anything but an item."""
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError):
            return None
        match stored:
            case {"langgraph": int(format)} if format > _FORMAT:
                raise FailedPrecondition(
                    f"a LangGraph item is in format {format}; upgrade memory-protocol to read it"
                )
            case {
                "langgraph": int(),
                "namespace": list(namespace),
                "key": str(key),
                "value": dict(value),
                "fields": list(fields),
            } if all(isinstance(name, str) for name in (*namespace, *fields)):
                return cls(tuple(namespace), key, value, tuple(fields))
        return None

    def to_json(self) -> str:
        try:
            text = json.dumps({"langgraph": _FORMAT, **self._asdict()}, ensure_ascii=False)
        except ValueError as error:
            raise InvalidArgument(f"value cannot be written as JSON: {error}") from None
        if _SPLIT_PAIR.search(text):
            raise InvalidArgument(
                "the item holds a character as two UTF-16 halves, which JSON cannot keep apart; "
                "join them with text.encode('utf-16', 'surrogatepass').decode('utf-16')"
            )
        # For a lone surrogate, Python's escape is also JSON's.
        encoded = text.encode(errors="backslashreplace")
        if len(encoded) > _MAX_BYTES:
            raise InvalidArgument(
                f"the item is {len(encoded):,} bytes as JSON; the limit is 1 MiB, so split it"
            )
        return encoded.decode()

    def text(self, room: int = MAX_CONTENT_BYTES) -> str:
        """What is searched, cut to `room` bytes. Never empty, since a record cannot be."""
        lines: list[str] = []
        for path in self.fields:
            lines += _lines(self.value) if path == "$" else get_text_at_path(self.value, path)
        text = _NOT_TEXT.sub(" ", "\n".join(lines))
        return text.encode()[:room].decode(errors="ignore").strip() or _NO_TEXT


def _plain(value: object, path: tuple[str | int, ...]) -> Any:
    """`value` in dicts and lists. What `json` would silently alter is refused."""
    if value is None or isinstance(value, str | int | float):
        return value
    if len(path) >= _MAX_DEPTH:
        raise InvalidArgument(f"value holds itself, or is nested over {_MAX_DEPTH} deep")
    if isinstance(value, list | tuple):
        return [_plain(item, (*path, position)) for position, item in enumerate(value)]
    if not isinstance(value, Mapping):
        fault = f"is of type {type(value).__name__}, which is not JSON"
    elif not all(isinstance(name, str) for name in value):
        fault = "has a key that is not text, which JSON would turn into text"
    else:
        return {name: _plain(item, (*path, name)) for name, item in value.items()}
    raise InvalidArgument("value" + "".join(f"[{step!r:.60}]" for step in path) + f" {fault}")


def _lines(value: object, name: str = "") -> Iterator[str]:
    """Each value after its name, since `{"favourite_food": "ramen"}` says it in both."""
    if isinstance(value, dict):
        if name:
            yield name
        for inner, item in value.items():
            yield from _lines(item, inner)
    elif isinstance(value, list):
        if name:
            yield name
        for item in value:
            yield from _lines(item)
    elif value is not None:
        yield f"{name} = {value}" if name else str(value)
