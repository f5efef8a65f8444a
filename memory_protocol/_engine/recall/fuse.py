"""Steps 1 and 2: ask the store for candidates, and fuse their text and vector scores."""

from __future__ import annotations

from typing import NamedTuple

from memory_protocol._engine.recall.candidate import Candidate, Candidates
from memory_protocol._engine.recall.dates import Period, periods_in
from memory_protocol._engine.recall.related import widened
from memory_protocol._engine.recall.strict import keep_strong
from memory_protocol._engine.semantic.catch_up import embed_missing
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import RecallRequest
from memory_protocol.rules._terms import query_families, query_terms
from memory_protocol.store._entry import Card, Selection
from memory_protocol.store._matches import TermStatistics, VectorMatches

_READ_CHARACTERS = 20_000
_SOUGHT_TERMS = 256
_FAMILY_EMPHASIS = 0.9
# A long record's vector sums up more words than a query can share with it.
_VECTOR_SHARE, _LONG_VECTOR_SHARE = 0.4, 0.5
_LONG_TERMS = 60
_LEAST_COSINE = 0.15
# With only these beside a date, a query asks for everything from that time.
_NO_TOPIC = frozenset(query_terms("anything everything happened going work worked show tell list"))


class Matches(NamedTuple):
    candidates: Candidates
    terms: frozenset[str]
    periods: list[Period]
    population: int
    """How many records the candidates were picked from."""


def matches_for(workspace: Workspace, selection: Selection, request: RecallRequest) -> Matches:
    query = _readable(request.query)
    terms = query_terms(query)
    del terms[_SOUGHT_TERMS // 2 : max(len(terms), _SOUGHT_TERMS) - _SOUGHT_TERMS // 2]
    families = query_families(query)[:_SOUGHT_TERMS]
    emphasis = dict.fromkeys(families, _FAMILY_EMPHASIS) | widened(terms)
    cards, statistics = workspace.store.search_text(selection, emphasis)
    periods, undated = periods_in(query, workspace.local_now)
    dated = [card for period in periods for card in _written_in(workspace, selection, period)]
    nearest = _nearest(workspace, selection, query)

    candidates = Candidates()
    is_long = statistics.total_length > _LONG_TERMS * statistics.records
    vector_share = (_LONG_VECTOR_SHARE if is_long else _VECTOR_SHARE) if nearest else 0.0
    _add_text(candidates, [*cards, *dated], terms + families, statistics, 1 - vector_share)
    if nearest:
        _add_vectors(candidates, nearest, vector_share)
    if request.strict:
        cosines = nearest and {
            card.key: cosine for card, cosine in zip(nearest.cards, nearest.cosines, strict=True)
        }
        keep_strong(candidates, emphasis, statistics, cosines)
    elif dated and _NO_TOPIC.issuperset(query_terms(undated)):
        for card in dated:
            candidates.of(card)
    return Matches(candidates, frozenset(terms), periods, statistics.records)


def _add_text(
    candidates: Candidates,
    cards: list[Card],
    terms: list[str],
    statistics: TermStatistics,
    share: float,
) -> None:
    own, counted = frozenset(terms), statistics.weights().keys()
    # One related word alone is too thin a connection.
    cards = [
        card
        for card in cards
        if not card.terms.keys().isdisjoint(own) or len(counted & card.terms.keys()) > 1
    ]
    scores = statistics.scores(cards)
    scale = share / (max(scores, default=0.0) or 1.0)
    for card, score in zip(cards, scores, strict=True):
        if score:
            candidate = candidates[card.key] = Candidate(card)
            candidate.text, candidate.query_terms = score * scale, counted


def _add_vectors(candidates: Candidates, nearest: VectorMatches, share: float) -> None:
    """Cosines count from the store's mean, since every model has a level of its own."""
    # The mean of a few records is mostly their own cosines, so some unrelated ones stand beside.
    mean = nearest.mean * len(nearest.cards) / (len(nearest.cards) + 1)
    lead = max(nearest.cosines, default=mean) - mean
    for card, cosine in zip(nearest.cards, nearest.cosines, strict=True):
        if cosine > mean and (cosine >= _LEAST_COSINE or card.key in candidates):
            candidates.of(card).vector = share * (cosine - mean) / lead


def _written_in(workspace: Workspace, selection: Selection, period: Period) -> list[Card]:
    since, until = max(period.start, selection.since), min(period.end, selection.until)
    return workspace.store.cards(
        selection._replace(since=since, until=until, by_time=True, descending=True)
    )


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
            embed_missing(workspace, everyone, limit)
    except (FailedPrecondition, SourceUnavailable) as problem:
        embeddings.warn_once(f"vectors could not be saved: {problem}")
    return workspace.store.search_vectors(selection, workspace.embedder, vector)
