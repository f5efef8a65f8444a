"""Steps 1 and 2: ask the store for candidates, and fuse their text and vector scores."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from memory_protocol._engine.recall.candidate import Candidate, Candidates
from memory_protocol._engine.recall.dates import Period, periods_in
from memory_protocol._engine.recall.related import widened
from memory_protocol._engine.recall.strict import keep_strong
from memory_protocol._engine.semantic.catch_up import embed_missing
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_protocol.model import RecallRequest
from memory_protocol.rules._terms import index_terms, query_families, query_terms
from memory_protocol.store._entry import Card, Selection, State
from memory_protocol.store._matches import TermStatistics, TextMatches, VectorMatches

if TYPE_CHECKING:
    from memory_protocol._engine.semantic.embeddings import Embeddings

_READ_CHARACTERS = 20_000
_SOUGHT_TERMS = 256
_NOTES_BESIDE_TURNS = 30
# A long record's vector sums up more words than a query can share with it.
_VECTOR_SHARE, _LONG_VECTOR_SHARE = 0.4, 0.5
_LONG_TERMS = 60
_LEAST_COSINE = 0.15
# With only these beside a date, a query asks for everything from that time.
_NO_TOPIC = (
    "anything everything happened going work worked show tell list new changed edited updated "
    "modified added written saved notes"
)
_NO_TOPIC_TEXT_SHARE = 0.25


class Matches(NamedTuple):
    query: str
    candidates: Candidates
    terms: frozenset[str]
    families: frozenset[str]
    emphasis: Mapping[str, float]
    """All that was sought: terms, families and related words."""
    statistics: TermStatistics
    periods: list[Period]


def matches_for(workspace: Workspace, selection: Selection, request: RecallRequest) -> Matches:
    query = _readable(request.query)
    terms, families = _both_ends(query_terms(query)), _both_ends(query_families(query))
    emphasis = widened(terms, families)
    cards, statistics = _search(workspace, selection, emphasis)
    periods, undated = periods_in(query, workspace.local_now)
    dated: list[Card] = []
    for period in periods:
        from memory_protocol._engine.recall.times import written_in

        dated += written_in(workspace, selection, period)
    names_only_a_time = bool(dated) and {*query_terms(undated)} <= {*query_terms(_NO_TOPIC)}
    nearest = None if names_only_a_time else _nearest(workspace, selection, query)

    candidates = Candidates()
    is_long = statistics.total_length > _LONG_TERMS * statistics.records
    vector_share = (_LONG_VECTOR_SHARE if is_long else _VECTOR_SHARE) if nearest else 0.0
    text_share = _NO_TOPIC_TEXT_SHARE if names_only_a_time else 1 - vector_share
    _add_text(candidates, [*cards, *dated], terms + families, statistics, text_share)
    if nearest:
        _add_vectors(candidates, nearest, vector_share)
    if request.strict:
        cosines = nearest and {
            card.key: cosine for card, cosine in zip(nearest.cards, nearest.cosines, strict=True)
        }
        keep_strong(candidates, query, emphasis, statistics, cosines)
    elif names_only_a_time:
        for card in dated:
            candidates.of(card)
    return Matches(
        query, candidates, frozenset(terms), frozenset(families), emphasis, statistics, periods
    )


def _search(workspace: Workspace, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
    """If turns fill the list, the best notes are sought as well."""
    cards, statistics = workspace.store.search_text(selection, terms)
    if len(cards) == selection.limit and State.TURN in {card.state for card in cards}:
        states = tuple(state for state in selection.states or () if state != State.TURN)
        notes = selection._replace(states=states, limit=_NOTES_BESIDE_TURNS)
        cards = [*cards, *workspace.store.search_text(notes, terms).cards]
    return TextMatches(cards, statistics)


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


def _both_ends(terms: list[str]) -> list[str]:
    half = _SOUGHT_TERMS // 2
    return terms if len(terms) <= _SOUGHT_TERMS else terms[:half] + terms[-half:]


def _readable(query: str) -> str:
    """A long query's two ends: the question stands before or after what was pasted."""
    half = _READ_CHARACTERS // 2
    return query if len(query) <= _READ_CHARACTERS else f"{query[:half]}\n{query[-half:]}"


def _nearest(workspace: Workspace, selection: Selection, query: str) -> VectorMatches | None:
    embeddings = workspace.options.embeddings
    if not (embeddings and embeddings.understands(index_terms(query)) and workspace.embedder):
        return None
    [vector] = embeddings.vectors([query])
    cards, cosines, mean, missing = _search_vectors(workspace, selection, embeddings, vector)
    trusted = [embeddings.understands(card.terms) for card in cards]
    if cards and not any(trusted):
        return None
    return VectorMatches([*compress(cards, trusted)], [*compress(cosines, trusted)], mean, missing)


def _search_vectors(
    workspace: Workspace, selection: Selection, embeddings: Embeddings, vector: bytes
) -> VectorMatches:
    """Records that lack a vector get theirs first."""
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
