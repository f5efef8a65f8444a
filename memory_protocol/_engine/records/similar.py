"""Finds records that repeat some text, or that hold an older value of the same fact."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import (
    FindSimilarRequest,
    FindSimilarResult,
    MemoryRecord,
    MemoryScope,
    MemoryType,
)
from memory_protocol.rules._limits import within_message
from memory_protocol.rules._terms import index_terms, query_terms
from memory_protocol.rules._visibility import audiences_of
from memory_protocol.store._entry import Selection, State

_CANDIDATES = 20
_SHOWN = 5
_COMPARED_CHARACTERS = 20_000
_DUPLICATE_OVERLAP = 0.8
_SAME_FACT_OVERLAP = 0.5
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without)\b|n['’]t\b", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


def find_similar(workspace: Workspace, request: FindSimilarRequest) -> FindSimilarResult:
    return similar_to(workspace, request.content, request.type, request.scope)


def similar_to(
    workspace: Workspace, content: str, type: MemoryType, scope: MemoryScope
) -> FindSimilarResult:
    peers = Selection(
        workspace.namespace,
        audiences=audiences_of(workspace.writer),
        states=(State.CANONICAL, State.PENDING),
        types=(type,),
        scopes=(scope,),
        limit=_CANDIDATES,
    )
    text = content[:_COMPARED_CHARACTERS]
    cards = workspace.store.search_text(peers, dict.fromkeys(query_terms(text)[:256], 1.0)).cards
    terms = index_terms(text)
    duplicates: list[tuple[float, MemoryRecord]] = []
    older: list[tuple[float, MemoryRecord]] = []
    for record in workspace.each_record([card for card in cards if not card.successor]):
        theirs = record.content[:_COMPARED_CHARACTERS]
        their_terms = index_terms(theirs)
        ours_only, theirs_only = set(terms) - set(their_terms), set(their_terms) - set(terms)
        shared = len(set(terms)) - len(ours_only)
        overlap = 2 * shared / max(2 * shared + len(ours_only) + len(theirs_only), 1)
        # A swapped word, another figure or a "not" changes what is said, however few words it is.
        differs = (
            bool(ours_only and theirs_only)
            or any(map(_DIGIT.search, ours_only | theirs_only))
            or len(_NEGATION.findall(text)) != len(_NEGATION.findall(theirs))
        )
        if overlap >= _DUPLICATE_OVERLAP and not differs:
            duplicates.append((overlap, record))
        elif overlap >= _SAME_FACT_OVERLAP and differs and _reads_alike(terms, their_terms):
            older.append((overlap, record))
    shown = {record.id for record in within_message(_closest(duplicates) + _closest(older))}
    return FindSimilarResult(
        duplicates=tuple(workspace.shown(r) for r in _closest(duplicates) if r.id in shown),
        may_supersede=tuple(workspace.shown(r) for r in _closest(older) if r.id in shown),
    )


def _reads_alike(ours: list[str], theirs: list[str]) -> bool:
    """Whether the shared words come in much the same order."""
    return SequenceMatcher(a=ours[:500], b=theirs[:500], autojunk=False).ratio() >= 0.5


def _closest(scored: list[tuple[float, MemoryRecord]]) -> list[MemoryRecord]:
    ranked = sorted(scored, key=lambda pair: (-pair[0], pair[1].id))
    return [record for _, record in ranked[:_SHOWN]]
