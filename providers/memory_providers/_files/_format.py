"""Which header key holds which field of a record."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from enum import EnumType
from typing import Any, NamedTuple

from memory_protocol import rules
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.model import (
    MemoryRecord,
    MemoryScope,
    MemoryType,
    Policy,
    Provenance,
    Sector,
)
from memory_protocol.model._record import FIELDS
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable
from memory_providers._files._values import (
    quoted,
    read_list,
    read_mapping,
    read_text,
    read_word,
    spell_list,
    spell_text,
)

FORMAT_VERSION = 1
"""Of a file whose `metadata` has no `format`."""

_HEADING = re.compile(r"#{1,6}[ \t]+(.*)")
_DEFAULT_POLICY = Policy()
_ANY_RECORD = MemoryRecord(type=MemoryType.USER, scope=MemoryScope.GLOBAL, content="any")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Key(NamedTuple):
    names: tuple[str, ...]
    """The key that we write, then others that mean the same."""
    read: Callable[[str], Any] = read_text
    spell: Callable[[Any], str] = spell_text
    expects: str = ""


def _read_date(raw: str) -> datetime:
    date = datetime.fromisoformat(read_word(raw).upper().removesuffix(" UTC").replace("/", "-"))
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)


def _spell_date(date: datetime) -> str:
    # Midnight in UTC stands for a day, which is the same one in every zone.
    return date.astimezone(UTC).isoformat().replace("+00:00", "Z").removesuffix("T00:00:00Z")


def _read_share(raw: str) -> float:
    if not 0 <= (share := float(read_word(raw).replace(",", "."))) <= 1:
        raise ValueError(share)
    return share


def _read_pairs(raw: str) -> dict[str, str]:
    if (pairs := read_mapping(raw)) is None:
        raise ValueError(raw)
    read = {key: read_text(value) for key, value in pairs.items()}
    try:
        rules.check_limits(replace(_ANY_RECORD, metadata=read))
    except InvalidArgument as error:
        raise ValueError(raw) from error
    return read


def _spell_pairs(pairs: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{quoted(k)}: {quoted(v)}" for k, v in pairs.items()) + "}"


def _key(field: Any) -> _Key:
    names = tuple(field.header.split())
    if type(field.type) is EnumType:
        # A session's records have no file.
        words = {str(m): m for m in list[Any](field.type) if m is not MemoryScope.SESSION}
        return _Key(names, lambda raw: words[read_word(raw).lower()], str, " or ".join(words))
    return _Key(names, *_SPELLINGS[field.type])


_SPELLINGS: dict[Any, Any] = {
    str: (),
    tuple[str, ...]: (read_list, spell_list),
    Mapping[str, str]: (_read_pairs, _spell_pairs, "pairs such as {team: infra}"),
    datetime: (_read_date, _spell_date, "a date such as 2026-03-31"),
    float: (_read_share, repr, "a number from 0 to 1"),
    bool: (lambda raw: _TRUTH[read_word(raw).lower()], lambda on: str(on).lower(), "true or false"),
}
_KEYS = {name: _key(field) for name, field in FIELDS.items() if field.header} | {
    "session": _Key(("originSessionId",)),
    "turn": _Key(("originTurn",)),
    "writer": _Key(("writer",)),
}
HEADER_KEYS = frozenset(name.lower() for key in _KEYS.values() for name in key.names)
Implied = Mapping[str, Any]
"""Fields that follow from a file's name or kind, unless its header says otherwise."""
_NOTHING: Implied = {}


def read_record(
    document: Document, id: str, created: datetime, updated: datetime, implied: Implied = _NOTHING
) -> tuple[MemoryRecord, list[str]]:
    """The record that a file states, and remarks on what had to be assumed.

    The two dates stand in when the file gives none. Tokens, links and version are not filled.
    """
    _check_format(document)
    values, remarks = _stated(document)
    updated = values.get("created_at", updated)
    values = {**implied, **values}
    if document.has_conflict:
        remarks.insert(0, "has an unresolved merge conflict, so its header may be misread")
    content, name = document.content, values.pop("name", id)
    if "\0" in content and not document.has_header:
        raise Unreadable("it is not text: it has no header, and holds NUL bytes")
    if not document.has_header:
        heading = _HEADING.match(content)
        values["title"] = (heading and heading[1].strip()) or name
    elif "title" not in values and document.values("name"):
        values["title"] = name
        remarks.append("has an empty name, so its file name is the title")
    if "type" not in values:
        problem = "no type" if document.has_header else "no header"
        if word := next(filter(None, map(read_word, document.values("type"))), ""):
            problem = f"the unknown type {word[:40]!r}"
        remarks.append(f"has {problem}, so it is read as a project memory")
    if document.has_header:
        content = content or values.get("summary") or values.get("title", "")
    if not content:
        raise Unreadable("it is empty")
    remarks += _clip(values)
    if "kind" in values and "importance" not in values:
        sector = values.get("sector", Sector.SEMANTIC)
        values["importance"] = rules.importance_for(values["kind"], sector, _DEFAULT_POLICY)
    provenance = Provenance(**{k: values.pop(k, "") for k in ("session", "turn", "writer")})
    assumed = {
        "type": MemoryType.PROJECT,
        "scope": MemoryScope.PROJECT,
        "created_at": created,
        "updated_at": updated,
        "date_estimated": "created_at" not in values,
        "sector_chosen": "sector" in values,
    }
    record = MemoryRecord(id=id, content=content, provenance=provenance, **assumed | values)
    try:
        rules.check_limits(record)
    except InvalidArgument as error:
        raise Unreadable(f"its {error}") from None
    return record, remarks


def states(document: Document, field: str) -> bool:
    """Whether the header gives a field a value that can be read."""
    return field in _stated(document, [field])[0]


def stated_id(document: Document) -> str:
    """The id in the header of a file that could not be named after it."""
    return next(map(read_text, document.values("id", nested_only=True)), "")


def differs_in_file(old: MemoryRecord, new: MemoryRecord) -> bool:
    """Whether the change from `old` to `new` is one that a file shows."""
    return old.content != new.content or _authored(old) != _authored(new)


def new_document(record: MemoryRecord, *, state_id: bool) -> Document:
    blank = MemoryRecord(type=record.type, scope=MemoryScope.PROJECT, content="")
    unsaid = _authored(replace(blank, date_estimated=True)) | {"type": None}
    lines = {
        field: f"{_KEYS[field].names[0]}: {_KEYS[field].spell(value)}\n"
        for field, value in _authored(record).items()
        if value is not None and value != unsaid[field]
    }
    top = lines.pop("title", "") + lines.pop("summary", "")
    nested = [*lines.values(), *([f"id: {spell_text(record.id)}\n"] if state_id else [])]
    document = Document(f"---\n{top}metadata:\n  {'  '.join(nested)}---\n")
    document.set_content(record.content)
    _make_it_state(document, record, _NOTHING)
    return document


def edit_document(
    document: Document,
    old: MemoryRecord,
    new: MemoryRecord,
    implied: Implied = _NOTHING,
    *,
    dating: bool = True,
) -> None:
    """Change the lines that differ between the two records, and no others."""
    if new.content != old.content:
        document.set_content(new.content)
    if dating and new.updated_at != old.updated_at:
        document.set(_KEYS["updated_at"].names, _spell_date(new.updated_at))
    _make_it_state(document, new, implied)


def _make_it_state(document: Document, record: MemoryRecord, implied: Implied) -> None:
    wanted = _authored(record)
    # One line can change what is assumed for another, so read again until nothing differs.
    for _ in range(4):
        try:
            read, _ = read_record(
                document, record.id, record.created_at, record.updated_at, implied
            )
        except Unreadable:
            break
        if not differs_in_file(read, record):
            return
        if read.content != record.content or not (document.has_header and document.content):
            document.set_content(record.content)
        for field, value in _authored(read).items():
            if value != wanted[field]:
                # Leaving out a pin that the file implies would not take it away.
                said = record.pinned if field == "pinned" and field in implied else wanted[field]
                key = _KEYS[field]
                document.set(key.names, None if said is None else key.spell(said))
    raise FailedPrecondition(
        f"the header of {record.id!r} cannot be edited safely; tidy it by hand"
    )


def _authored(record: MemoryRecord) -> dict[str, Any]:
    """The value for each header key; None where the key should be absent."""
    values = {
        field: getattr(record.provenance if field in vars(record.provenance) else record, field)
        or None
        for field in _KEYS
    }
    values["importance"] = float(record.importance)
    if record.date_estimated:
        values["created_at"] = None
    if record.updated_at == record.created_at:
        values["updated_at"] = None
    if not record.sector_chosen:
        values["sector"] = None
    return values


def _stated(document: Document, fields: Iterable[str] = _KEYS) -> tuple[dict[str, Any], list[str]]:
    values, remarks = {}, []
    for field in fields:
        key, misread = _KEYS[field], False
        for raw in document.values(*key.names):
            try:
                if (value := key.read(raw)) not in ("", ()):
                    values[field] = value
                    break
            except (KeyError, ValueError, OverflowError):
                misread = misread or bool(read_word(raw))
        if misread and field not in values and field != "type":
            remarks.append(f"has a value for {key.names[0]} that is ignored; use {key.expects}")
    return values, remarks


def _clip(values: dict[str, Any]) -> list[str]:
    """Cut labels down to the limits, since the text under them is still worth recalling."""
    limits = {name: f.limit for name, f in FIELDS.items() if f.limit and f.role == "text"}
    over = [field for field, limit in limits.items() if len(values.get(field, ())) > limit]
    values.update({field: values[field][: limits[field]] for field in over})
    return [f"has its {_KEYS[f].names[0]} cut to the limit of {limits[f]:,}" for f in over]


def _check_format(document: Document) -> None:
    for word in map(read_word, document.values("format", nested_only=True)):
        if re.fullmatch(r"[0-9]{1,9}", word) and int(word) > FORMAT_VERSION:
            raise Unreadable(
                f"it is in format {word}, and this release reads up to {FORMAT_VERSION}; "
                "upgrade memory-protocol"
            )
