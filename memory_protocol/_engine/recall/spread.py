"""Step 3: spread score to what belongs with a match, by time and along links."""

from __future__ import annotations

from memory_protocol._engine.recall.bursts import Bursts
from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.fuse import Matches
from memory_protocol._engine.recall.times import nearness
from memory_protocol._engine.recall.turns import speakers_in, weigh_turns
from memory_protocol._engine.records.links import resolve_links
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Selection

_DATE_GAIN = 0.4
_LINK_SOURCES = 10
_LINKS_A_HOP = 100


def spread(workspace: Workspace, selection: Selection, matches: Matches, strict: bool) -> None:
    candidates = matches.candidates
    bursts = Bursts(workspace, selection, candidates)
    has_labels = any(seed.lead for seed in bursts.seeds)
    speakers = speakers_in(bursts.runs) if has_labels else set()
    if not strict:
        bursts.lend(speakers, matches.statistics.records)
    weigh_turns(candidates, speakers, matches.terms)
    for period in matches.periods:
        for candidate in candidates.values():
            gain = _DATE_GAIN * nearness(candidate.card, period, workspace.local_now.tzinfo)
            candidate.date = max(candidate.date, gain)
    if not strict:
        _follow_links(workspace, selection, candidates)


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
