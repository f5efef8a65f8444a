"""Step 3: spread score to what belongs with a match, by time and along links."""

from __future__ import annotations

from heapq import nsmallest
from math import exp

from memory_protocol._engine.links import resolve_links
from memory_protocol._engine.workspace import Workspace
from memory_protocol._recall.bursts import add_context
from memory_protocol._recall.candidate import Candidate, Candidates
from memory_protocol._recall.dates import Period
from memory_protocol._recall.fuse import Matches
from memory_protocol.store._entry import Selection

DATE_GAIN = 0.5
LATE_REPORT_SECONDS = 7 * 86_400
LABEL_FACTOR = 1.7
LINK_SOURCES = 10
_LINKS_A_HOP = 100


def spread(workspace: Workspace, selection: Selection, matches: Matches, strict: bool) -> None:
    candidates = matches.candidates
    if not strict:
        add_context(workspace, selection, candidates, matches.population)
        _add_records_from(workspace, selection, candidates, matches.periods)
    for candidate in candidates.values():
        card = candidate.card
        if matches.periods:
            candidate.date = DATE_GAIN * max(_nearness(card.created, p) for p in matches.periods)
        if card.lead and matches.terms.issuperset(card.lead.split()):
            candidate.label = LABEL_FACTOR
    if not strict:
        _follow_links(workspace, selection, candidates)


def _add_records_from(
    workspace: Workspace, selection: Selection, candidates: Candidates, periods: list[Period]
) -> None:
    for start, end in periods:
        within = selection._replace(
            since=max(start, selection.since),
            until=min(end, selection.until),
            by_time=True,
            descending=True,
        )
        for card in workspace.store.cards(within):
            candidates.of(card)


def _nearness(created: float, period: Period) -> float:
    """1 inside the period, and fading after it, since people report events late."""
    if created < period.start:
        return 0.0
    return exp(-max(0.0, created - period.end) / LATE_REPORT_SECONDS)


def _follow_links(workspace: Workspace, selection: Selection, candidates: Candidates) -> None:
    kept = 1 - workspace.policy.hop_loss
    if not any(candidate.card.links for candidate in candidates.values()):
        return
    sources = list(candidates.values())
    for _ in range(workspace.policy.max_hops):
        sources = [s for s in nsmallest(LINK_SOURCES, sources, key=_best_first) if s.card.links]
        if not sources:
            return
        names = [name for source in sources for name in source.card.links][:_LINKS_A_HOP]
        targets = resolve_links(workspace, selection, names)
        reached = Candidates()
        for source, score in [(source, kept * max(source.own, source.link)) for source in sources]:
            for card in filter(None, map(targets.get, source.card.links)):
                target = candidates.of(card)
                if score > max(target.own, target.link):
                    target.link, target.via = score, source.card.key
                    reached[card.key] = target
        sources = list(reached.values())


def _best_first(candidate: Candidate) -> tuple[float, str]:
    return -max(candidate.own, candidate.link), candidate.card.key
