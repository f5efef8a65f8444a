"""Gets the records that a text is made from, with nothing but Recall."""

from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any

from memory_protocol._engine.context.page import mark_of
from memory_protocol._engine.context.scoring import likeliest, scores
from memory_protocol.model import ContextRequest, RecallRequest, RecallResult
from memory_protocol.rules._derive import amended
from memory_protocol.rules._terms import query_terms

Recall = Callable[[RecallRequest], RecallResult]

_BEST_FEW = 8
"""So many records are read whatever their size."""
_ATTEMPTS = 3
_MOST_TOKENS = 1 << 20
_MOST_RANKED_HERE = 400
_RECALL_FIELDS = tuple(field.name for field in fields(RecallRequest))


def as_recall(request: ContextRequest, **changes: Any) -> RecallRequest:
    given = vars(request)
    return RecallRequest(**{name: given[name] for name in _RECALL_FIELDS} | changes)


def best_matches(
    recall: Recall, request: ContextRequest, budget: int, long: float, seen: Collection[str]
) -> RecallResult:
    """Enough unseen records to fill `budget`, and the best few even if over `long` tokens."""
    asked = budget + budget // 8
    for _ in range(_ATTEMPTS):
        result = recall(as_recall(request, token_budget=asked, explain=True))
        passed_over = [note.tokens for note in result.left_out[:_BEST_FEW]]
        known = sum(r.tokens for r in result.records if mark_of(r) in seen) if seen else 0
        is_first = asked < 2 * budget
        if not passed_over or asked >= _MOST_TOKENS:
            break
        if is_first and (max(passed_over) > long or len(result.records) < _BEST_FEW):
            asked = max(2 * budget, result.tokens + sum(passed_over))
        elif known and result.tokens - known < budget:
            asked *= 4
        else:
            break
        asked = min(asked, max(budget, _MOST_TOKENS))
    return result


def answered_there(recall: Recall, request: ContextRequest) -> RecallResult:
    """For a provider that takes a query and no more. It may return what does not match at all."""
    found = recall(as_recall(request, strict=False, explain=False, token_budget=_MOST_TOKENS))
    if not request.strict:
        return found
    sharing_words = {record.id for record in ranked_here(lambda _: found, request).records}
    return RecallResult(records=tuple(r for r in found.records if r.id in sharing_words))


def ranked_here(recall: Recall, request: ContextRequest) -> RecallResult:
    """For a provider that cannot search: what it recalls with no query, ranked by shared words."""
    everything = as_recall(
        request, query="", strict=False, explain=False, token_budget=_MOST_TOKENS
    )
    records, terms = recall(everything).records, query_terms(request.query)
    texts = [f"{record.title} {record.summary}\n{record.content}" for record in records]
    places = likeliest(texts, terms, _MOST_RANKED_HERE)
    found = scores([texts[place] for place in places], dict.fromkeys(terms, 1.0))
    ranked = sorted(zip(found, places, strict=True), key=lambda pair: -pair[0])
    matches = (amended(records[n], relevance_score=s / ranked[0][0]) for s, n in ranked if s)
    return replace(RecallResult(), records=tuple(matches))
