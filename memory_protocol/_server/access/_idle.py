"""Clients that a server is waiting for. They hold no worker, and cannot pile up."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Lock

MAX_IDLE = 512
IDLE_SECONDS = 30.0

_Drop = Callable[[], object]


class Idlers:
    """A full room drops its oldest to admit a newcomer, so filling it keeps nobody out."""

    def __init__(self) -> None:
        self._since: dict[Hashable, tuple[float, _Drop]] = {}
        self._lock = Lock()

    def add(self, key: Hashable, drop: _Drop) -> None:
        """Start the clock for `key`, unless it runs already."""
        with self._lock:
            self._since.setdefault(key, (time.monotonic(), drop))
        self._drop_oldest_while(lambda since: len(self._since) > MAX_IDLE)

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._since.pop(key, None)

    @contextmanager
    def holding(self, drop: _Drop) -> Iterator[None]:
        self.add(key := object(), drop)
        try:
            yield
        finally:
            self.discard(key)

    def drop_overdue(self) -> None:
        self._drop_oldest_while(lambda since: time.monotonic() - since > IDLE_SECONDS)

    def _drop_oldest_while(self, must_go: Callable[[float], bool]) -> None:
        while True:
            with self._lock:
                oldest = next(iter(self._since), None)
                if oldest is None or not must_go(self._since[oldest][0]):
                    return
                _, drop = self._since.pop(oldest)
            drop()
