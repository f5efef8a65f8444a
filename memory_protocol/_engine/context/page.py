"""A page takes notes, passages and pointers for as long as its text keeps to a budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING

from memory_protocol._engine.context import frame
from memory_protocol.model import LeftOut, MemoryRecord
from memory_protocol.model._context import ContextNote, ContextResult, Extent
from memory_protocol.rules._derive import digest
from memory_protocol.rules._tokens import TokenCounter, count_tokens

if TYPE_CHECKING:
    from memory_protocol._engine.context.passages import Passage

_IN_PART = "in part: open by id for all"


class _Entry:
    """A note on the page: its whole `text`, or else some `passages`."""

    def __init__(self, record: MemoryRecord) -> None:
        self.record = record
        self.tokens = 0.0
        self.text = ""
        self.passages: list[Passage] = []


def mark_of(record: MemoryRecord, passage: Passage | None = None) -> str:
    """A fingerprint of a note or a passage, which changes when what it says does."""
    text = passage.text if passage else record.content
    return digest(record.id, record.title, text, record.superseded_by)


def pointer_mark(id: str) -> str:
    return digest(id)


class Page:
    """Each `add` says whether there was room."""

    def __init__(self, budget: int, count: TokenCounter = count_tokens) -> None:
        self._count = count
        # The default count rounds up, which would waste a little on every line.
        self._cost = (lambda text: len(text.encode()) / 4) if count is count_tokens else count
        self.room: float = budget - self._cost(frame.OPENING + frame.CLOSING)
        self._entries: dict[str, _Entry] = {}
        self._pointers: dict[str, str] = {}

    def shows(self, id: str) -> bool:
        return id in self._entries

    def add(self, record: MemoryRecord) -> bool:
        """The whole note, in place of any passages of it."""
        entry = self._entries.get(record.id) or _Entry(record)
        if record.tokens > 2 * (self.room + entry.tokens):  # Spares reading a huge one.
            return False
        text = frame.header(record) + frame.lines(record.content)
        if taken := self._take(entry, self._cost(text) - entry.tokens):
            entry.text = text
        return taken

    def add_passage(self, record: MemoryRecord, passage: Passage) -> bool:
        entry = self._entries.get(record.id) or _Entry(record)
        shared = max((_shared(passage, other) for other in entry.passages), default=0)
        text = "".join(map(frame.lines, passage.headings[shared:]))
        text += frame.lines(passage.text) + frame.GAP
        opening = "" if entry.passages else frame.header(record, _IN_PART) + "\n"
        if taken := self._take(entry, self._cost(opening + text)):
            entry.passages.append(passage)
        return taken

    def add_pointer(self, note: MemoryRecord | LeftOut, *remarks: str, terse: bool = False) -> bool:
        """If `terse`, only the first pointer has a title beside an id that tells enough."""
        if note.id in self._pointers:
            return True
        line = frame.pointer(note, *remarks, terse=terse and bool(self._pointers))
        cost = self._cost(line if self._pointers else frame.POINTERS + line)
        if taken := cost <= self.room:
            self._pointers[note.id] = line
            self.room -= cost
        return taken

    def result(
        self, order: Sequence[MemoryRecord], matches: int, *, say_more: bool = True
    ) -> ContextResult:
        """The notes in this `order`, then the pointers. `matches` is how many there were in all."""
        entries = [self._entries[record.id] for record in order if record.id in self._entries]
        parts = [frame.NOTES, *map(_text, entries)] if entries else []
        if self._pointers:
            parts += frame.POINTERS, *self._pointers.values()
        left_out = max(matches - len(entries), len(self._pointers))
        unnamed = left_out - len(self._pointers)
        if parts and say_more and unnamed and self._cost(frame.more(unnamed)) <= self.room:
            parts.append(frame.more(unnamed))
        text = "".join((frame.OPENING, *parts, frame.CLOSING)) if parts else ""
        extents = {e.record.id: Extent.WHOLE if e.text else Extent.PART for e in entries}
        extents |= dict.fromkeys(self._pointers, Extent.POINTER)
        return ContextResult(
            text=text,
            tokens=self._count(text) if text else 0,
            notes=tuple(ContextNote(id=id, shown=extent) for id, extent in extents.items()),
            left_out_count=left_out,
            marks=(*_marks(entries), *map(pointer_mark, extents)),
        )

    def _take(self, entry: _Entry, tokens: float) -> bool:
        cost = tokens if self._entries else tokens + self._cost(frame.NOTES)
        if cost > self.room:
            return False
        self.room -= cost
        entry.tokens += tokens
        self._entries[entry.record.id] = entry
        self._pointers.pop(entry.record.id, None)
        return True


def _text(entry: _Entry) -> str:
    if entry.text:
        return entry.text
    parts = [frame.header(entry.record, _IN_PART).rstrip() + "\n"]
    before = None
    for passage in sorted(entry.passages):
        if before and passage.place > before.place + 1:
            parts.append(frame.GAP)
        parts += map(frame.lines, passage.headings[_shared(passage, before) if before else 0 :])
        parts.append(frame.lines(passage.text))
        before = passage
    return "".join(parts)


def _shared(one: Passage, other: Passage) -> int:
    """How many headings, from the outermost, the two stand under together."""
    return len([*takewhile(bool, map(eq, one.headings, other.headings))])


def _marks(entries: Sequence[_Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.text:
            yield mark_of(entry.record)
        else:
            yield from (mark_of(entry.record, passage) for passage in entry.passages)
