"""Goes through the new records in time order, a batch at a time. It writes nothing.

For a long backlog, workers match the next batches while the caller stores this one. Each worker
is shown every batch and answers for its share, so the answers are those of a single matcher.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from memory_protocol._engine.cognition import past
from memory_protocol._engine.cognition.matching import Batch, Matched, Matcher, match_in_worker
from memory_protocol._engine.cognition.past import Position, position_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol._support.workers import Workers, usable_cores
from memory_protocol.store._card import IN_REVIEW, UNCONSOLIDATED
from memory_protocol.store._entry import Card, Selection, State

_RECORDS_A_STEP = 1000
_TOKENS_A_STEP = 1 << 20
_BACKLOG_FOR_WORKERS = 4000
_MOST_WORKERS = 3  # The sleeping process cannot read and store quicker than these match.


class Stretch(NamedTuple):
    answer: Callable[[], Matched | None]
    """None if its worker failed."""
    passed: int
    """How many records it went past, those in review included."""
    end: Position | None
    """Where to go on from; None if nothing is left."""


def unexamined(workspace: Workspace) -> Selection:
    return workspace.visible._replace(
        states=(State.CANONICAL,), labels=(UNCONSOLIDATED,), by_time=True
    )


class Survey:
    """It can be kept from one step to the next, and can always be begun again from the store."""

    def __init__(self, backlog: int = 0) -> None:
        count = min(usable_cores() - 1, _MOST_WORKERS) if backlog >= _BACKLOG_FOR_WORKERS else 0
        self._workers = deque(Workers(1) for _ in range(count))
        self._matcher = Matcher()
        self._read_to: Position | None = None
        self._ahead = deque[Stretch]()

    def next(
        self, workspace: Workspace, after: Position | None, backlog: int, deadline: float
    ) -> Stretch:
        """`after` is the end of the stretch that this gave last, if it gave any."""
        ahead = self._ahead
        if not ahead:
            ahead.append(self._begin(workspace, after, backlog, deadline))
        while self._read_to and ahead[-1].end and len(ahead) <= len(self._workers):
            ahead.append(self._begin(workspace, ahead[-1].end, backlog, deadline))
        return ahead.popleft()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _begin(
        self, workspace: Workspace, after: Position | None, backlog: int, deadline: float
    ) -> Stretch:
        cards, is_last = _next_cards(workspace, after)
        keys = tuple(card.key for card in cards if IN_REVIEW not in card.labels)
        new = list(workspace.store.scan(unexamined(workspace)._replace(keys=keys)))
        end = None if is_last else position_of(cards[-1])
        if new and (self._read_to or past.is_worth_reading(workspace, max(backlog, len(new)))):
            answer = self._hand_over(workspace, past.read(workspace, new, self._read_to))
            self._read_to = position_of(cards[-1])
        else:
            batch = past.search(workspace, new, deadline) if new else Batch((), (), {})
            answer = partial(Matcher().match, batch, workspace.policy)
            if len(batch.new) < len(new):
                _, _, last = batch.new[-1]
                end = last.created, last.key
        return Stretch(answer, sum(end is None or position_of(c) <= end for c in cards), end)

    def _hand_over(self, workspace: Workspace, batch: Batch) -> Callable[[], Matched | None]:
        if not self._workers:
            return partial(self._matcher.match, batch, workspace.policy)
        self._workers.rotate()
        owner, *others = self._workers
        for worker in others:  # If one fails, so does its next turn.
            worker.submit(match_in_worker, batch.to_remember(), workspace.policy)
        return owner.submit(match_in_worker, batch, workspace.policy).result


def _next_cards(workspace: Workspace, after: Position | None) -> tuple[list[Card], bool]:
    size = min(workspace.policy.partition_size, _RECORDS_A_STEP)
    cards = workspace.store.cards(unexamined(workspace)._replace(after=after, limit=size + 1))
    tokens = 0
    for count, card in enumerate(cards):
        if count == size or tokens > _TOKENS_A_STEP:
            return cards[:count], False
        tokens += card.tokens
    return cards, True
