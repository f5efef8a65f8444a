"""Finds the records that some text repeats, and those that it may replace."""

from __future__ import annotations

from collections.abc import Sequence

from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import (
    FindSimilarRequest,
    FindSimilarResult,
    MemoryScope,
    MemoryType,
)
from memory_protocol.rules._changes import Wording, repeats
from memory_protocol.rules._limits import within_message
from memory_protocol.rules._terms import query_families, query_terms
from memory_protocol.rules._visibility import audiences_of
from memory_protocol.store._entry import Card, Selection, State
from memory_protocol.store._matches import TermStatistics

_CANDIDATES = 20
_OFFERED = 3
_READ_CHARACTERS = 20_000
_SOUGHT_TERMS = 256
_NEEDED_SHARE = 0.4
"""Of the best match's score."""
_RARE_SHARE = 0.03


def find_similar(workspace: Workspace, request: FindSimilarRequest) -> FindSimilarResult:
    return similar_to(workspace, request.content, request.type, request.scope)


def similar_to(
    workspace: Workspace, content: str, type: MemoryType, scope: MemoryScope
) -> FindSimilarResult:
    peers = Selection(
        workspace.namespace,
        live_at=workspace.now.timestamp(),
        audiences=audiences_of(workspace.writer),
        states=(State.CANONICAL, State.PENDING),
        types=(type,),
        scopes=(scope,),
        limit=_CANDIDATES,
    )
    text = content[:_READ_CHARACTERS]
    terms = query_terms(text)[:_SOUGHT_TERMS]
    sought = dict.fromkeys([*terms, *query_families(text)[:_SOUGHT_TERMS]], 1.0)
    cards, statistics = workspace.store.search_text(peers, sought)
    scores = dict(zip((card.key for card in cards), statistics.scores(cards), strict=True))
    current = sorted((c for c in cards if not c.successor), key=lambda c: (-scores[c.key], c.key))

    # The last word may have been cut short.
    holders = [card for card in current if all(term in card.terms for term in terms[:-1])]
    duplicates = [r for r in workspace.each_record(holders) if repeats(content, r.content)]
    repeated = {record.id for record in duplicates}
    needed = _NEEDED_SHARE * max(scores.values(), default=0)
    is_a_change = Wording(text).announces_a_change()
    older = [
        card
        for card in current
        if card.key not in repeated
        and scores[card.key] >= needed
        and (is_a_change or _shares_a_subject(card, terms, statistics))
    ]
    offered = [*duplicates[:_OFFERED], *workspace.each_record(older[:_OFFERED])]
    shown = [workspace.shown(record) for record in within_message(offered)]
    return FindSimilarResult(
        duplicates=tuple(record for record in shown if record.id in repeated),
        may_supersede=tuple(record for record in shown if record.id not in repeated),
    )


def _shares_a_subject(card: Card, terms: Sequence[str], statistics: TermStatistics) -> bool:
    """Two words in common, or one that is rare in the store or is half of what the text says."""
    shared = [term for term in terms if term in card.terms]
    rare = _RARE_SHARE * statistics.records
    return len(shared) >= min(2, len(terms) / 2) or any(
        statistics.frequencies.get(term, 0) <= rare for term in shared
    )
