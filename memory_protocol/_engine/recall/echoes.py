"""Finds later notes in words like those of an earlier one.

"We left Jira for Linear" has no word of "where do I file a bug?", but one of the note that answers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from math import inf, nextafter
from typing import NamedTuple

from memory_protocol._engine.recall.related import related_to
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Card, Selection

_MOST = 8
_SOUGHT_TERMS = 20
_RELATED_TERMS = 100
_RELATED_FACTOR = 2.5
"""The note that a query missed is a rewording, so related words count for more than in a query."""
_LEAST_SHARE = 0.05
_RARE_RECORDS, _RARE_SHARE = 2, 0.02


class Echo(NamedTuple):
    card: Card
    share: float
    """Its score for the earlier note's words, as a share of what that scores itself."""
    words: int
    """How many of those words it holds, related ones included."""
    rare_words: frozenset[str]


def echoes_of(
    workspace: Workspace, selection: Selection, earlier: Card, asked: Collection[str] | None
) -> list[Echo]:
    """The strongest first. Given `asked`, the query's terms, related words are sought too."""
    terms = _longest(earlier.terms)
    related = Counter[str]()  # A word that is related to several is the likelier.
    for term in (*terms, *_longest(asked)) if asked else ():
        related.update(dict(related_to(term)))
    sought = {
        word: _RELATED_FACTOR * weight for word, weight in related.most_common(_RELATED_TERMS)
    }
    sought |= dict.fromkeys(terms, 1.0)
    later = selection._replace(since=nextafter(earlier.created, inf), limit=_MOST)
    cards, statistics = workspace.store.search_text(later, sought)
    own, *scores = statistics.scores([earlier, *cards])
    few = max(_RARE_RECORDS, _RARE_SHARE * statistics.records)
    rare = frozenset(term for term in terms if statistics.frequencies.get(term, 0) <= few)
    echoes = [
        Echo(card, score / own, len(sought.keys() & card.terms), rare.intersection(card.terms))
        for card, score in zip(cards, scores, strict=True)
        if score >= _LEAST_SHARE * own > 0
    ]
    return sorted(echoes, key=lambda echo: (-echo.share, echo.card.key))[:_MOST]


def _longest(terms: Collection[str]) -> list[str]:
    """Until the store has counted them, length is the best guess at which are rare."""
    return sorted(terms, key=lambda term: (-len(term), term))[:_SOUGHT_TERMS]
