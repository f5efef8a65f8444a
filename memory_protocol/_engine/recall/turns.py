"""What holds for the turns of a conversation, and would do harm among notes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from memory_protocol._engine.recall.candidate import Candidate, Candidates
from memory_protocol.rules._terms import query_terms
from memory_protocol.store._entry import Card, State

_SPEAKER_FACTOR = 1.9
_ASKING_FACTOR = 0.88
_LONGEST_QUESTION_TOKENS = 120
_NOTEWORTHY = 0.3
_TURN = State.TURN  # Looking a member up in its enum is slow, for a test of every candidate.
# Notes under such labels can alternate too, as errors do with their fixes.
_NOT_SPEAKERS = frozenset(
    query_terms(
        "answer bug cause decision done error example fact fix goal gotcha idea important info "
        "issue lesson note problem question reason reminder result rule solution status step "
        "summary symptom task tip todo update warning workaround"
    )
)


def is_turn(card: Card, speakers: Collection[str]) -> bool:
    return card.lead in speakers or card.state == _TURN


def speakers_in(runs: Iterable[Sequence[Card]]) -> set[str]:
    """The leading `Label:`s that take turns, in runs of records that were written together."""
    speakers: set[str] = set()
    for run in runs:
        leads = [card.lead for card in run]
        if all(leads) and _NOT_SPEAKERS.isdisjoint(leads):
            changes = sum(a != b for a, b in pairwise(leads))
            if changes >= len(set(leads)):  # So someone speaks again, after another.
                speakers.update(leads)
    return speakers


def weigh_turns(candidates: Candidates, speakers: Collection[str], terms: frozenset[str]) -> None:
    """Mark the turns. Favour a speaker whom the query names, and an answer over a question."""
    leads = {candidate.card.lead for candidate in candidates.values()} - _NOT_SPEAKERS
    named = {lead for lead in leads if lead and terms.issuperset(lead.split())}
    for candidate in candidates.values():
        if is_turn(card := candidate.card, speakers):
            candidate.is_turn = True
            if card.asks and card.tokens <= _LONGEST_QUESTION_TOKENS:
                candidate.text *= _ASKING_FACTOR
                candidate.vector *= _ASKING_FACTOR
            if card.lead in named:
                candidate.label = _SPEAKER_FACTOR


def notes_among_turns(ranked: list[Candidate]) -> list[Candidate]:
    """Give the notes that match fairly well every other place, from the first, if not a better."""
    least = _NOTEWORTHY * max((c.text + c.vector for c in ranked), default=0)
    current = (c for c in ranked if c.card.state != State.TURN and not c.card.successor)
    notes = [c for c in current if max(c.text + c.vector, c.link) >= least]
    places = {candidate: float(place) for place, candidate in enumerate(ranked)}
    for n, note in enumerate(notes):
        places[note] = min(places[note], n - 0.5)
    return sorted(ranked, key=places.__getitem__)
