"""Records whose dates lie ahead: through a slip of the pen, or a clock that was set back.

A write notes when it found a record so (`aged_from`), and sleep does for all. Until then the
record's card overstates its weight, and Recall must see through that.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from memory_protocol._engine.workspace import Workspace
from memory_protocol.rules._salience import CLOCK_SLACK, seen_at
from memory_protocol.store._card import AHEAD, card_of
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Card, Entry, Selection

_FULL_WEIGHT = 0.03
"""A standing just over 0, which is a weight of 1. A day's slack adds less than this."""


def suspects(cards: Iterable[Card], now: float) -> dict[str, Card]:
    horizon = now + CLOCK_SLACK.total_seconds()
    return {
        card.key: card
        for card in cards
        if card.rank - card.decay * now > _FULL_WEIGHT
        or card.created > horizon
        or AHEAD in card.labels
    }


def believable(selection: Selection, now: float) -> Selection:
    """Less the cards that claim more than any record can weigh."""
    return selection._replace(lighter_than=(_FULL_WEIGHT, now))


def true_cards(workspace: Workspace, cards: Iterable[Card]) -> Iterator[Card]:
    """Those of `cards` whose rank is wrong now, put right."""
    found = suspects(cards, workspace.now.timestamp())
    for record in workspace.each_record(list(found.values())):
        if (seen := seen_at(record, workspace.now)) is not record:
            card, rank = found[record.id], card_of(seen, workspace.policy).rank
            # They are all as new as can be, so a hair keeps their order, behind what really is.
            yield card._replace(rank=rank - 1e-6 / (1 + abs(card.rank - rank)))


def pages(workspace: Workspace, after: tuple[float, str] | None) -> Iterator[list[Entry]]:
    """All the records, if any of them is suspect."""
    store, now, everyone = workspace.store, workspace.now.timestamp(), workspace.visible
    if (
        after
        or store.cards(everyone._replace(labels=(AHEAD,), limit=1))
        or store.cards(everyone._replace(since=now + CLOCK_SLACK.total_seconds(), limit=1))
        or store.count(believable(everyone, now)) < store.count(everyone)
    ):
        yield from workspace.pages(everyone._replace(after=after), 1000)


def mend(workspace: Workspace, page: Sequence[Entry]) -> None:
    now = workspace.now
    found = suspects(filter(None, (entry.card for entry in page)), now.timestamp())
    records = [(entry, decode_record(entry)) for entry in page if entry.key in found]
    workspace.store.replace_many(
        [
            (workspace.successor(entry, seen), entry.version)
            for entry, record in records
            if (seen := seen_at(record, now)) is not record
        ]
    )
