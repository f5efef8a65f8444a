"""Runs the five steps, and turns the ranking into a result."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from memory_protocol._engine.recall.candidate import Candidate, states_a_fact
from memory_protocol._engine.recall.fuse import matches_for
from memory_protocol._engine.recall.packing import pack_fairly
from memory_protocol._engine.recall.spread import spread
from memory_protocol._engine.recall.weigh import by_relevance, by_weight, heaviest
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import LeftOut, MemoryRecord, RecallRequest, RecallResult
from memory_protocol.rules._derive import amended
from memory_protocol.rules._limits import (
    MAX_CONTENT_BYTES,
    MAX_MESSAGE_BYTES,
    check_tags,
    message_bytes,
)
from memory_protocol.rules._salience import salience_at
from memory_protocol.rules._tokens import pack
from memory_protocol.store._card import labels_for
from memory_protocol.store._entry import Card, Selection, State

DEFAULT_BUDGET = 2000
# The second list is ranked only when the first leaves the budget unspent.
_LIST_LENGTHS = (120, 1000)
_NAMED_LEFT_OUT = 10


def recall(workspace: Workspace, request: RecallRequest) -> RecallResult:
    if len(request.query.encode()) > MAX_CONTENT_BYTES:
        raise InvalidArgument(f"query is over {MAX_CONTENT_BYTES:,} bytes (1 MiB)")
    budget = request.token_budget or DEFAULT_BUDGET
    has_query = bool(request.query.strip())
    selection = _selection(workspace, request, has_query)
    rank = _rank_for_query if has_query else _rank_by_weight
    for length in _LIST_LENGTHS:
        ranked, archived = rank(workspace, selection._replace(limit=length), request)
        taken, left_out = (pack if has_query else pack_fairly)(ranked, budget)
        if request.limit and len(taken) >= request.limit:
            kept = set(taken := taken[: request.limit])
            left_out = [candidate for candidate in ranked if candidate not in kept]
            break
        if len(ranked) < length or _is_spent(budget, taken, ranked):
            break
    _rate(taken, ranked[0].total if ranked and has_query else None)
    return _result(workspace, request, budget, taken, left_out, archived)


class _Ranking(NamedTuple):
    ranked: list[Candidate]
    archived: Sequence[Card] = ()


def _rank_for_query(workspace: Workspace, selection: Selection, request: RecallRequest) -> _Ranking:
    """A step that few queries need is imported when one does: a hook pays for every import."""
    matches = matches_for(workspace, selection, request)
    spread(workspace, selection, matches, request.strict)
    states = {candidate.card.state for candidate in matches.candidates.values()}
    if State.FADED in states and not request.include_archived:
        from memory_protocol._engine.recall.archive import drop_weak_faded

        drop_weak_faded(matches)
    ranked = by_relevance(workspace, selection, matches.candidates, request.files_touched)
    if State.TURN in states and len(states) > 1:
        from memory_protocol._engine.recall.turns import notes_among_turns

        ranked = notes_among_turns(ranked)
    if ranked and not ranked[0].is_turn and states_a_fact(ranked[0].card):
        from memory_protocol._engine.recall.changes import with_changes

        ranked = with_changes(workspace, selection, matches, ranked, request.strict)
    if request.strict or request.include_archived:
        return _Ranking(ranked)
    from memory_protocol._engine.recall.archive import better_archived

    return _Ranking(ranked, better_archived(workspace, selection, matches, ranked))


def _rank_by_weight(workspace: Workspace, selection: Selection, request: RecallRequest) -> _Ranking:
    candidates = heaviest(workspace, selection)
    return _Ranking(by_weight(workspace, selection, candidates, request.files_touched))


def _is_spent(budget: int, taken: Sequence[Candidate], ranked: Sequence[Candidate]) -> bool:
    """Whether a longer list could add little: most of the budget went, and something didn't fit."""
    return len(taken) < len(ranked) and 2 * sum(c.tokens for c in taken) >= budget


def _rate(taken: Sequence[Candidate], best: float | None) -> None:
    """Relevance is a share of the `best` match, or else the weight. It never rises down a list."""
    relevance = 1.0
    for candidate in taken:
        if best or candidate.card.decay:
            relevance = min(relevance, candidate.total / (best or 1))
        candidate.relevance = relevance


def _selection(workspace: Workspace, request: RecallRequest, has_query: bool) -> Selection:
    check_tags(request.tags)
    states = [State.CANONICAL]
    if has_query or request.tags:
        states.append(State.TURN)
    if has_query or request.include_archived:
        states.append(State.FADED)
    if request.include_pending:
        states.append(State.PENDING)
    if request.include_archived:
        states.append(State.ARCHIVED)
    return workspace.live._replace(
        states=tuple(states),
        types=request.types or None,
        scopes=request.scopes or None,
        sectors=request.sectors or None,
        labels=labels_for(request.tags, request.metadata),
        since=request.since.timestamp() if request.since else -inf,
        until=request.until.timestamp() if request.until else inf,
    )


def _result(
    workspace: Workspace,
    request: RecallRequest,
    budget: int,
    taken: list[Candidate],
    left_out: list[Candidate],
    archived: Sequence[Card],
) -> RecallResult:
    chosen = {candidate.card.key: candidate for candidate in taken}
    fitting, mentions, room = list[MemoryRecord](), list[LeftOut](), MAX_MESSAGE_BYTES
    cards = [candidate.card for candidate in (*taken, *left_out[:_NAMED_LEFT_OUT])]
    for record in workspace.each_record(cards):
        if workspace.has_expired(record):
            continue
        if candidate := chosen.get(record.id):
            record = amended(
                record,
                salience=salience_at(record, workspace.now, workspace.policy),
                revision=record.revision if request.include_pending else None,
                relevance_score=candidate.relevance,
                score=candidate.explained() if request.explain else None,
            )
            # The budget is checked again, as a record may have grown since its card was read.
            size = message_bytes(record)
            if record.tokens <= budget and size <= room:
                fitting.append(record)
                budget, room = budget - record.tokens, room - size
                continue
        if len(mentions) == _NAMED_LEFT_OUT:
            break
        mentions.append(_mention(record))
    return RecallResult(
        records=tuple(fitting),
        left_out=tuple(mentions),
        left_out_count=len(taken) + len(left_out) - len(fitting),
        archived=tuple(map(_mention, workspace.each_record(archived))),
    )


def _mention(record: MemoryRecord) -> LeftOut:
    summary = record.summary or " ".join(record.content[:100].split())
    return LeftOut(id=record.id, title=record.title, summary=summary, tokens=record.tokens)
