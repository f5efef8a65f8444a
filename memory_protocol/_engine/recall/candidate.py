"""A record under consideration, with the parts of its score."""

from collections.abc import Collection

from memory_protocol.model import Score
from memory_protocol.store._entry import Card, State

_LONGEST_FACT_TOKENS = 200


class Candidate:
    """Each step of Recall fills in its own parts. `Score` says what they mean."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.tokens = card.tokens
        self.text = self.vector = self.context = self.date = self.link = 0.0
        self.total = self.relevance = self.significance = 0.0
        self.label = self.files = self.weight = 1.0
        self.via = self.changed_by = ""
        self.is_turn = False
        self.query_terms: Collection[str] = ()

    @property
    def own(self) -> float:
        """Its relevance before anything reaches it along a link."""
        return (self.text + self.vector + self.context + self.date) * self.label

    def explained(self) -> Score:
        return Score(
            total=self.total,
            text=self.text,
            vector=self.vector,
            context=self.context,
            date=self.date,
            label=self.label,
            link=self.link,
            via=self.via,
            files=self.files,
            weight=self.weight,
            terms=tuple(term for term in self.query_terms if term in self.card.terms),
            changed_by=self.changed_by,
            significance=self.significance,
        )


class Candidates(dict[str, Candidate]):
    """Candidates by id."""

    def of(self, card: Card) -> Candidate:
        """The candidate for `card`, added if it is new."""
        if (candidate := self.get(card.key)) is None:
            candidate = self[card.key] = Candidate(card)
        return candidate


def states_a_fact(card: Card) -> bool:
    """Whether it is a dated, current note that is short enough to be about one thing."""
    is_a_current_note = not card.successor and card.state != State.TURN
    return is_a_current_note and card.dated and card.tokens <= _LONGEST_FACT_TOKENS
