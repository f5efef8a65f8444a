"""The `context` operation, over anything that can Recall."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from memory_protocol._engine.context.filling import fill
from memory_protocol._engine.context.gathering import (
    Recall,
    answered_there,
    as_recall,
    best_matches,
    ranked_here,
)
from memory_protocol._engine.context.page import Page, mark_of, pointer_mark
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.model import (
    ContextRequest,
    ContextResult,
    Extension,
    LeftOut,
    MemoryRecord,
    RecallResult,
)
from memory_protocol.rules._tokens import TokenCounter, count_tokens

MIN_BUDGET = 100
"""Room for the frame and one short record."""
_WHOLE_SHARE = 0.4
"""A note that would take more of the budget than this is cut into passages."""
_MOST_POINTERS = 10
_POINTER_SHARE = 1 / 12
_ATTEMPTS = 3


def compose(
    provider: MemoryProvider, request: ContextRequest, count: TokenCounter = count_tokens
) -> ContextResult:
    capabilities = provider.get_capabilities()
    budget = request.token_budget or capabilities.default_token_budget
    seen = frozenset(request.seen)
    if not request.query.strip():
        found = _standing(provider.recall, request, budget, count)
    elif Extension.SEARCH in capabilities.extensions:
        found = best_matches(provider.recall, request, budget, _WHOLE_SHARE * budget, seen)
    elif Extension.QUERY in capabilities.extensions:
        found = answered_there(provider.recall, request)
    else:
        found = ranked_here(provider.recall, request)
    return _within(budget, partial(_written, found, request.query, seen, count))


def listed(records: Iterable[MemoryRecord], budget: int) -> str:
    """These records in their order, as far as they fit."""
    found = RecallResult(records=tuple(records))
    return _written(found, "", frozenset(), count_tokens, budget).text


def named(found: RecallResult, budget: int) -> str:
    """As many pointers as fit, and no note's text."""
    page = Page(budget)
    _point(page, [*found.records, *found.left_out])
    return page.result((), len(found.records) + found.left_out_count, say_more=True).text


def _within(budget: int, write: Callable[[int], ContextResult]) -> ContextResult:
    """A host's own counter may make more of a whole text than of its parts."""
    room = budget
    while (result := write(room)).tokens > budget:
        room -= result.tokens - budget
    return result


def _standing(
    recall: Recall, request: ContextRequest, budget: int, count: TokenCounter
) -> RecallResult:
    """With no query, Recall shares its budget among types, so it is asked for just what fits."""
    asked = budget * 7 // 8
    for _ in range(_ATTEMPTS):
        found = recall(as_recall(request, token_budget=max(asked, 1), strict=False, explain=False))
        page = Page(budget - int(budget * _POINTER_SHARE) * bool(found.left_out_count), count)
        if (fitting := sum(r.tokens for r in found.records if page.add(r))) == found.tokens:
            break
        asked = fitting * 19 // 20
    return found


def _written(
    found: RecallResult, query: str, seen: frozenset[str], count: TokenCounter, budget: int
) -> ContextResult:
    records = [r for r in found.records if not seen or mark_of(r) not in seen]
    page = Page(budget, count)
    long = _WHOLE_SHARE * budget
    if query.strip():
        fill(page, records, query, long, seen)
    for record in records:
        if record.id not in page or record.tokens > long:
            page.add(record)
    others: list[MemoryRecord | LeftOut] = [*records, *found.left_out]
    fresh = (n for n in others if n.id not in page and pointer_mark(n.id) not in seen)
    _point(page, [*fresh][:_MOST_POINTERS])
    matches = len(records) + found.left_out_count
    return page.result([record.id for record in records], matches, say_more=True)


def _point(page: Page, notes: Sequence[MemoryRecord | LeftOut]) -> None:
    for note in notes:
        page.add_pointer(note)
