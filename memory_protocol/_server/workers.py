"""Runs calls in several processes, since one Python process keeps only one core busy.

The doors and the gate stay in the first process, so limits and metrics cover the whole server, and
the calls of a single connection spread over all workers.
"""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any

from memory_protocol import model
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol._server.access import internal_error
from memory_protocol.errors import MemoryProtocolError, SourceUnavailable

_Opener = Callable[[], MemoryProvider]
_EXIT_SECONDS = 5.0


class Workers(Relay):
    """`count` processes, each with the provider that `open` gives it, and one call at a time.

    `local` is the same provider in this process. It keeps what no other process can see: working
    memory, and the session that owns the writes of requests with no caller.
    """

    def __init__(self, local: MemoryProvider, open: _Opener, count: int) -> None:
        self.store = getattr(local, "store", None)
        self._local = local
        self._workers = [_Worker(open) for _ in range(count)]
        self._free = LifoQueue[_Worker]()  # The one used last has the warmest caches.
        try:
            for worker in self._workers:
                worker.ask("get_capabilities")
                self._free.put(worker)
        except BaseException:
            self.close()
            raise

    def get_capabilities(self) -> model.Capabilities:
        return self._local.get_capabilities()

    def describe(self) -> model.Description:
        return self._local.describe()

    def close(self) -> None:
        for worker in self._workers:
            worker.pipe.close()
        for worker in self._workers:
            worker.stop()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        if operation.traits.get("volatile") or not (
            request.caller or operation.traits.get("costly")
        ):
            return operation.on(self._local, request)
        worker = self._free.get()
        try:
            return worker.ask(operation.name, request)
        finally:
            self._free.put(worker)


class _Worker:
    def __init__(self, open: _Opener) -> None:
        self._open = open
        self._start()

    def ask(self, method: str, *arguments: object) -> Any:
        if not self.pipe.closed and not self._process.is_alive():
            self._restart()
        try:
            self.pipe.send((method, arguments))
            answer = self.pipe.recv()
        except (EOFError, OSError):
            if not self.pipe.closed:
                self._restart()
            raise SourceUnavailable("a worker process ended during the call; retry") from None
        if isinstance(answer, MemoryProtocolError):
            raise answer
        return answer

    def stop(self) -> None:
        self.pipe.close()
        self._process.join(_EXIT_SECONDS)
        self._process.kill()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # gRPC's threads do not survive a fork.
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(self._open, theirs), name="memp-worker")
        self._process.start()
        theirs.close()

    def _restart(self) -> None:
        self.stop()
        self._start()


def _work(open: _Opener, pipe: Connection) -> None:
    """Ends when the pipe does, so it finishes its call in a shutdown and is never an orphan."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    provider = None
    with suppress(EOFError, OSError):
        while True:
            method, arguments = pipe.recv()
            try:
                provider = provider or open()  # If the store is down, the next call tries again.
                answer = getattr(provider, method)(*arguments)
            except MemoryProtocolError as error:
                answer = error
            except Exception as error:
                answer = internal_error(method, error)
            pipe.send(answer)
    if provider:
        provider.close()
