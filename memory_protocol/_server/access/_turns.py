"""Whose call runs next, so that no tenant and no costly call starves the rest."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock
from typing import NamedTuple

from memory_protocol.errors import RateLimited

MAX_QUEUED = 1024


class _Lane(NamedTuple):
    tenant: str
    costly: bool
    writes: bool


class _Ticket(Event):
    granted = False


class Turns:
    """Lets `total` calls run at once.

    A tenant runs at most `share` reads, as many writes, which may wait for a lock, and one costly
    call. Costly calls take at most a quarter of the total. A free place goes to the lane that has
    the fewest running.
    """

    def __init__(self, total: int, share: int | None = None) -> None:
        self.total = total
        self._share = share or total
        self._running: Counter[_Lane] = Counter()
        self._queues: dict[_Lane, deque[_Ticket]] = {}
        self._lock = Lock()

    @contextmanager
    def taken(self, tenant: str, *, costly: bool, writes: bool = False) -> Iterator[None]:
        lane, ticket = _Lane(tenant, costly, writes and not costly), _Ticket()
        with self._lock:
            self._queues.setdefault(lane, deque()).append(ticket)
            self._grant()
            self._shed()
        ticket.wait()
        if not ticket.granted:
            raise RateLimited(f"{MAX_QUEUED:,} calls are waiting on this server; retry shortly")
        try:
            yield
        finally:
            with self._lock:
                self._running -= Counter([lane])
                self._grant()

    def _grant(self) -> None:
        while self._running.total() < self.total and (
            lanes := list(filter(self._has_room, self._queues))
        ):
            lane = min(lanes, key=self._running.__getitem__)
            queue = self._queues.pop(lane)
            ticket = queue.popleft()
            if queue:
                self._queues[lane] = queue  # Now the last, so that equal lanes alternate.
            self._running[lane] += 1
            ticket.granted = True
            ticket.set()

    def _has_room(self, lane: _Lane) -> bool:
        if not lane.costly:
            return self._running[lane] < self._share
        costly = sum(other.costly for other in self._running)
        return not self._running[lane] and costly < max(1, self.total // 4)

    def _shed(self) -> None:
        """The longest queue loses its newest call, so that only a flood is refused."""
        if sum(map(len, self._queues.values())) > MAX_QUEUED:
            lane = max(self._queues, key=lambda lane: len(self._queues[lane]))
            self._queues[lane].pop().set()
            if not self._queues[lane]:
                del self._queues[lane]
