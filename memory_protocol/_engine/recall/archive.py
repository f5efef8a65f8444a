"""What a query may learn of archived records."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memory_protocol._engine.recall.candidate import Candidate
from memory_protocol._engine.recall.fuse import Matches
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import ARCHIVED_STATES, Card, Selection, State

_STRONG_WORDS = 2
_STRONG_SHARE = 0.2
_NAMED = 3


def drop_weak_faded(matches: Matches) -> None:
    """Keep what sleep archived only if it is near the best match, and that is more than a word."""
    candidates = matches.candidates
    faded = [key for key, candidate in candidates.items() if candidate.card.state == State.FADED]
    if faded:
        is_strong = _most_words((c.card for c in candidates.values()), matches) >= _STRONG_WORDS
        least = _STRONG_SHARE * max(candidate.own for candidate in candidates.values())
        for key in faded:
            if not is_strong or max(candidates[key].own, candidates[key].link) < least:
                del candidates[key]


def better_archived(
    workspace: Workspace, selection: Selection, matches: Matches, ranked: Sequence[Candidate]
) -> list[Card]:
    """The archived records that hold more of the query than any of the ranked ones."""
    held = _most_words((candidate.card for candidate in ranked[:10]), matches)
    if 2 * held > len(matches.terms) or not matches.terms:
        return []
    cards, statistics = workspace.store.search_text(
        selection._replace(states=ARCHIVED_STATES, limit=_NAMED), matches.emphasis
    )
    shown = {candidate.card.key for candidate in ranked}
    best = sorted(
        zip(statistics.scores(cards), cards, strict=True), key=lambda p: (-p[0], p[1].key)
    )
    return [c for _, c in best[:_NAMED] if c.key not in shown and _most_words([c], matches) > held]


def _most_words(cards: Iterable[Card], matches: Matches) -> int:
    """How many of the query's words the fullest of them holds, in any form."""
    forms = [terms for terms in (matches.terms, matches.families) if terms]
    return max((len(card.terms.keys() & terms) for card in cards for terms in forms), default=0)
