"""A rate limit for each token."""

import time
from collections.abc import Callable
from threading import Lock

from memory_protocol.errors import RateLimited

_BURST_SECONDS = 2


class RateLimit:
    """A leaky bucket for each key: `per_second` calls on average, two seconds' worth at once."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._burst = max(1, per_second * _BURST_SECONDS)
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = Lock()

    def take(self, key: str) -> None:
        with self._lock:
            now = self._clock()
            left, then = self._buckets.get(key, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._per_second)
            if left < 1:
                raise RateLimited(
                    f"over this server's limit of {self._per_second:g} requests a second; "
                    f"retry in {(1 - left) / self._per_second:.2g} s"
                )
            self._buckets[key] = left - 1, now
