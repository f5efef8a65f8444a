"""The `context` operation, over anything that can Recall."""

from collections.abc import Iterable, Sequence
from math import inf

from memory_protocol._engine.context.filling import Filler
from memory_protocol._engine.context.gathering import matching, standing
from memory_protocol._engine.context.page import Page, mark_of, pointer_mark
from memory_protocol._engine.context.tiers import tiers_of
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.model import ContextRequest, ContextResult, LeftOut, MemoryRecord, RecallResult
from memory_protocol.rules._changes import Wording
from memory_protocol.rules._tokens import TokenCounter, count_tokens

MIN_BUDGET = 100
"""Room for the frame and one short record."""
_WHOLE_SHARE, _STRICT_WHOLE_SHARE = 0.6, 0.3
"""A note that would take more of the budget than this is cut into passages."""
_POINTER_TOKENS, _STRICT_POINTER_TOKENS = 50, 90


def compose(
    provider: MemoryProvider, request: ContextRequest, count: TokenCounter = count_tokens
) -> ContextResult:
    budget = request.token_budget or provider.get_capabilities().default_token_budget
    if request.query.strip():
        long = budget * (_STRICT_WHOLE_SHARE if request.strict else _WHOLE_SHARE)
        found = matching(provider, request, budget, long)
    else:
        long, found = inf, standing(provider, request, budget, count)
    room = budget
    # A host's own counter may make more of a whole text than of its parts.
    while (result := _written(Page(room, count), request, found, long)).tokens > budget:
        room = max(room - (result.tokens - budget), room * 4 // 5)
    return result


def listed(records: Iterable[MemoryRecord], budget: int) -> str:
    """These records in their order, as far as they fit."""
    records = list(records)
    filler = Filler(page := Page(budget), "", (), strict=False)
    filler.show(records, inf)
    filler.point_to(records, inf)
    if records and not page.shows(records[0].id):
        filler.show_some_of(records[0])
    return page.result(records, len(records)).text


def named(found: RecallResult, budget: int) -> str:
    """As many pointers as fit, and no note's text."""
    Filler(page := Page(budget), "", (), strict=False).point_to(found.records + found.left_out, inf)
    return page.result((), len(found.records) + found.left_out_count).text


def _written(
    page: Page, request: ContextRequest, found: RecallResult, long: float
) -> ContextResult:
    query, seen = request.query.strip(), frozenset(request.seen)
    current = _current(found.records, query)
    allowed = current[: request.limit or None]
    fresh = [record for record in allowed if not seen or mark_of(record) not in seen]
    matches = len(current) - len(allowed) + len(fresh) + found.left_out_count
    filler = Filler(page, query, seen, strict=bool(query and request.strict))
    if query and request.strict:
        shown, significant, worth_naming = tiers_of(found.records, allowed)
        filler.show([record for record in shown if record in fresh], long)
        if any(pointer_mark(record.id) not in seen for record in significant):
            filler.point_to([*significant, *worth_naming], _STRICT_POINTER_TOKENS)
        return page.result(fresh, matches, say_more=False)
    for note in found.archived:
        page.add_pointer(note, "archived")
    filler.show(fresh, long)
    others: list[MemoryRecord | LeftOut] = [*fresh, *(() if request.limit else found.left_out)]
    if query:
        filler.point_to(others, _POINTER_TOKENS)
    elif fresh or not allowed:
        filler.point_to(others, inf)
    return page.result(fresh, matches)


def _current(records: Sequence[MemoryRecord], query: str) -> Sequence[MemoryRecord]:
    """A superseded note gives way to its successor, unless the question is about the past."""
    ids = {record.id for record in records}
    current = [record for record in records if record.superseded_by not in ids]
    if len(current) == len(records) or not current or Wording(query).asks_about_past:
        return records
    return current
