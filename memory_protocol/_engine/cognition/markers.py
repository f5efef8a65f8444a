"""The timeline. Markers are worked out from index cards when asked for, and never stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from math import inf

from memory_protocol import model
from memory_protocol._engine.recall.fuse import matches_for
from memory_protocol._engine.records.excerpts import headline
from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._card import SOURCE
from memory_protocol.store._entry import APPROVED_STATES, Card, Selection

_DEFAULT_MARKERS = 20
_MOST_MARKERS = 100
_MOST_RECORDS = 100
"""In one marker. A longer run is cut, so that a busy store still has a timeline."""
_MATCHES = 200

_Burst = tuple[Sequence[Card], Card]
"""Its cards in time order, and the one that labels it."""


def timeline(workspace: Workspace, request: model.TimelineRequest) -> model.TimelineResult:
    selection = workspace.live._replace(
        states=APPROVED_STATES,
        since=request.since.timestamp() if request.since else -inf,
        until=request.until.timestamp() if request.until else inf,
    )
    query = request.query.strip()
    found = _matching(workspace, selection, query) if query else _latest(workspace, selection)
    bursts = list(islice(found, min(request.limit or _DEFAULT_MARKERS, _MOST_MARKERS)))
    labels = {r.id: headline(r) for r in workspace.each_record([card for _, card in bursts])}
    return model.TimelineResult(
        markers=tuple(
            model.Marker(
                label=labels.get(labelling.key, labelling.key),
                start=datetime.fromtimestamp(cards[0].created, UTC),
                end=datetime.fromtimestamp(cards[-1].created, UTC),
                record_ids=tuple(card.key for card in cards),
            )
            for cards, labelling in bursts
        )
    )


def _latest(workspace: Workspace, selection: Selection) -> Iterator[_Burst]:
    """Bursts in which some records share a subject, each labelled by its most typical record."""
    for run in _runs(workspace, _events(workspace, selection._replace(descending=True))):
        holders = Counter(term for card in run for term in card.terms if not term.isdigit())
        shared = [sum(holders[term] - 1 for term in card.terms if term in holders) for card in run]
        if any(shared):
            typical = max(zip(shared, run, strict=True), key=_most_typical)[1]
            yield run[::-1], typical


def _most_typical(scored: tuple[int, Card]) -> tuple[float, float]:
    shared, card = scored
    return shared / (len(card.terms) + 1) ** 0.5, -card.created


def _matching(workspace: Workspace, selection: Selection, query: str) -> Iterator[_Burst]:
    """The burst around each match, labelled by that match. Dates in the query come first."""
    request = model.RecallRequest(query=query)
    matches = matches_for(workspace, selection._replace(limit=_MATCHES), request)

    def rank(card: Card) -> tuple[bool, float, float]:
        is_then = any(start <= card.created < end for start, end in matches.periods)
        return is_then, matches.candidates[card.key].own, card.created

    hits = [candidate.card for candidate in matches.candidates.values()]
    marked: set[str] = set()
    for hit in sorted(filter(_is_event, hits), key=rank, reverse=True):
        if hit.key not in marked:
            earlier = _side(workspace, selection._replace(descending=True), hit, marked)
            cards = [*reversed(earlier), hit, *_side(workspace, selection, hit, marked)]
            marked.update(card.key for card in cards)
            yield cards, hit
    for start, end in matches.periods:  # "What happened last week?" may match no word.
        then = selection._replace(
            since=max(start, selection.since), until=min(end, selection.until)
        )
        for burst in _latest(workspace, then):
            if marked.isdisjoint(keys := [card.key for card in burst[0]]):
                marked.update(keys)
                yield burst


def _side(workspace: Workspace, selection: Selection, hit: Card, marked: set[str]) -> list[Card]:
    """The rest of a hit's burst in one direction, nearest first."""
    beyond = selection._replace(by_time=True, after=(hit.created, hit.key))
    cards = workspace.store.cards(beyond._replace(limit=_MOST_RECORDS // 2 - 1))
    others = (card for card in cards if _is_event(card) and card.key not in marked)
    return next(_runs(workspace, [hit, *others]))[1:]


def _runs(workspace: Workspace, cards: Iterable[Card]) -> Iterator[list[Card]]:
    gap = 60 * workspace.policy.burst_gap_minutes
    run: list[Card] = []
    for card in cards:
        if run and (len(run) == _MOST_RECORDS or abs(card.created - run[-1].created) > gap):
            yield run
            run = []
        run.append(card)
    if run:
        yield run


def _events(workspace: Workspace, selection: Selection) -> Iterator[Card]:
    selection = selection._replace(by_time=True, limit=500)
    while cards := workspace.store.cards(selection):
        yield from filter(_is_event, cards)
        selection = selection._replace(after=(cards[-1].created, cards[-1].key))


def _is_event(card: Card) -> bool:
    """A guessed date says nothing of when a thing happened, and nor does a lesson's."""
    return card.dated and not any(label.startswith(SOURCE) for label in card.labels)
