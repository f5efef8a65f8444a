"""What is known of a file's record that the file does not show: use, archiving, dates first seen.

A note is JSON. Its `facts` are fields of the record, spelled as in an entry's body.
"""

import json
from datetime import UTC, datetime
from typing import Any

from memory_protocol import rules
from memory_protocol.model import MemoryRecord
from memory_protocol.store import RECORD, Entry, decode_record
from memory_providers._files._document import Document
from memory_providers._files._folder import Snapshot, digest_of
from memory_providers._files._format import read_record
from memory_providers._files._ledger import Note

_UNTIL_EDITED = ("archived", "consolidated", "tokens", "sector", "updated_at")
# Any other field is in the note, those of a later release too.
_NOT_NOTED = {"id", "content", "provenance", "date_estimated", "sector_chosen", "links", "version"}
_NOT_NOTED |= {name for name, field in rules.FIELDS.items() if field.header}


def record_of(
    document: Document, id: str, file: Snapshot, note: Note
) -> tuple[MemoryRecord, list[str]]:
    """The whole record, from its file and its note, and remarks on the file."""
    seen = _modified(file)
    record, remarks = read_record(document, id, seen, seen)
    facts = _facts_for(record, file, note)
    known = vars(decode_record(Entry("", RECORD, id, "", json.dumps(facts))))
    if record.date_estimated:
        created = known.get("created_at", min(seen, record.updated_at))
        record, _ = read_record(document, id, created, known.get("updated_at", seen))
    if not record.sector_chosen:
        sector = known.get("sector") or rules.classify_sector(record.content)
        record = rules.amended(record, sector=sector)
    lent = {k: v for k, v in known.items() if k not in ("created_at", "updated_at", "sector")}
    tokens = lent.get("tokens", rules.count_tokens(record.content))
    return rules.complete(rules.amended(record, **lent), lambda _: tokens), remarks


def note_for(record: MemoryRecord, body: str) -> Note:
    """The note that completes the file of `record`; empty when the file says it all."""
    stored = json.loads(body)
    facts = {name: value for name, value in stored.items() if name not in _NOT_NOTED}
    facts |= {"sector": str(record.sector), "tokens": record.tokens}
    facts |= {name: getattr(record, name).isoformat() for name in ("created_at", "updated_at")}
    if record.tokens == rules.count_tokens(record.content):
        del facts["tokens"]
    if record.sector_chosen or record.sector == rules.classify_sector(record.content):
        del facts["sector"]
    if not record.date_estimated:
        del facts["created_at"], facts["updated_at"]
    return {"of": _identity(record), "text": _text(record), "facts": facts} if facts else {}


def bridging(old: Note, old_file: Snapshot, new: Note) -> Note:
    """A note that is right for a file both before and after it is rewritten.

    It is stored first, so the two writes take effect together, when the file is swapped.
    """
    old = _current(old, old_file)
    return new if old == new else new | {"before": {"digest": old_file.digest, "note": old}}


def orphaned(note: Note) -> Note:
    """The note of a file that has gone. It holds again only if the same text comes back."""
    return note | {"gone": True} if "facts" in note else {}


def _facts_for(record: MemoryRecord, file: Snapshot, note: Note) -> dict[str, Any]:
    note = _current(note, file)
    if note.get("of") != _identity(record):
        return {}
    facts: dict[str, Any] = note["facts"]
    if note["text"] == _text(record):
        return facts
    return {} if note.get("gone") else {k: v for k, v in facts.items() if k not in _UNTIL_EDITED}


def _current(note: Note, file: Snapshot) -> Note:
    before = note.get("before")
    if before and before["digest"] == file.digest:
        return dict(before["note"])
    return {key: value for key, value in note.items() if key != "before"}


def _identity(record: MemoryRecord) -> str:
    return f"{record.type} {record.scope}"


def _text(record: MemoryRecord) -> str:
    return digest_of(json.dumps([record.content, record.title, record.summary]).encode())


def _modified(file: Snapshot) -> datetime:
    latest = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
    return datetime.fromtimestamp(min(max(file.modified, 0), latest), UTC)
