"""Ranks the later notes that seem to change the best match beside it.

It is a guess from wording, so it only adds and reorders. Nothing is dropped.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from memory_protocol._engine.recall.candidate import Candidate, states_a_fact
from memory_protocol._engine.recall.echoes import Echo, echoes_of
from memory_protocol._engine.recall.fuse import Matches
from memory_protocol._engine.workspace import Workspace
from memory_protocol.rules._changes import EVENT, STANCE, Wording
from memory_protocol.rules._terms import index_terms, query_terms
from memory_protocol.store._entry import Card, Selection

_RIVALS = 30
_READ_RIVALS = 6
_FULL_LIST = 100
_SAME_SUBJECT, _MUCH_OF_THE_SUBJECT = 0.9, 0.5
_CLEAR_ECHO = 0.15
_PARALLEL_ECHO = 0.5
"""So much alike, yet without the query's words, a note says the same of something else."""
_ECHO_FACTOR, _LOUDEST_ECHO = 2, 0.3
_NO_SUBJECT = frozenset(query_terms(" ".join(STANCE)))
_NO_NAME = frozenset(query_terms(" ".join(EVENT)))


def with_changes(
    workspace: Workspace,
    selection: Selection,
    matches: Matches,
    ranked: list[Candidate],
    strict: bool,
) -> list[Candidate]:
    best = ranked[0]
    question = Wording(matches.query)
    if matches.periods or question.asks_about_past:
        return ranked
    rivals = [
        candidate
        for candidate in ranked[1:_RIVALS]
        if candidate.card.created > best.card.created and states_a_fact(candidate.card)
    ]
    # Mere rewordings only fill spare room, which a strict Recall or a full list has none of.
    has_room = not strict and len(ranked) < _FULL_LIST and len(matches.terms) > 1
    echoes = echoes_of(workspace, selection, best.card, matches.terms if has_room else None)
    echoes = [echo for echo in echoes if states_a_fact(echo.card)]
    newer, beside = _changes_to(best, workspace, matches, question, rivals, echoes)
    group = _grouped(best, newer, beside)
    rest = [candidate for candidate in ranked if candidate not in group]
    if has_room:
        # What changes within one sitting says so.
        after = best.card.created + 60 * workspace.policy.burst_gap_minutes
        for echo in echoes:
            if echo.words > 1 and echo.card.created > after:
                _let_in(rest, matches.candidates.of(echo.card), best, echo.share)
    return group + rest


def _changes_to(
    best: Candidate,
    workspace: Workspace,
    matches: Matches,
    question: Wording,
    rivals: Sequence[Candidate],
    echoes: Sequence[Echo],
) -> tuple[list[Candidate], list[Candidate]]:
    """Those that seem to change it: on the same subject, and on what may be the same."""
    weights = matches.statistics.weights()
    subject = {
        t: weights.get(t, 0) for t in sorted(matches.terms - _NO_SUBJECT) if t in best.card.terms
    }
    whole = sum(subject.values())

    def holds(card: Card, share: float) -> bool:
        return sum([subject[term] for term in subject if term in card.terms]) >= share * whole > 0

    clear = [echo for echo in echoes if echo.share >= _CLEAR_ECHO]
    newest = sorted(rivals, key=_age, reverse=True)
    same = [c.card for c in newest if holds(c.card, _SAME_SUBJECT)][:_READ_RIVALS]
    near = [echo.card for echo in clear if holds(echo.card, _MUCH_OF_THE_SUBJECT)]
    naming = [e.card for e in clear if e.rare_words - _NO_NAME and e.share < _PARALLEL_ECHO]
    topic = set(subject).union(*(echo.rare_words for echo in clear))
    said = _wordings(workspace, best.card, [*same, *near, *naming], topic)
    if not (earlier := said.pop(best.card.key, None)):
        return [], []
    changing = {
        key
        for key, new in said.items()
        if new.changes(earlier) and new.may_follow(earlier, question)
    }
    near += [
        card for card in naming if card.key in changing and said[card.key].announces_a_change()
    ]
    return (
        [matches.candidates.of(card) for card in same if card.key in changing],
        [matches.candidates.of(card) for card in near if card.key in changing],
    )


def _wordings(
    workspace: Workspace, best: Card, others: Collection[Card], topic: set[str]
) -> dict[str, Wording]:
    """Of the others, only the sentences on the topic count."""
    if not others:
        return {}
    said = {}
    for record in workspace.records(list(dict.fromkeys(card.key for card in (best, *others)))):
        sentences = re.split(r"(?<=[.!?])\s+|\n\s*[\n*-]", record.content)
        if record.id != best.key and len(sentences) > 1:
            sentences = [s for s in sentences if not topic.isdisjoint(index_terms(s))]
        said[record.id] = Wording(" ".join(sentences))
    return said


def _grouped(
    best: Candidate, newer: Sequence[Candidate], beside: Sequence[Candidate]
) -> list[Candidate]:
    """The newest on the same subject goes before `best`. One that is less sure goes after it."""
    group = [max(newer, key=_age), best] if newer else [best]
    current = max([*group, *beside], key=_age)
    if current not in group:
        group.append(current)
    for earlier in (best, *newer):
        if earlier is not current:
            earlier.changed_by = current.card.key
    for candidate in group:
        _lift(candidate, best, 1.0)
    return group


def _age(candidate: Candidate) -> tuple[float, str]:
    return candidate.card.created, candidate.card.key


def _let_in(ranked: list[Candidate], echo: Candidate, best: Candidate, share: float) -> None:
    """An echo with no sign of a change may still be one, so it ranks among the weak matches."""
    if _lift(echo, best, min(_ECHO_FACTOR * share, _LOUDEST_ECHO)):
        if echo in ranked:
            ranked.remove(echo)
        below = (place for place, other in enumerate(ranked) if other.total < echo.total)
        ranked.insert(next(below, len(ranked)), echo)


def _lift(later: Candidate, best: Candidate, share: float) -> bool:
    """Raise its score to a share of the best one's, as a link would. Return whether it rose."""
    later.significance = max(later.significance, share * best.significance)
    if rises := later.total < share * best.total:
        later.total = share * best.total
        later.link, later.via = later.total / later.files / later.weight, best.card.key
    return rises
