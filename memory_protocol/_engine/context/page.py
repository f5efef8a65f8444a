"""A page takes notes, passages and pointers for as long as its text keeps to a budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from memory_protocol._engine.context import frame
from memory_protocol._engine.context.passages import Passage
from memory_protocol.model import LeftOut, MemoryRecord
from memory_protocol.model._context import ContextNote, ContextResult, Extent
from memory_protocol.rules._derive import digest
from memory_protocol.rules._tokens import TokenCounter, count_tokens

_IN_PART = "in part: open by id for all"


@dataclass
class _Entry:
    record: MemoryRecord
    tokens: float = 0
    text: str = ""
    """Set when the note is there whole."""
    passages: list[Passage] = field(default_factory=list)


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

    def __contains__(self, id: str) -> bool:
        return id in self._entries or id in self._pointers

    def add(self, record: MemoryRecord) -> bool:
        """The whole note, in place of any passages of it."""
        entry = self._entries.get(record.id) or _Entry(record)
        if len(record.content) > 16 * (self.room + entry.tokens):  # Spares reading a huge one.
            return False
        text = frame.header(record) + frame.lines(record.content)
        if taken := self._take(entry, self._cost(text) - entry.tokens):
            entry.text = text
        return taken

    def add_passage(self, record: MemoryRecord, passage: Passage) -> bool:
        entry = self._entries.get(record.id) or _Entry(record)
        known = {heading for other in entry.passages for heading in other.headings}
        text = "".join(frame.lines(h) for h in passage.headings if h not in known)
        text += frame.lines(passage.text) + frame.GAP
        opening = "" if entry.passages else frame.header(record, _IN_PART) + "\n"
        if taken := self._take(entry, self._cost(opening + text)):
            entry.passages.append(passage)
        return taken

    def add_pointer(self, note: MemoryRecord | LeftOut, *remarks: str) -> bool:
        line = frame.pointer(note, *remarks)
        cost = self._cost(line if self._pointers else frame.POINTERS + line)
        if taken := cost <= self.room:
            self._pointers[note.id] = line
            self.room -= cost
        return taken

    def result(self, order: Sequence[str], matches: int, *, say_more: bool) -> ContextResult:
        """The notes in the `order` of their ids, then the pointers; `matches` is all there were."""
        entries = [self._entries[id] for id in order if id in self._entries]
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
        return True


def _text(entry: _Entry) -> str:
    if entry.text:
        return entry.text
    parts = [frame.header(entry.record, _IN_PART).rstrip() + "\n"]
    before = Passage(-1, (), "")
    for passage in sorted(entry.passages):
        if before.text and passage.place > before.place + 1:
            parts.append(frame.GAP)
        parts += (frame.lines(h) for h in passage.headings if h not in before.headings)
        parts.append(frame.lines(passage.text))
        before = passage
    return "".join(parts)


def _marks(entries: Sequence[_Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.text:
            yield mark_of(entry.record)
        else:
            yield from (mark_of(entry.record, passage) for passage in entry.passages)
