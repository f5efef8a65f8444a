"""What an importer gathers: records by person, and what it had to leave behind."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unicodedata import normalize

from memory_protocol._client.loading import parse_item
from memory_protocol.errors import InvalidArgument
from memory_protocol.rules import derive_id, slugify, with_suffix
from memory_protocol.rules._derive import digest

_ANY_RECORD = {"type": "user", "content": "any"}
_NOT_IN_A_LINK = re.compile(r"[\[\]|#`\n]")


class Haul:
    def __init__(self, product: str, source: str) -> None:
        self.product = product
        self._source = source
        self._where = ""
        self.by_user: dict[str, list[dict[str, Any]]] = defaultdict(list)
        """Items for `Memory.load`. Those of nobody in particular are under ""."""
        self._left: dict[str, list[str]] = defaultdict(list)

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        """Say which part of the source any fault or loss is in."""
        self._where = where
        try:
            yield
        except InvalidArgument as error:
            raise InvalidArgument(f"{self._source}, {where}: {error}") from None

    def add(self, user: str = "", extras: Mapping[str, Any] | None = None, **fields: Any) -> None:
        """Add a record. `extras` become its metadata, or its payload if they are too much."""
        extras = {key: value for key, value in (extras or {}).items() if value is not None}
        metadata = {key: as_text(value) for key, value in extras.items()}
        try:
            parse_item(_ANY_RECORD | {"metadata": metadata}, set())
            fields["metadata"] = metadata
        except InvalidArgument:
            fields["payload"] = as_text(extras)
        parse_item(fields, set())
        self.by_user[user].append(fields)

    def add_fact(self, text: str, user: str = "", **fields: Any) -> None:
        """Add a record that came with no id. Its text gives it one, the same on every run."""
        id = with_suffix(derive_id(text), digest(normalize("NFC", text))[:8])
        self.add(user, id=id, content=text, **fields)

    def leave(self, what: str) -> None:
        self._left[what].append(self._where)

    def not_carried(self) -> list[str]:
        return [
            f"{what} ({where[0]}{f' and {len(where) - 1:,} more' if where[1:] else ''})"
            for what, where in self._left.items()
        ]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def text_at(item: Any, *keys: str) -> str:
    """The first of `keys` that has a value, which must be text or a number."""
    if not isinstance(item, dict):
        raise InvalidArgument(f"expected an object with {keys[0]}, not {type(item).__name__}")
    value = next((item[key] for key in keys if item.get(key) not in (None, "")), None)
    if not isinstance(value, str | int | float):
        raise InvalidArgument(f"{keys[0]} is missing, or is not text")
    return str(value)


def list_at(item: Mapping[str, Any], key: str) -> list[Any]:
    value = item.get(key) or []
    return value if isinstance(value, list) else [value]


def link_to(name: str) -> str:
    return f"[[{name}]]" if slugify(name) and not _NOT_IN_A_LINK.search(name) else name
