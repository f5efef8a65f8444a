"""A provider that is called directly, as a Python object."""

import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from inspect import iscoroutinefunction
from queue import Empty, LifoQueue, SimpleQueue
from typing import Any

from memory_conformance._signals import CannotRun, Refusal
from memory_conformance._targets._base import Connection, Target
from memory_conformance._targets._command import LAUNCH_SECONDS, Command
from memory_protocol import MemoryProvider, Store, StoreProvider, open_provider
from memory_protocol.model import Capabilities, Description, Request
from memory_protocol.store import RECORD, AsyncStore

Factory = Callable[[], MemoryProvider | Store | AsyncStore]
_Job = tuple[Callable[[], Any], Future[Any]]
# Not a module of this package, whose import would double the time of each launch.
_SERVE = """
import os, memory_protocol.grpc
with memory_protocol.open_provider(os.environ["MEMP_STORE"]) as provider:
    memory_protocol.grpc.serve(provider, "127.0.0.1:" + os.environ["PORT"], tokens=False)
"""


class InProcess(Target):
    """Whatever a factory makes."""

    def __init__(self, factory: Factory, name: str) -> None:
        self._factory = factory
        self.name = name

    def connect(self, timeout: float) -> Connection:
        return Direct(self._factory, timeout)


class ProviderUrl(InProcess):
    """Whatever a URL opens. To restart or kill it, a server is launched on the same URL."""

    def __init__(self, url: str, name: str, durable: bool) -> None:
        super().__init__(lambda: open_provider(url), name)
        self._url = url
        self.durable = durable

    def relaunchable(self) -> Target | None:
        if not self.durable:
            return None
        # In the environment, as a URL may hold a password.
        server = [sys.executable, "-c", _SERVE]
        return Command(server, durable=True, environment={"MEMP_STORE": self._url})


class Direct(Connection):
    """Calls run on daemon threads, so that a hung provider can be left behind."""

    def __init__(self, factory: Factory, timeout: float) -> None:
        self._idle: LifoQueue[SimpleQueue[_Job | None]] = LifoQueue()
        self.timeout = max(timeout, LAUNCH_SECONDS)
        try:
            made = self.run("opening it", factory)
        except Refusal as refusal:
            raise CannotRun(f"cannot open the provider: {refusal.message}") from None
        self.timeout = timeout
        self._provider = _as_provider(made)
        self._removed: dict[str, list[str]] = defaultdict(list)
        if isinstance(self._provider, StoreProvider):
            self.store = self._provider.store
            self.is_only_a_store = type(self._provider) is StoreProvider
            _refuse_coroutines(self.store)

    def describe(self) -> Description:
        description: Description = self.run("describe", self._provider.describe)
        return description

    def capabilities(self) -> Capabilities:
        capabilities: Capabilities = self.run("get_capabilities", self._provider.get_capabilities)
        return capabilities

    def call(self, operation: str, request: Request, extended: bool = False) -> Any:
        return self.run(operation, lambda: getattr(self._provider, operation)(request))

    def remove_directly(self, records: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        def remove(store: Store) -> list[tuple[str, str]]:
            found = (store.get(namespace, RECORD, id) for namespace, id in records)
            entries = [e for e in found if e and (e.namespace, e.key) in records]
            store.remove_many(entries)
            return [(e.namespace, e.key) for e in entries if not store.get(*e[:3])]

        gone = []
        if records and self.store is not None and self.is_only_a_store:
            with suppress(Refusal):
                gone = self.run("remove_many", partial(remove, self.store), 1 + len(records) // 50)
        for namespace, id in gone:
            self._removed[namespace].append(id)
        return gone

    def close(self) -> None:
        try:
            # Once, as a scrub may rewrite a whole file.
            while self.store is not None and self._removed:
                with suppress(Refusal):
                    self.run("scrub", partial(self.store.scrub, *self._removed.popitem()))
            self.run("close", self._provider.close)
        finally:
            while not self._idle.empty():
                self._idle.get().put(None)

    def run(self, what: str, function: Callable[[], Any], patience: int = 1) -> Any:
        """Call `function`, and wait for up to `patience` timeouts."""
        timeout = self.timeout * patience
        try:
            jobs = self._idle.get_nowait()
        except Empty:
            jobs = SimpleQueue()
            threading.Thread(target=_work, args=(jobs,), daemon=True).start()
        answer: Future[Any] = Future()
        jobs.put((function, answer))
        try:
            error = answer.exception(timeout)
        except TimeoutError:
            raise CannotRun(f"the provider hung: no answer to {what} in {timeout:g} s") from None
        except KeyboardInterrupt:
            wait([answer], self.timeout)  # Or it would go on writing behind the clean-up.
            raise
        self._idle.put(jobs)
        if isinstance(error, Exception):
            raise Refusal.of(error) from error
        return answer.result()


def _as_provider(made: object) -> MemoryProvider:
    if isinstance(made, Store | AsyncStore):
        return StoreProvider(made)
    if not isinstance(made, MemoryProvider):
        raise CannotRun(f"the factory made a {type(made).__name__}, not a provider or a store")
    return made


def _refuse_coroutines(store: Store) -> None:
    for name in sorted(Store.__abstractmethods__):
        if iscoroutinefunction(getattr(store, name)):
            raise CannotRun(
                f"{type(store).__name__}.{name} is async: subclass AsyncStore, not Store"
            )


def _work(jobs: "SimpleQueue[_Job | None]") -> None:
    for function, answer in iter(jobs.get, None):
        try:
            answer.set_result(function())
        except BaseException as error:
            answer.set_exception(error)
