"""The stored turns of one conversation.

A turn's id holds its place and a digest of its text. So the ids alone tell what is new, and two
writers with the same messages ask for the same ids.
"""

from __future__ import annotations

import re
from base64 import b32encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any

from memory_protocol._client.ingesting.messages import Turn
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Extension, MemoryRecord, MemoryScope, MemoryType, Provenance
from memory_protocol.model._record import check_name
from memory_protocol.model._request import pairs
from memory_protocol.model._taxonomy import member_of
from memory_protocol.rules._derive import digest
from memory_protocol.rules._turns import conversation_tag
from memory_protocol.rules._visibility import owner_for

if TYPE_CHECKING:
    from memory_protocol._client.memory import Memory

UNDISTILLED = "undistilled"
"""The payload of the first turn that facts have yet to be drawn from."""


class Conversation:
    def __init__(
        self,
        memory: Memory,
        name: str,
        scope: str | None,
        expires_at: datetime | timedelta | None,
        metadata: Mapping[str, str] | None,
    ) -> None:
        check_name(name, "conversation")
        if not name:
            raise InvalidArgument("conversation is empty: give it any name that stays the same")
        if isinstance(expires_at, datetime) and expires_at.utcoffset() is None:
            raise InvalidArgument("expires_at must be a datetime with a time zone, or a timedelta")
        self.memory = memory._own_alone()
        self.offered = memory._calls.get_capabilities().extensions
        usual = MemoryScope.PROJECT if memory.caller.project else MemoryScope.GLOBAL
        self.scope = member_of(MemoryScope, scope or usual, "scope")
        self._expires_at, self._metadata = expires_at, pairs(metadata or {}, "metadata")
        self._tag = conversation_tag(name)
        self._identity = name, self.scope, owner_for(self.scope, memory.caller)
        self._prefix = f"t{_mark(4, *self._identity)}-"

    def holds(self, record: MemoryRecord) -> bool:
        return bool(re.fullmatch(rf"{self._prefix}\d{{5,}}-\w{{6}}", record.id))

    def turns(self) -> list[MemoryRecord]:
        """In order."""
        tags = [self._tag] if {Extension.SEARCH, Extension.DETAILS} <= set(self.offered) else []
        turns = filter(self.holds, self.memory.list(types="project", tags=tags))
        return sorted(turns, key=lambda turn: (len(turn.id), turn.id))

    def add(self, turns: Sequence[Turn], *, to_distil: bool) -> tuple[str, ...]:
        """Store those that are new, and return their ids."""
        stored = {int(r.id.split("-")[-2]): r.id.split("-")[-1] for r in self.turns()}
        marks = [_mark(6, *self._identity, turn.content) for turn in turns]
        dated, undated = list[dict[str, Any]](), list[dict[str, Any]]()
        times = _times(turns)
        for place, n in enumerate(_new_among(marks, stored), max(stored, default=-1) + 1):
            fields = self._fields(times[n]) | {"id": f"{self._prefix}{place:05}-{marks[n]}"}
            if to_distil and not (dated or undated) and Extension.DETAILS in self.offered:
                fields["payload"] = UNDISTILLED
            if times[n] and Extension.TRANSFER in self.offered:
                dated.append(fields | {"content": turns[n].content, "created_at": times[n]})
            else:
                undated.append(fields | {"text": turns[n].content})
        self.load(dated)
        return (*(fields["id"] for fields in dated), *filter(None, map(self._record, undated)))

    def load(self, records: Sequence[dict[str, Any]]) -> None:
        """Import records as this caller's own."""
        caller = self.memory.caller
        provenance = Provenance(session=caller.session, turn=caller.turn, writer=caller.writer)
        self.memory.load(MemoryRecord(**fields, provenance=provenance) for fields in records)

    def _fields(self, at: datetime | None) -> dict[str, Any]:
        if isinstance(expiry := self._expires_at, timedelta):
            expiry = (at or datetime.now(UTC)) + expiry
        return {
            "type": MemoryType.PROJECT,
            "scope": self.scope,
            "tags": (self._tag,) if Extension.DETAILS in self.offered else (),
            "metadata": self._metadata,
            "expires_at": expiry,
        }

    def _record(self, fields: dict[str, Any]) -> str:
        """Return its id, or "" if another writer stored it meanwhile."""
        id = self.memory.record(**fields).id
        if id.startswith(f"{fields['id']}-"):
            self.memory.delete(id)
            return ""
        return id


def _mark(length: int, *texts: str) -> str:
    """Short, since every prompt that shows a turn pays for its id."""
    return b32encode(bytes.fromhex(digest(*texts))).decode()[:length].lower()


def _times(turns: Sequence[Turn]) -> list[datetime | None]:
    """A turn with no time takes that of the next that has one. The last ones happen now."""
    times = [turn.at for turn in turns]
    for n in reversed(range(len(times) - 1)):
        times[n] = times[n] or times[n + 1]
    return times


def _new_among(marks: list[str], stored: Mapping[int, str]) -> list[int]:
    """The positions in `marks` of what is new, be they a whole history, its end, or only news."""
    places = list(stored)
    old: set[int] = set()
    for a, b, size in _runs_in_common(list(stored.values()), marks):
        old.update(range(b, b + size))
        # What fits a gap before a known turn was deleted or has expired, and stays away.
        gap = places[a] - (places[a - 1] if a else -1) - 1
        old.update(range(b - gap, b))
    return [n for n in range(len(marks)) if n not in old]


def _runs_in_common(known: list[str], marks: list[str]) -> list[tuple[int, int, int]]:
    """Where each starts in `known` and in `marks`, and its length."""
    shared = min(len(known), len(marks))
    start = next((n for n in range(shared) if known[n] != marks[n]), shared)
    later = SequenceMatcher(a=known[start:], b=marks[start:], autojunk=False).get_matching_blocks()
    runs = [(0, 0, start), *((a + start, b + start, size) for a, b, size in later)]
    longest = max(size for _, _, size in runs)
    if longest and known[-longest:] == marks[:longest] and start < longest:
        return [(len(known) - longest, 0, longest)]
    # One "yes" that was also said an hour ago is a new one.
    return [run for run in runs if run[2]] if start or longest > 1 else []
