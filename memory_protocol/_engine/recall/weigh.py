"""Step 4: weigh by importance and salience, and put the candidates in their final order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import log2

from memory_protocol._engine.recall.candidate import Candidate, Candidates
from memory_protocol._engine.records import misdated
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryScope
from memory_protocol.rules._terms import query_terms
from memory_protocol.rules._visibility import audience
from memory_protocol.store._entry import Card, Selection

_WEIGHT_SHARE = 0.15
"""With a query, how much of a score the weight can take away."""
_FILES_FACTOR = 1.25
_FILES_READ = 100
_SUCCESSION_DEPTH = 16


def heaviest(workspace: Workspace, selection: Selection) -> Candidates:
    """The candidates when there is no query."""
    # A store knows nothing of archived projects, so theirs must not crowd out the other records.
    archived = _archived_audiences(workspace)
    everyone = selection.audiences or ()
    groups = [tuple(a for a in everyone if (a in archived) is side) for side in (False, True)]
    candidates, now = Candidates(), workspace.now.timestamp()
    for audiences in filter(None, groups):
        among = selection._replace(audiences=audiences)
        cards = workspace.store.heaviest(among, now)
        if misdated.suspects(cards, now):  # Nor must those that are dated in the future.
            cards += workspace.store.heaviest(misdated.believable(among, now), now)
        for card in cards:
            candidates.of(card)
    return candidates


def by_weight(
    workspace: Workspace, selection: Selection, candidates: Candidates, files: Sequence[str]
) -> list[Candidate]:
    """Pinned records, then the rest by weight."""
    _add_successors(workspace, selection, candidates)
    _boost_files(candidates, files)
    standing_of = _standings(workspace, candidates)
    order = {}
    for key, candidate in candidates.items():
        standing = standing_of(candidate.card)
        candidate.weight = 2 ** min(standing, 0.0)
        candidate.total = candidate.weight * candidate.files
        # By logarithm, since the weights of old records all round to 0.
        order[key] = candidate.card.decay > 0, -standing - log2(candidate.files), key
    return _successors_first([candidates[key] for key in sorted(order, key=order.__getitem__)])


def by_relevance(
    workspace: Workspace, selection: Selection, candidates: Candidates, files: Sequence[str]
) -> list[Candidate]:
    """Relevance leads, and weight only settles near-ties."""
    _add_successors(workspace, selection, candidates)
    _boost_files(candidates, files)
    standing_of = _standings(workspace, candidates)
    order = []
    for candidate in candidates.values():
        card, own, link = candidate.card, candidate.own, candidate.link
        standing = standing_of(card)
        if standing < 0:
            candidate.weight = 1 - _WEIGHT_SHARE * (1 - 2**standing)
        candidate.total = total = (own if own > link else link) * candidate.files * candidate.weight
        if total > 0:
            order.append((-total, -card.created, card.key, candidate))
    order.sort()
    return _successors_first([position[-1] for position in order])


def _standings(workspace: Workspace, candidates: Candidates) -> Callable[[Card], float]:
    for card in misdated.true_cards(workspace, [c.card for c in candidates.values()]):
        candidates[card.key].card = card
    now, archived = workspace.now.timestamp(), _archived_audiences(workspace)
    lowered = log2(max(workspace.policy.archived_project_factor, 1e-9))
    return lambda card: card.rank - card.decay * now + lowered * (card.audience in archived)


def _archived_audiences(workspace: Workspace) -> set[str]:
    projects = workspace.settings.archived_projects
    archived = {audience(MemoryScope.PROJECT, project) for project in projects}
    if workspace.writer.project in projects:
        archived.add(audience(MemoryScope.PROJECT, ""))  # Unowned records are the opener's.
    return archived


def _boost_files(candidates: Candidates, files: Sequence[str]) -> None:
    names = (path[-255:].replace("\\", "/").rpartition("/")[2] for path in files[:_FILES_READ])
    wanted = [terms for name in names if (terms := frozenset(query_terms(name)))]
    for candidate in candidates.values() if wanted else ():
        if any(terms <= candidate.card.terms.keys() for terms in wanted):
            candidate.files = _FILES_FACTOR


def _add_successors(workspace: Workspace, selection: Selection, candidates: Candidates) -> None:
    """A successor answers whatever the record that it replaced would have answered."""
    older = [candidate for candidate in candidates.values() if candidate.card.successor]
    for _ in range(_SUCCESSION_DEPTH):
        if not older:
            return
        keys = tuple({candidate.card.successor for candidate in older})
        found = {c.key: c for c in workspace.store.cards(selection._replace(keys=keys, limit=None))}
        for old in older:
            if card := found.get(old.card.successor):
                new, inherited = candidates.of(card), max(old.own, old.link)
                if inherited > max(new.own, new.link):
                    new.link, new.via = inherited, old.card.key
        older = [candidates[key] for key, card in found.items() if card.successor]


def _successors_first(ranked: list[Candidate]) -> list[Candidate]:
    """Move each superseded record that outranks its successor to just behind it."""
    if not [candidate for candidate in ranked if candidate.card.successor]:
        return ranked
    unplaced = {candidate.card.key for candidate in ranked}
    waiting: dict[str, list[Candidate]] = {}
    placed = []
    for candidate in ranked:
        if candidate.card.successor in unplaced:
            waiting.setdefault(candidate.card.successor, []).append(candidate)
            continue
        ready = [candidate]
        for current in ready:
            placed.append(current)
            unplaced.discard(current.card.key)
            for follower in waiting.pop(current.card.key, ()):
                follower.total = min(follower.total, current.total)
                ready.append(follower)
    # Only a circle of successors, as an import can bring, is still waiting.
    return placed + [candidate for candidate in ranked if candidate.card.key in unplaced]
