"""What must follow the write of a record, noted where the next call finds it after a crash.

A namespace's notes share one entry, so that looking for them costs a call one read. Anyone may
carry a note out, any number of times: each step asks what is stored now.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memory_protocol._engine.records import erasing
from memory_protocol._engine.records.changes import fingerprint
from memory_protocol._engine.records.kinds import UNFINISHED
from memory_protocol._engine.records.supersession import Move, move, stand_down, take_over
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import AdjustRequest, MemoryRecord
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import FIELDS
from memory_protocol.rules._derive import digest
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry

_WRITER_SECONDS = 60
"""For this long, a write that has not happened may still be on its way."""
_MARKED = ("status", *(name for name in fields_of(AdjustRequest) if name in FIELDS))


class Sequel(NamedTuple):
    id: str
    mark: str = ""
    """Of the record that the write leaves. Finding it shows that the write happened."""
    older: Sequence[str] = ()
    """The records that it comes to supersede if it `enters` into force, and else ceases to."""
    enters: bool = False
    heir: str = ""
    """What supersedes them then."""
    moves: Sequence[Move] = ()
    erasure: erasing.Erasure | None = None
    add: Sequence[Sequence[Any]] = ()
    """The kind, key, version and body of each entry to insert."""

    def leaving(self, record: MemoryRecord | None) -> Sequel:
        """With the mark of `record`, unless nothing follows the write."""
        follows = self.older or self.moves or self.add or self.erasure
        return self._replace(mark=mark_of(record)) if follows else self


def mark_of(record: MemoryRecord | None) -> str:
    if record is None:
        return ""
    settings = (str(getattr(record, name)) for name in _MARKED)
    return digest(fingerprint(record), fingerprint(record.revision), *settings)


def note(workspace: Workspace, sequels: Sequence[Sequel]) -> list[str]:
    """Before a write. Returns the names of the notes, for `settle`; most writes need none."""
    notes = {
        os.urandom(8).hex(): [time.time(), sequel]
        for sequel in sequels
        if sequel.older
        or sequel.moves
        or sequel.add
        or erasing.has_work(workspace, sequel.id, sequel.erasure)
    }
    # A write that never happened must not take this one for its own.
    ids = {sequel.id for sequel in sequels}
    stale = [name for name, id in workspace.awaited.items() if id in ids]
    _revise(workspace, notes, stale)
    return list(notes)


def settle(workspace: Workspace, notes: Collection[str], due: Sequence[Sequel]) -> None:
    """After a write: carry out the sequels that are due, and drop the notes."""
    erased = [id for sequel in due for id in (_carry_out(workspace, sequel) if notes else ())]
    _revise(workspace, {}, notes)
    if erasing_ones := [sequel for sequel in due if sequel.erasure]:
        erased += (sequel.id for sequel in erasing_ones if not sequel.mark)
        workspace.store.scrub(workspace.namespace, erased)


def finish(workspace: Workspace, entry: Entry) -> None:
    """Finish what other calls left. One that cannot write still reads what there is."""
    for name, (at, values) in json.loads(entry.body).items():
        sequel = Sequel(*values)
        if sequel.erasure:
            sequel = sequel._replace(erasure=erasing.Erasure(*sequel.erasure))
        with suppress(MemoryProtocolError):
            held = workspace.store.get(workspace.namespace, RECORD, sequel.id)
            if mark_of(decode_record(held) if held else None) == sequel.mark:
                settle(workspace, [name], [sequel])
            elif abs(time.time() - at) > _WRITER_SECONDS:
                settle(workspace, [name], [])
            else:
                workspace.awaited[name] = sequel.id


def _carry_out(workspace: Workspace, sequel: Sequel) -> list[str]:
    everyone = workspace.seen_by(None)
    if sequel.older and sequel.enters:
        take_over(everyone, sequel.id, sequel.older)
    elif sequel.older:
        stand_down(everyone, sequel.id, sequel.heir)
    for id, successor, new in sequel.moves:
        move(everyone, id, successor, new if everyone.lookup(new) else "")
    if sequel.add:
        workspace.store.insert_many([Entry(workspace.namespace, *parts) for parts in sequel.add])
    return erasing.erase(everyone, sequel.id, sequel.erasure) if sequel.erasure else []


def _revise(workspace: Workspace, add: dict[str, Any], drop: Collection[str]) -> None:
    store, namespace = workspace.store, workspace.namespace
    while add or drop:
        old = store.get(namespace, UNFINISHED, UNFINISHED)
        held = json.loads(old.body) if old else {}
        notes = {name: value for name, value in held.items() if name not in drop} | add
        new = Entry.of(namespace, UNFINISHED, UNFINISHED, json.dumps(notes))
        if not old:
            done = not notes or store.insert(new)
        else:
            done = store.replace(new, old.version) if notes else store.remove(old)
        if done:
            return
