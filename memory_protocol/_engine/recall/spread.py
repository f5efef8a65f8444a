"""Step 3: spread score to what belongs with a match, by time and along links."""

from __future__ import annotations

from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.fuse import Matches
from memory_protocol._engine.records.links import resolve_links
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._entry import Selection

_DATE_GAIN = 0.4
_LINK_SOURCES = 10
_LINKS_A_HOP = 100


def spread(workspace: Workspace, selection: Selection, matches: Matches, strict: bool) -> None:
    candidates = matches.candidates
    if not strict or any(candidate.card.lead for candidate in candidates.values()):
        _read_as_talk(workspace, selection, matches, strict)
    if matches.periods:
        from memory_protocol._engine.recall.times import nearness

        zone = workspace.local_now.tzinfo
        for c in candidates.values():
            c.date = _DATE_GAIN * max(nearness(c.card, period, zone) for period in matches.periods)
    if not strict:
        _follow_links(workspace, selection, candidates)


def _read_as_talk(
    workspace: Workspace, selection: Selection, matches: Matches, strict: bool
) -> None:
    from memory_protocol._engine.recall.bursts import Bursts
    from memory_protocol._engine.recall.turns import speakers_in, weigh_turns

    bursts = Bursts(workspace, selection, matches.candidates)
    speakers = speakers_in(bursts.runs) if any(seed.lead for seed in bursts.seeds) else set()
    if not strict:
        bursts.lend(speakers, matches.statistics.records)
    weigh_turns(matches.candidates, speakers, matches.terms)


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
