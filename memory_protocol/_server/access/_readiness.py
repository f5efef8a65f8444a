"""Whether a provider can answer, for load balancers."""

import time
from contextlib import suppress
from threading import Lock, Thread

from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.access._tokens import Tokens
from memory_protocol.store import Store

_FRESH_SECONDS = 1.0
_PATIENCE_SECONDS = 2.0


class Readiness:
    """Anyone may ask, so the store is probed at most once a second, and only when someone does."""

    def __init__(self, provider: MemoryProvider) -> None:
        self._provider = provider
        self._probe: _Probe | None = None
        self._lock = Lock()

    def __call__(self) -> bool:
        with self._lock:
            if not self._probe or self._probe.is_stale():
                self._probe = _Probe(self._provider)
                self._probe.start()
            probe = self._probe
        probe.join(probe.started + _PATIENCE_SECONDS - time.monotonic())
        return probe.answered


class _Probe(Thread):
    """On a thread of its own, because a store that is down may hang and not fail."""

    def __init__(self, provider: MemoryProvider) -> None:
        super().__init__(name="memory-probe", daemon=True)
        self._provider = provider
        self.started = time.monotonic()
        self.answered = False

    def is_stale(self) -> bool:
        return not self.is_alive() and time.monotonic() - self.started > _FRESH_SECONDS

    def run(self) -> None:
        store = getattr(self._provider, "store", None)
        with suppress(Exception):  # Calls report the cause.
            if isinstance(store, Store):
                Tokens(store).exist()
            else:
                self._provider.describe()
            self.answered = True
