"""Gets the records that a text is made from, with nothing but Recall."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from memory_protocol._engine.context.page import Page, mark_of
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.model import (
    ContextRequest,
    Extension,
    MemoryRecord,
    RecallRequest,
    RecallResult,
)
from memory_protocol.rules._tokens import TokenCounter

_BEST_FEW = 8
"""So many records are read whatever their size."""
_ATTEMPTS = 3
_FIRST_STRICT = 80  # More than a hook can show, and fewer than makes Recall rank a longer list.
_MOST_TOKENS = 1 << 20
_POINTER_SHARE = 1 / 12
_RECALL_FIELDS = tuple(field.name for field in fields(RecallRequest))


def standing(
    provider: MemoryProvider, request: ContextRequest, budget: int, count: TokenCounter
) -> RecallResult:
    """With no query, Recall shares its budget among types, so it is asked for just what fits."""
    asked = budget * 7 // 8
    for _ in range(_ATTEMPTS):
        found = _recall(provider, request, query="", token_budget=max(asked, 1))
        page = Page(budget - int(budget * _POINTER_SHARE) * bool(found.left_out_count), count)
        if (fitting := sum(r.tokens for r in found.records if page.add(r))) == found.tokens:
            break
        asked = fitting or asked * 2 // 3
    return found


def matching(
    provider: MemoryProvider, request: ContextRequest, budget: int, long: float
) -> RecallResult:
    """Enough records to fill `budget`, and the best few even if they are over `long` tokens."""
    offered = provider.get_capabilities().extensions
    if Extension.SEARCH in offered:
        found = _searched(provider, request, budget, long, frozenset(request.seen))
    elif Extension.QUERY in offered:
        found = _recall(provider, request, token_budget=_MOST_TOKENS)
    else:
        return _ranked_here(
            _recall(provider, request, query="", token_budget=_MOST_TOKENS), request
        )
    if request.strict and found.records and not any(map(_is_judged, found.records)):
        return _ranked_here(found, request)
    return found


def _ranked_here(found: RecallResult, request: ContextRequest) -> RecallResult:
    from memory_protocol._engine.context.ranking import ranked

    return RecallResult(records=ranked(found.records, request.query, request.strict))


def _searched(
    provider: MemoryProvider,
    request: ContextRequest,
    budget: int,
    long: float,
    seen: Collection[str],
) -> RecallResult:
    """One Recall does for short records. A second reaches those that the first passed over."""
    # Pointers are small, so a strict text names more records than its budget would hold.
    asked = min(budget * 4 if request.strict else budget + budget // 8, max(budget, _MOST_TOKENS))
    for attempt in range(_ATTEMPTS):
        limit = max(_FIRST_STRICT, request.limit) if request.strict and not attempt else 0
        found = _recall(
            provider, request, token_budget=asked, limit=limit, strict=request.strict, explain=True
        )
        passed_over = [note.tokens for note in found.left_out[:_BEST_FEW]]
        known = sum(r.tokens for r in found.records if mark_of(r) in seen) if seen else 0
        if not passed_over or asked >= _MOST_TOKENS:
            break
        if not attempt and (max(passed_over) > long or len(found.records) < _BEST_FEW):
            asked = max(asked, found.tokens + sum(passed_over))
        elif known and found.tokens - known < budget:
            asked *= 4
        else:
            break
        asked = min(asked, _MOST_TOKENS)
    return found


def _is_judged(record: MemoryRecord) -> bool:
    """Not every provider says how significant a match is."""
    return bool(record.score and record.score.significance)


def _recall(provider: MemoryProvider, request: ContextRequest, **changes: Any) -> RecallResult:
    """With the request's filters. Its `limit` is left to the page, as not every provider has it."""
    given = {name: getattr(request, name) for name in _RECALL_FIELDS}
    plain: dict[str, Any] = {"strict": False, "explain": False, "limit": 0}
    return provider.recall(RecallRequest(**given | plain | changes))
