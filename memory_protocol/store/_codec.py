"""Records to entries and back.

A body is a JSON object of the record's fields, less those at their defaults. We wrote it and
checked it, so reading it back skips validation. A field that a later release wrote is kept.
"""

import json
from collections.abc import Mapping
from dataclasses import MISSING, is_dataclass
from datetime import UTC, datetime
from enum import EnumType
from typing import Any, cast, get_origin

from memory_protocol.errors import StoreDamaged
from memory_protocol.model import MemoryRecord, Policy
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import FIELDS
from memory_protocol.rules._derive import digest
from memory_protocol.store._card import card_of
from memory_protocol.store._entry import RECORD, Entry

_DEFAULTS = {name: field.default for name, field in FIELDS.items() if field.role != "read"}
_UNSET: tuple[object, ...] = ("", None, {})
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
    known = {
        name: value
        for name, unset in _DEFAULTS.items()
        if (value := held.get(name, unset)) is not unset and value != unset
    }
    return dump_json(known | {name: held[name] for name in sorted(held.keys() - FIELDS)})


def record_from_body(body: str, key: str) -> MemoryRecord:
    try:
        record: MemoryRecord = _revive_record(_parse(body)[0])
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StoreDamaged(
            f"the stored record {key!r} cannot be read; restore the store from a backup"
        ) from error
    return record


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if is_dataclass(value):
        held = vars(value)
        return {
            name: held[name]
            for name in {**fields_of(cast(type, type(value))), **held}
            if held[name] not in _UNSET
        }
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} cannot be stored")


dump_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def _reviver(hint: Any) -> Any:
    """What makes a value of this type from parsed JSON, or None if that is one already."""
    if hint is datetime:
        return datetime.fromisoformat
    if type(hint) is EnumType:
        return {member.value: member for member in cast(Any, hint)}.__getitem__
    if not hasattr(hint, "__dataclass_fields__"):
        return float if hint is float else tuple if get_origin(hint) is tuple else None
    fields = fields_of(hint).values()
    revivers = {field.name: inner for field in fields if (inner := _reviver(field.type))}
    # A record leaves its defaults to its class, which is quicker. Its parts are read by `vars`.
    unset = {
        f.name: f.default for f in fields if f.default is not MISSING and hint is not MemoryRecord
    }

    def revive(values: dict[str, Any]) -> object:
        for name in values.keys() & revivers:
            values[name] = revivers[name](values[name])
        vars(revived := object.__new__(hint)).update(unset | values if unset else values)
        return revived

    return revive


_revive_record = _reviver(MemoryRecord)
