"""A change as it is stored: what an undoable write replaced, and what it left.

A change is written before its record, and stays when it is undone. So whether it took effect, and
whether it still stands, are read from the record and from the changes after it.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memory_protocol import model
from memory_protocol._engine.records.kinds import CHANGE, UNFINISHED
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import StoreDamaged
from memory_protocol.model import MemoryRecord, Revision, to_json
from memory_protocol.model._record import FIELDS
from memory_protocol.rules._derive import amended, digest, texts_of
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.rules._visibility import audience
from memory_protocol.store._codec import decode_record, record_body, record_from_body
from memory_protocol.store._entry import RECORD, Entry, Selection

_BESIDE_THE_TEXT = [
    name for name, field in FIELDS.items() if field.role == "kept" and name != "revision"
]
_SERIAL_LEASE = 2 * 10**9


class Kept(NamedTuple):
    """Its key is the record's id, a slash and a serial number."""

    action: str
    at: str
    writer: str
    audience: str
    before: str
    """The record's body before the change, less a revision that it left alone; "" for none."""
    after: str
    """The fingerprint of the text that the change left; "" if it left no record."""
    proposal: str = ""
    """The fingerprint of the revision that it proposed."""
    left: dict[str, Any] | None = None
    """The new value of each other field that it changed. None in a change of format 1."""
    older: list[str] | None = None
    """The records that this one superseded, if the change took it out of force."""
    moves: Sequence[Sequence[str]] | None = None
    """Each other record that it gave another successor: its id, the old one and the new."""
    undoes: str = ""
    """The serial of the change that it took back."""
    keepsake: str = ""
    """From `Store.keepsake`."""

    @classmethod
    def of(cls, entry: Entry) -> Kept:
        try:
            values = json.loads(entry.body)
            kept = cls(**{name: values[name] for name in cls._fields if name in values})
            datetime.fromisoformat(kept.at).timestamp()
            model.ChangeAction(kept.action)
        except (ValueError, TypeError) as error:
            raise StoreDamaged(f"the stored change {entry.key!r} cannot be read") from error
        return kept

    @classmethod
    def between(
        cls, workspace: Workspace, before: MemoryRecord | None, after: MemoryRecord | None
    ) -> Kept:
        record, left = before or after, {}
        assert record
        proposal = after.revision if after else None
        if before and after:
            changed = (n for n in _BESIDE_THE_TEXT if getattr(before, n) != getattr(after, n))
            left = {name: to_json(getattr(after, name)) for name in changed}
            if before.revision == proposal:
                before, proposal = amended(before, revision=None), None
        return cls(
            action="update" if before and after else "record" if after else "delete",
            at=workspace.now.isoformat(),
            writer=workspace.writer.writer,
            audience=audience(record.scope, record.owner),
            before=record_body(before) if before else "",
            after=fingerprint(after),
            proposal=fingerprint(proposal),
            left=left,
        )

    def entry(self, namespace: str, key: str) -> Entry:
        said = {k: v for k, v in self._asdict().items() if v != self._field_defaults.get(k, ...)}
        return Entry.of(namespace, CHANGE, key, json.dumps(said, ensure_ascii=False))


class Step(NamedTuple):
    """One change to a record, read."""

    entry: Entry
    kept: Kept
    before: MemoryRecord | None

    @classmethod
    def of(cls, entry: Entry) -> Step:
        kept, id = Kept.of(entry), record_id(entry.key)
        # A folder may have given the record another id since.
        before = amended(record_from_body(kept.before, id), id=id) if kept.before else None
        return cls(entry, kept, before)

    @property
    def rewrote(self) -> bool:
        """Whether it wrote the text, if only with the same words."""
        return fingerprint(self.before) != self.kept.after or "updated_at" in (self.kept.left or ())

    @property
    def proposed(self) -> bool:
        """Whether it changed the pending revision."""
        return bool(self.kept.proposal or (self.before and self.before.revision))

    @property
    def is_adjustment(self) -> bool:
        return not (self.rewrote or self.proposed or "status" in (self.kept.left or ()))

    def took_effect(self, then: MemoryRecord | None) -> bool:
        """Whether the record, as it was `then` after this change, shows any sign of it."""
        before = self.before
        if not before or not then:
            return self.kept.left is None or bool(before or then)
        if self.kept.left is None or self.is_adjustment:  # Those are written after the record.
            return True
        return (self.proposed and then.revision != before.revision) or any(
            getattr(then, name) != getattr(before, name) for name in ("version", "status", "owner")
        )


def steps_of(workspace: Workspace, id: str) -> Iterator[Step]:
    """The changes that took effect on the record `id` and that the caller sees, newest first."""
    held = workspace.store.get(workspace.namespace, RECORD, id) if is_valid_id(id) else None
    then = decode_record(held) if held else None
    for step in map(Step.of, stored(workspace, id)):
        if step.took_effect(then):
            if is_visible(workspace, step.kept):
                yield step
            revision, then = then and then.revision, step.before
            if then and step.kept.after and not step.proposed:
                then = amended(then, revision=revision)


def standing(workspace: Workspace, id: str) -> Iterator[Step]:
    """Those of them that have not been undone."""
    undone = set()
    for step in steps_of(workspace, id):
        undone.add(step.kept.undoes)
        if serial_of(step.entry.key) not in undone:
            yield step


def stored(workspace: Workspace, id: str | None) -> Iterator[Entry]:
    """Every entry for the record `id`, newest first; with None, for every record."""
    if id is None or is_valid_id(id):
        selection = Selection(workspace.namespace, CHANGE, f"{id}/" if id else "", descending=True)
        for page in workspace.pages(selection, 50 if id else 200):
            yield from page


def is_visible(workspace: Workspace, kept: Kept) -> bool:
    return workspace.audiences is None or kept.audience in workspace.audiences


def new_key(workspace: Workspace, id: str) -> str:
    """A key that orders after every other, even if the machine's clock was set back.

    The serial is the real time, also under an injected clock. One entry holds the span that
    serials have reached; it is written only when the time leaves that span.
    """
    store, namespace = workspace.store, workspace.namespace
    while True:
        held, now = store.get(namespace, UNFINISHED, "serials"), time.time_ns()
        start, end = json.loads(held.body) if held else (0, 0)
        if start < now < end:
            return f"{id}/{now:016x}"
        span = (now, now + _SERIAL_LEASE) if now > end else (end + 1, end + 1)
        entry = Entry.of(namespace, UNFINISHED, "serials", json.dumps(span))
        if store.replace(entry, held.version) if held else store.insert(entry):
            return f"{id}/{span[0]:016x}"


def record_id(key: str) -> str:
    return key.partition("/")[0]


def serial_of(key: str) -> str:
    return key.partition("/")[2]


def fingerprint(text: MemoryRecord | Revision | None) -> str:
    """What an undo or an approval must find unchanged. Use and sleep don't alter it."""
    return digest(*texts_of(text)) if text else ""
