"""Which records belong to a time that the query names."""

from __future__ import annotations

from datetime import datetime, tzinfo
from math import exp

from memory_protocol._engine.recall.dates import Period
from memory_protocol._engine.workspace import Workspace
from memory_protocol.rules._days import is_whole_day
from memory_protocol.rules._salience import SECONDS_A_DAY
from memory_protocol.store._card import EDITED
from memory_protocol.store._entry import Card, Selection

_LATE_REPORT_SECONDS = 7 * SECONDS_A_DAY
_MOST_DAYS = 400


def written_in(workspace: Workspace, selection: Selection, period: Period) -> list[Card]:
    """The latest records that were created in `period`, and those last edited in it."""
    offset = _offset(period, workspace.local_now.tzinfo)
    since, until = period.start + min(offset, 0), period.end + max(offset, 0)
    latest = selection._replace(by_time=True, descending=True)
    created = latest._replace(since=max(since, latest.since), until=min(until, latest.until))
    days = range(int(since // SECONDS_A_DAY), int(until // SECONDS_A_DAY) + 1)[-_MOST_DAYS:]
    edited = latest._replace(any_label=tuple(f"{EDITED}{day}" for day in days))
    cards = [*workspace.store.cards(created), *workspace.store.cards(edited)]
    return [card for card in cards if nearness(card, period, workspace.local_now.tzinfo) == 1]


def nearness(card: Card, period: Period, zone: tzinfo | None) -> float:
    """1 inside the period. For a record created after it, less: people report events late."""
    created, edited = (
        at - _offset(period, zone) + SECONDS_A_DAY / 2 if is_whole_day(at) else at
        for at in (card.created, card.edited)
    )
    if period.start <= created < period.end or period.start <= edited < period.end:
        return 1.0
    return exp((period.end - created - 1) / _LATE_REPORT_SECONDS) if created > period.start else 0.0


def _offset(period: Period, zone: tzinfo | None) -> float:
    offset = datetime.fromtimestamp(max(period.start, 0), zone).utcoffset()
    return offset.total_seconds() if offset else 0.0
