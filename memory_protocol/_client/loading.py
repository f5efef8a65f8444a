"""Turns the plain dicts of an import into batches of records, and a record into one."""

from collections.abc import Iterable, Iterator, Mapping
from enum import EnumType
from typing import Any

from memory_protocol._engine.ahead import Batch
from memory_protocol._engine.records.transfer import checked_entry
from memory_protocol._support.log import warn
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, MemoryType, SideEntry, from_json, to_json
from memory_protocol.model._record import FIELDS, NEVER_STORED
from memory_protocol.model._taxonomy import member_of
from memory_protocol.rules._derive import amended, classify_sector, complete
from memory_protocol.rules._limits import (
    MAX_MESSAGE_BYTES,
    MAX_PAGE_RECORDS,
    check_limits,
    message_bytes,
)

Loadable = Mapping[str, Any] | MemoryRecord
_VOCABULARY_FIELDS = [name for name, field in FIELDS.items() if isinstance(field.type, EnumType)]
# The store works these out again.
_DERIVED = frozenset({"tokens", "links", *NEVER_STORED})
_ALWAYS_IN_A_REVISION = ("content", "title", "summary", "tags", "payload", "proposed_by")


def exported(record: MemoryRecord) -> dict[str, Any]:
    """Every stored field. A revision that uses no later field is spelled as it always was."""
    item = {name: value for name, value in to_json(record).items() if name not in NEVER_STORED}
    if revision := item["revision"]:
        item["revision"] = {k: v for k, v in revision.items() if v or k in _ALWAYS_IN_A_REVISION}
    return item


def batches(items: Iterable[Loadable]) -> Iterator[Batch]:
    """Each batch fits one message. An error says which item it is about, counting from 1."""
    records: list[MemoryRecord] = []
    entries: list[SideEntry] = []
    room, warned = MAX_MESSAGE_BYTES, set[str]()
    for position, item in enumerate(items, 1):
        try:
            parsed = parse_item(item, warned)
        except InvalidArgument as error:
            raise type(error)(f"item {position}: {error}") from None
        size = _size(parsed)
        if (records or entries) and (
            size > room or len(records) + len(entries) == MAX_PAGE_RECORDS
        ):
            yield tuple(records), tuple(entries)
            records, entries, room = [], [], MAX_MESSAGE_BYTES
        room -= size
        if isinstance(parsed, SideEntry):
            entries.append(parsed)
        else:
            records.append(parsed)
    if records or entries:
        yield tuple(records), tuple(entries)


def _size(item: MemoryRecord | SideEntry) -> int:
    if isinstance(item, SideEntry):
        return len(item.body.encode(errors="replace")) + 2000
    return message_bytes(item)


def parse_item(item: Loadable, warned: set[str]) -> MemoryRecord | SideEntry:
    if isinstance(item, MemoryRecord):
        check_limits(item)
        return item
    if not isinstance(item, Mapping):
        raise InvalidArgument(
            f"expected an object with content and type, not {type(item).__name__}"
        )
    if item.keys() == {"entry"}:
        checked_entry(entry := from_json(SideEntry, item["entry"]))
        return entry
    for name in item.keys() - FIELDS.keys() - warned:
        warned.add(name)
        warn(f"the field {name!r:.60} is not part of a record and was not imported")
    check_limits(record := from_json(MemoryRecord, values := _tidied(item)))
    if "importance" in values and record.importance == MemoryRecord.importance:
        # The wire cannot tell this from none. A store takes a completed record as it is.
        chosen = record.sector_chosen or "sector" in values
        sector = record.sector if chosen else classify_sector(record.content)
        return record if record.version else complete(amended(record, sector=sector))
    return record


def _tidied(item: Mapping[str, Any]) -> dict[str, Any]:
    """Forgive what other programs and people write: nulls, blanks, capitals, numeric ids."""
    values = {
        name: value
        for name, value in item.items()
        if value is not None and name not in _DERIVED and (value != "" or name == "content")
    }
    for name in _VOCABULARY_FIELDS:
        if isinstance(values.get(name), str):
            values[name] = values[name].strip().lower()
    values.setdefault("scope", member_of(MemoryType, values.get("type"), "type").default_scope)
    if values.get("sector") == "auto":
        del values["sector"]
    values.setdefault("sector_chosen", "sector" in values)
    if isinstance(values.get("id"), int):
        values["id"] = str(values["id"])
    if isinstance(values.get("tags"), str):
        values["tags"] = [tag.strip() for tag in values["tags"].split(",") if tag.strip()]
    return values
