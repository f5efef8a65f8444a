"""Runs calls in several processes, since one Python process keeps only one core busy.

The doors and the gate stay in the first process, so limits and metrics cover the whole server, and
the calls of a single connection spread over all workers.
"""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from memory_protocol._engine.context.offering import WithContext
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.access import Job, internal_error
from memory_protocol._server.process import dedicate
from memory_protocol.errors import MemoryProtocolError, SourceUnavailable

_Opener = Callable[[], MemoryProvider]
_EXIT_SECONDS = 5.0


class Workers:
    """`count` processes, each with the provider that `open` gives it, and one job at a time.

    The caller sends at most `count` jobs at once.
    """

    def __init__(self, open: _Opener, count: int) -> None:
        self._workers = [_Worker(open) for _ in range(count)]
        self._free = deque(self._workers)
        try:
            for worker in self._workers:
                worker.do(None)
        except BaseException:
            self.close()
            raise

    def do(self, job: Job) -> Any:
        # Each sort of job goes where the last went: caches are warm there, and a sleep goes on.
        free, is_costly = self._free, OPERATIONS[job.operation].traits.get("costly")
        take, give_back = (free.popleft, free.appendleft) if is_costly else (free.pop, free.append)
        worker = take()
        try:
            return worker.do(job)
        finally:
            give_back(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.pipe.close()
        for worker in self._workers:
            worker.stop()


class _Worker:
    def __init__(self, open: _Opener) -> None:
        self._open = open
        self._start()

    def do(self, job: Job | None) -> Any:
        """With no job, it only opens the store."""
        if not self.pipe.closed and not self._process.is_alive():
            self._restart()
        try:
            self.pipe.send(job)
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
    dedicate()
    provider = None
    with suppress(EOFError, OSError):
        while True:
            job = pipe.recv()
            try:
                provider = provider or WithContext(open())  # If that fails, the next job retries.
                answer = job and job.do(provider)
            except MemoryProtocolError as error:
                answer = error
            except Exception as error:
                answer = internal_error(job.operation if job else "open", error)
            pipe.send(answer)
    if provider:
        provider.close()
