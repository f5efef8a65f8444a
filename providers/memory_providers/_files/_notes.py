"""What is known of a file's record that the file does not show: use, archiving, dates first seen.

A note is JSON. Git can put several records at one name in turn, so a note has a life for each,
the latest first. A life's `facts` are fields of the record, spelled as in an entry's body; those
that an edit ends are kept under the digest of each text that it has had, in `texts`.
"""

import json
from datetime import UTC, datetime, time, timedelta
from typing import Any

from memory_protocol import rules
from memory_protocol.model import MemoryRecord
from memory_protocol.model._record import FIELDS
from memory_protocol.rules._derive import amended
from memory_protocol.store import RECORD, Entry, decode_record
from memory_providers._files import _format
from memory_providers._files._folder import Snapshot, digest_of
from memory_providers._files._ledger import Note
from memory_providers._files._sources import Source

_Life = dict[str, Any]
_MOST_LIVES = 8
_MOST_TEXTS = 32
_UNTIL_EDITED = ("archived", "faded", "consolidated", "tokens", "sector", "updated_at")
# Any other field is in the note, those of a later release too.
_IN_SECTION = {"id", "type", "scope", "content", "title", "date_estimated", "links", "version"}
_IN_FILE = _IN_SECTION | {"provenance", "sector_chosen"}
_IN_FILE |= {name for name, field in FIELDS.items() if field.header}


def record_of(source: Source, id: str, note: Note) -> MemoryRecord:
    """The whole record, from its file and its note."""
    record = amended(source.record, id=id)
    life = _life_of(record, _current(note, source.file))
    texts: dict[str, _Life] = dict(life.get("texts", ()))
    until_edited = next((texts[text] for text in _texts(record) if text in texts), {})
    facts = json.dumps(life.get("facts", {}) | until_edited)
    known = dict(vars(decode_record(Entry("", RECORD, id, "", facts))))
    created, updated = known.pop("created_at", None), known.pop("updated_at", None)
    if record.date_estimated:
        known["created_at"] = created or min(source.seen, record.updated_at)
    if needs_dates(source):
        # A checkout gives every file a new time, so it counts only for an edit that we saw.
        known["updated_at"] = updated or (
            source.seen if life else known.get("created_at", record.created_at)
        )
    if not (needs_dates(source) or source.document.values("created", "modified", nested_only=True)):
        # A date that someone typed ahead must not stop a record from ageing.
        now, since = datetime.now(UTC), known.pop("aged_from", source.seen)
        if record.updated_at > now + timedelta(days=1):
            known["aged_from"] = min(since, now)
    if record.sector_chosen:
        known.pop("sector", None)
    elif "sector" not in known:
        known["sector"] = rules.classify_sector(record.content)
    tokens = known.get("tokens", rules.count_tokens(record.content))
    return rules.complete(amended(record, **known), lambda _: tokens)


def noting(note: Note, source: Source, entry: Entry, was: Source | None = None) -> Note:
    """`note` brought up to date with a record; empty if its file says it all.

    `was` is the file before a write. With none, the record is as `source` was found.
    """
    record, before = decode_record(entry), was or source
    note = _current(note, before.file)
    life = _life_of(amended(before.record, id=record.id), note)
    facts = _facts(record, entry.body, source)
    text, until_edited = text_digest(record), {k: facts.pop(k) for k in _UNTIL_EDITED if k in facts}
    others = [pair for pair in life.get("texts", ()) if pair[0] != text]
    texts = [[text, until_edited], *others][:_MOST_TEXTS]
    latest = {"of": _kind(record), "born": _birth(record), "facts": facts, "texts": texts}
    lives: list[_Life] = [latest, *(other for other in note["lives"] if other is not life)]
    del lives[_MOST_LIVES:]
    has_facts = any(life["facts"] or any(facts for _, facts in life["texts"]) for life in lives)
    return {"lives": lives} if has_facts else {}


def bridging(old: Note, old_file: Snapshot, new: Note) -> Note:
    """A note that is right for a file both before and after it is rewritten.

    It is stored first, so the two writes take effect together, when the file is swapped.
    """
    if not (old or new):
        return {}
    return new | {"before": {"digest": old_file.digest, "note": _current(old, old_file)}}


def orphaned(note: Note) -> Note:
    """The note of a file that has gone. It holds again only if the same record comes back."""
    return note | {"gone": True} if note else {}


def without_proposals(note: Note) -> Note:
    """The note of a deleted record, which another branch may still have. It keeps no text."""
    lives = _current(note, Snapshot())["lives"]
    for life in lives:
        life["facts"].pop("revision", None)
    return {"lives": lives, "gone": True} if lives else {}


def needs_dates(source: Source) -> bool:
    """Whether the header leaves it to us to say when the text last changed."""
    return not any(_format.states(source.document, date) for date in ("created_at", "updated_at"))


def text_digest(record: MemoryRecord) -> str:
    return digest_of(record.content.encode())


def _facts(record: MemoryRecord, body: str, source: Source) -> dict[str, Any]:
    shown = _IN_SECTION if source.is_section else _IN_FILE
    facts = {name: value for name, value in json.loads(body).items() if name not in shown}
    facts |= {"sector": str(record.sector), "tokens": record.tokens}
    facts |= {name: getattr(record, name).isoformat() for name in ("created_at", "updated_at")}
    if record.tokens == rules.count_tokens(record.content):
        del facts["tokens"]
    if source.record.sector_chosen or record.sector == rules.classify_sector(record.content):
        del facts["sector"]
    if not record.date_estimated:
        del facts["created_at"]
    if not needs_dates(source):
        del facts["updated_at"]
    return facts


def _life_of(record: MemoryRecord, note: Note) -> _Life:
    lives: list[_Life] = [life for life in note["lives"] if life["of"] == _kind(record)]
    texts, born = set(_texts(record)), _birth(record)
    for life in lives:
        if texts.intersection(dict(life["texts"])) or (born and born == life["born"]):
            return life
    return lives[0] if lives and not note.get("gone") else {}


def _current(note: Note, file: Snapshot) -> Note:
    before = note.get("before")
    if before and before["digest"] == file.digest:
        note = before["note"]
    lives = note.get("lives", [])
    if "facts" in note:  # Format 1 knew one life, and one text.
        facts = dict(note["facts"])
        texts = [[note["text"], {k: facts.pop(k) for k in _UNTIL_EDITED if k in facts}]]
        lives = [{"of": note["of"], "born": "", "facts": facts, "texts": texts}]
    return {"lives": lives, "gone": note.get("gone", False)}


def _texts(record: MemoryRecord) -> list[str]:
    """The digest of a text, then as format 1 took it, where an id could stand in for a title."""
    earlier = ([record.content, title, record.summary] for title in (record.title, record.id))
    return [text_digest(record), *(digest_of(json.dumps(parts).encode()) for parts in earlier)]


def _kind(record: MemoryRecord) -> str:
    return f"{record.type} {record.scope}"


def _birth(record: MemoryRecord) -> str:
    """The instant that a header gives, which tells a record from others. A day does not."""
    is_exact = not record.date_estimated and record.created_at.time() != time()
    return record.created_at.isoformat() if is_exact else ""
