"""Chooses what goes on a page: short notes whole, of long ones the passages that answer."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from memory_protocol._engine.context.page import Page, mark_of, pointer_mark
from memory_protocol.model import LeftOut, MemoryRecord

if TYPE_CHECKING:
    from memory_protocol._engine.context.passages import Passage

_CUT_NOTES = 10
_LEAST_SHARE, _STRICT_LEAST_SHARE = 0.2, 0.6
_RELEVANCE_POWER = 0.7
_MANY, _PASSAGE_TOKENS, _LENGTH_POWER = 0.4, 160, 0.15
_ROOM_FOR_A_PASSAGE = 100
_NEARLY = 0.7
"""With room for this much of a note, most of it is worth more than all of a lesser one."""


class Filler:
    """Fills one page for one query, leaving out what has been `seen`."""

    def __init__(self, page: Page, query: str, seen: Collection[str], strict: bool) -> None:
        self._page, self._query, self._seen, self._strict = page, query, seen, strict

    def show(self, records: Sequence[MemoryRecord], long: float) -> None:
        """`records` come best first. One of over `long` tokens competes passage by passage."""
        worth = _worths(records)
        offers: list[tuple[float, MemoryRecord, Passage | None]]
        offers = [(worth[r.id], r, None) for r in records if r.tokens <= long]
        cut = [record for record in records if record.tokens > long][:_CUT_NOTES]
        if cut:
            rank = {record.id: place for place, record in enumerate(records)}
            best = records[:_CUT_NOTES]
            if sum(record.tokens > long for record in best) >= _MANY * len(best):
                offers = [(value * _share_of_use(r), r, None) for value, r, _ in offers]
            offers += self._excerpts(
                cut, worth, _STRICT_LEAST_SHARE if self._strict else _LEAST_SHARE
            )
            offers.sort(key=lambda offer: (-offer[0], rank[offer[1].id]))
        for _, record, passage in offers:
            if passage:
                self._add(record, passage)
            elif not self._page.add(record) and self._page.room >= _NEARLY * record.tokens:
                self.show_some_of(record)
        for record in () if self._strict else cut:
            self._page.add(record)

    def show_some_of(self, record: MemoryRecord) -> None:
        """Spend the room that is left on as much of `record` as fits, its best passages first."""
        if self._page.room >= _ROOM_FOR_A_PASSAGE:
            offers = self._excerpts([record], {record.id: 1}, 0)
            for _, _, passage in sorted(offers, key=lambda offer: -offer[0]):
                self._add(record, passage)

    def point_to(self, notes: Iterable[MemoryRecord | LeftOut], tokens: float) -> None:
        """Spend about so many `tokens` on pointers to those of `notes` that are not there."""
        floor = self._page.room - tokens
        for note in notes:
            if self._page.room <= floor:
                return
            if not self._page.shows(note.id) and pointer_mark(note.id) not in self._seen:
                self._page.add_pointer(note, terse=self._strict)

    def _add(self, record: MemoryRecord, passage: Passage) -> None:
        if not self._seen or mark_of(record, passage) not in self._seen:
            self._page.add_passage(record, passage)

    def _excerpts(
        self, records: Sequence[MemoryRecord], worth: dict[str, float], least: float
    ) -> Iterable[tuple[float, MemoryRecord, Passage]]:
        from memory_protocol._engine.context.excerpts import excerpts  # Most prompts need none.

        return excerpts(records, worth, self._query, self._page.room, least)


def _share_of_use(record: MemoryRecord) -> float:
    """Among many passages, all to the point, a whole note is worth less the longer it is."""
    return float(min(1, _PASSAGE_TOKENS / max(record.tokens, 1)) ** _LENGTH_POWER)


def _worths(records: Sequence[MemoryRecord]) -> dict[str, float]:
    """A provider need not give a score, so its order has the last word."""
    relevance, found = 1.0, {}
    for record in records:
        relevance = min(relevance, record.relevance_score or 0.9 * relevance)
        found[record.id] = relevance**_RELEVANCE_POWER
    return found
