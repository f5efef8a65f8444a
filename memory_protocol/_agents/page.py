"""Recalls so that the rendered text, frame and all, keeps to a budget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memory_protocol._agents.frame import framed, left_out_part, mention_of, record_part
from memory_protocol.model import LeftOut, MemoryRecord, RecallResult
from memory_protocol.rules._tokens import count_tokens, pack

MIN_BUDGET = 100
"""Room for the frame and one short record."""
_ATTEMPTS = 3
_MOST_NAMED = 10
_SURELY_NAMED = 2

Recall = Callable[[int], RecallResult]
"""Recalls within a budget of content tokens."""


class Page(NamedTuple):
    """What a model is shown of one Recall."""

    records: Sequence[MemoryRecord] = ()
    named: Sequence[LeftOut] = ()
    left_out_count: int = 0

    def text(self) -> str:
        """The framed records, or "" if there is nothing to tell."""
        parts = [record_part(record) for record in self.records]
        if self.left_out_count:
            parts.append(left_out_part(self.named, self.left_out_count))
        return framed(parts) if parts else ""


class _Part(NamedTuple):
    record: MemoryRecord
    tokens: int


def standing_page(recall: Recall, budget: int) -> Page:
    """With no query, Recall shares its budget among types, so it is asked for just what fits."""
    room = _room(budget) * 5 // 6
    result = recall(asked := room * 3 // 4)
    for _ in range(_ATTEMPTS - 1):
        needed = sum(part.tokens for part in _parts(result.records))
        if needed <= room:
            break
        result = recall(asked := max(1, min(asked, result.tokens) * room * 9 // (needed * 10)))
    return fit(result, budget)


def ranked_page(
    recall: Recall,
    budget: int,
    *,
    unseen: Callable[[RecallResult], RecallResult] = lambda result: result,
    seen_tokens: int = 0,
) -> Page:
    """The best that fit. What was seen already, or is too long to show, takes up no room."""
    room, asked = _room(budget), 2 * budget + seen_tokens
    for _ in range(_ATTEMPTS):
        result = unseen(recall(asked))
        usable = sum(part.tokens for part in _parts(result.records) if part.tokens <= room)
        if usable >= room or not result.left_out_count:
            break
        asked *= 4
    return fit(result, budget)


def names_page(result: RecallResult, budget: int) -> Page:
    """As many ids and titles as fit, and no text."""
    mentions = [*map(mention_of, result.records), *result.left_out]
    count = len(result.records) + result.left_out_count
    return Page((), _named_within(mentions, count, _room(budget)), count)


def fit(result: RecallResult, budget: int) -> Page:
    """Whole records in their order, and then the titles of the best that are left out."""
    room, parts = _room(budget), _parts(result.records)
    taken, left = pack(parts, room)
    if not left and not result.left_out_count:
        return Page(result.records)
    most = len(parts) + result.left_out_count
    # Text is worth more than titles, so only the first few are sure of a place.
    wanted = count_tokens(left_out_part(_mentions(left, result)[:_SURELY_NAMED], most))
    reserved = max(count_tokens(left_out_part((), most)), min(wanted + _SURELY_NAMED, room // 6))
    taken, left = pack(parts, room - reserved)
    count = len(left) + result.left_out_count
    named = _named_within(_mentions(left, result), count, room - sum(p.tokens for p in taken))
    return Page([part.record for part in taken], named, count)


def _room(budget: int) -> int:
    return budget - count_tokens(framed(()))


def _parts(records: Sequence[MemoryRecord]) -> list[_Part]:
    return [_Part(record, count_tokens(record_part(record))) for record in records]


def _mentions(left: Sequence[_Part], result: RecallResult) -> list[LeftOut]:
    return [*(mention_of(part.record) for part in left), *result.left_out][:_MOST_NAMED]


def _named_within(mentions: Sequence[LeftOut], count: int, room: int) -> list[LeftOut]:
    named: list[LeftOut] = []
    empty = count_tokens(left_out_part((), count))
    room -= empty
    for mention in mentions:
        # One more, because the two counts were each rounded up.
        tokens = count_tokens(left_out_part([mention], count)) - empty + 1
        if tokens <= room:
            named.append(mention)
            room -= tokens
    return named
