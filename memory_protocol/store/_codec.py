"""Records to entries and back.

A body is a JSON object of the record's fields, less those at their defaults. We wrote it and
checked it, so reading it back skips validation.
"""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from memory_protocol.errors import StoreDamaged
from memory_protocol.model import (
    Kind,
    MemoryRecord,
    MemoryScope,
    MemoryType,
    Policy,
    Provenance,
    RecordStatus,
    Revision,
    Sector,
    Usage,
)
from memory_protocol.model._record import NEVER_STORED
from memory_protocol.rules._derive import digest
from memory_protocol.store._card import card_of
from memory_protocol.store._entry import RECORD, Entry

_DEFAULTS = {f.name: f.default for f in fields(MemoryRecord) if f.name not in NEVER_STORED}
_parse = json.JSONDecoder().raw_decode


def encode_record(record: MemoryRecord, namespace: str, policy: Policy) -> Entry:
    """The entry for a completed record. Only a store that keeps records as records needs this."""
    body = record_body(record)
    return Entry(namespace, RECORD, record.id, digest(body), body, card_of(record, policy))


def decode_record(entry: Entry) -> MemoryRecord:
    """The record that an entry of kind `record` holds."""
    return record_from_body(entry.body, entry.key)


def record_body(record: MemoryRecord) -> str:
    held = vars(record)
    return dump_json(
        {
            name: value
            for name, unset in _DEFAULTS.items()
            if (value := held.get(name, unset)) is not unset and value != unset
        }
    )


def record_from_body(body: str, key: str) -> MemoryRecord:
    record = object.__new__(MemoryRecord)
    try:
        values, _ = _parse(body)
        for name in values.keys() & _REVIVERS:
            values[name] = _REVIVERS[name](values[name])
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StoreDamaged(
            f"the stored record {key!r} cannot be read; restore the store from a backup"
        ) from error
    vars(record).update(values)
    return record


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if is_dataclass(value):
        return {name: item for name, item in vars(value).items() if item != ""}
    raise TypeError(f"{type(value).__name__} cannot be stored")


dump_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def _revived(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _REVIVERS[name](v) if name in _REVIVERS else v for name, v in values.items()}


_provenance = lru_cache(maxsize=1024)(Provenance)


def _by_value(vocabulary: type[StrEnum]) -> Callable[[str], StrEnum]:
    return {member.value: member for member in vocabulary}.__getitem__


_REVIVERS: dict[str, Callable[[Any], object]] = {
    "type": _by_value(MemoryType),
    "scope": _by_value(MemoryScope),
    "status": _by_value(RecordStatus),
    "sector": _by_value(Sector),
    "kind": _by_value(Kind),
    "importance": float,
    "provenance": lambda values: _provenance(**values),
    "revision": lambda values: Revision(**_revived(values)),
    "usage": lambda values: Usage(**_revived(values)),
    **dict.fromkeys(("tags", "links", "waypoints", "sources"), tuple),
    **dict.fromkeys(("created_at", "updated_at", "proposed_at", "used_at"), datetime.fromisoformat),
}
