"""Step 3: spread score to what belongs with a match, by time and along links."""

from __future__ import annotations

from math import exp

from memory_protocol._engine.recall.bursts import LONGEST_TOKENS, add_context
from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.dates import Period
from memory_protocol._engine.recall.fuse import Matches
from memory_protocol._engine.records.links import resolve_links
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Selection

_DATE_GAIN = 0.4
_LATE_REPORT_SECONDS = 7 * 86_400
_LABEL_FACTOR = 1.9
_LINK_SOURCES = 10
_ASKING_FACTOR = 0.88
_LINKS_A_HOP = 100


def spread(workspace: Workspace, selection: Selection, matches: Matches, strict: bool) -> None:
    candidates = matches.candidates
    if not strict:
        add_context(workspace, selection, candidates, matches.population)
    for candidate in candidates.values():
        card = candidate.card
        if matches.periods:
            candidate.date = _DATE_GAIN * max(_nearness(card.created, p) for p in matches.periods)
        if card.asks and card.tokens <= LONGEST_TOKENS:  # More likely the question than the answer.
            candidate.text *= _ASKING_FACTOR
            candidate.vector *= _ASKING_FACTOR
        if card.lead and matches.terms.issuperset(card.lead.split()):
            candidate.label = _LABEL_FACTOR
    if not strict:
        _follow_links(workspace, selection, candidates)


def _nearness(created: float, period: Period) -> float:
    """1 inside the period, and fading after it, since people report events late."""
    if created < period.start:
        return 0.0
    return exp(-max(0.0, created - period.end) / _LATE_REPORT_SECONDS)


def _follow_links(workspace: Workspace, selection: Selection, candidates: Candidates) -> None:
    """A match passes on its score as far as it stands out, less the policy's loss at each hop.

    Among many equal matches none is likely the right one, and what they link to would only push
    the others out.
    """
    if not any(candidate.card.links for candidate in candidates.values()):
        return
    best = sorted(candidates.values(), key=lambda c: (-c.own, c.card.key))[:_LINK_SOURCES]
    rivalry = sum(candidate.own**2 for candidate in best) or 1.0
    sources = [(c.card, c.own**3 / rivalry) for c in best if c.card.links]
    kept = 1 - workspace.policy.hop_loss
    for _ in range(workspace.policy.max_hops):
        if not sources:
            return
        names = [name for card, _ in sources for name in card.links][:_LINKS_A_HOP]
        targets = resolve_links(workspace, selection, names)
        reached = {}
        for source, score in sources:
            for card in filter(None, map(targets.get, source.links)):
                target = candidates.of(card)
                if kept * score > max(target.own, target.link):
                    target.link, target.via = kept * score, source.key
                    reached[card.key] = card, target.link
        onward = sorted(reached.values(), key=lambda pair: (-pair[1], pair[0].key))
        sources = [pair for pair in onward if pair[0].links][:_LINK_SOURCES]
