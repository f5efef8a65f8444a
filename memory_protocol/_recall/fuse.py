"""Steps 1 and 2: ask the store for candidates, and fuse their text and vector scores."""

from __future__ import annotations

from typing import NamedTuple

from memory_protocol import _engine
from memory_protocol._engine.workspace import Workspace
from memory_protocol._recall.candidate import Candidates
from memory_protocol._recall.dates import Period, periods_in
from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import RecallRequest
from memory_protocol.rules._terms import query_terms
from memory_protocol.store._entry import Selection
from memory_protocol.store._matches import VectorMatches

_READ_CHARACTERS = 20_000
_SOUGHT_TERMS = 256
VECTOR_SHARE = 0.4
LEAST_COSINE = 0.15


class Matches(NamedTuple):
    candidates: Candidates
    terms: frozenset[str]
    periods: list[Period]
    population: int
    """How many records the candidates were picked from."""


def matches_for(workspace: Workspace, selection: Selection, request: RecallRequest) -> Matches:
    query = _readable(request.query)
    terms = query_terms(query)[:_SOUGHT_TERMS]
    cards, statistics = workspace.store.search_text(selection, terms)
    scores = statistics.scores(cards)
    nearest = _nearest(workspace, selection, query)

    candidates = Candidates()
    best, counted = max(scores, default=0.0), statistics.weights()
    for card, score in zip(cards, scores, strict=True):
        if score:
            candidate = candidates.of(card)
            candidate.text = score / best * (1 - VECTOR_SHARE if nearest else 1)
            candidate.query_terms = counted
    if nearest and (lead := max(nearest.cosines, default=-1) - nearest.mean) > 0:
        for card, cosine in zip(nearest.cards, nearest.cosines, strict=True):
            if cosine > nearest.mean and (cosine >= LEAST_COSINE or card.key in candidates):
                candidates.of(card).vector = VECTOR_SHARE * (cosine - nearest.mean) / lead
    if request.strict and best < 4:
        candidates.clear()
    periods = periods_in(query, workspace.local_now)
    return Matches(candidates, frozenset(terms), periods, statistics.records)


def _readable(query: str) -> str:
    """A long query's two ends: the question stands before or after what was pasted."""
    half = _READ_CHARACTERS // 2
    return query if len(query) <= _READ_CHARACTERS else f"{query[:half]}\n{query[-half:]}"


def _nearest(workspace: Workspace, selection: Selection, query: str) -> VectorMatches | None:
    embeddings = workspace.options.embeddings
    if not (embeddings and workspace.embedder):
        return None
    [vector] = embeddings.vectors([query])
    nearest = workspace.store.search_vectors(selection, workspace.embedder, vector)
    if not nearest.missing:
        return nearest
    limit = workspace.options.catch_up_limit
    if nearest.missing > min(limit, 200):
        embeddings.warn_once(
            "many records have no vector yet, so each recall embeds some; "
            "`memp model catch-up` does them all, with progress"
        )
    try:
        if limit:
            everyone = workspace.visible._replace(states=selection.states)
            _engine.embed_missing(workspace, everyone, limit)
    except (FailedPrecondition, SourceUnavailable) as problem:
        embeddings.warn_once(f"vectors could not be saved: {problem}")
    return workspace.store.search_vectors(selection, workspace.embedder, vector)
