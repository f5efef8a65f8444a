"""Whose call runs next, so that no tenant and no costly call starves the rest."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple

from memory_protocol.errors import RateLimited

MAX_QUEUED = 1024
_PATIENCE_SECONDS = 0.025


class _Lane(NamedTuple):
    tenant: str
    costly: bool
    writes: bool


class _Ticket:
    def __init__(self) -> None:
        self.granted = False
        self.called = Lock()  # Far cheaper than an Event.
        self.called.acquire()


class _SingleFile:
    """Calls that only compute are quicker one after another than in a fight for the interpreter.

    One that takes long, as when it builds an index, is passed.
    """

    def __init__(self) -> None:
        self._lock, self._passable_at = Lock(), 0.0

    @contextmanager
    def ahead(self) -> Iterator[None]:
        left = self._passable_at - time.monotonic()
        if is_first := self._lock.acquire(timeout=_PATIENCE_SECONDS if left > 0 else 0):
            self._passable_at = time.monotonic() + _PATIENCE_SECONDS
        try:
            yield
        finally:
            if is_first:
                self._lock.release()


class Turns:
    """Lets `total` calls run at once.

    A tenant runs at most `share` reads, as many writes, which may wait for a lock, and one costly
    call. Costly calls take at most a quarter of the total. A free place goes to the lane that has
    the fewest running. With `single_file`, cheap reads also wait briefly for each other.
    """

    def __init__(self, total: int, share: int | None = None, *, single_file: bool = False) -> None:
        self.total = total
        self._share = share or total
        self._file = _SingleFile()
        self._tenants_files = [_SingleFile() for _ in range(total) if single_file]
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
        ticket.called.acquire()
        if not ticket.granted:
            raise RateLimited(f"{MAX_QUEUED:,} calls are waiting on this server; retry shortly")
        try:
            if (files := self._tenants_files) and not (costly or writes):
                # A tenant sends one at a time to the common file, so others wait for only that.
                with files[hash(tenant) % len(files)].ahead(), self._file.ahead():
                    yield
            else:
                yield
        finally:
            with self._lock:
                self._running[lane] -= 1
                if not self._running[lane]:
                    del self._running[lane]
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
            ticket.called.release()

    def _has_room(self, lane: _Lane) -> bool:
        if not lane.costly:
            return self._running[lane] < self._share
        costly = sum(other.costly for other in self._running)
        return not self._running[lane] and costly < max(1, self.total // 4)

    def _shed(self) -> None:
        """The longest queue loses its newest call, so that only a flood is refused."""
        if sum(map(len, self._queues.values())) > MAX_QUEUED:
            lane = max(self._queues, key=lambda lane: len(self._queues[lane]))
            self._queues[lane].pop().called.release()
            if not self._queues[lane]:
                del self._queues[lane]
