"""Calls pure functions in other Python processes.

`multiprocessing` would fork a threaded host, or run its main script a second time.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from threading import local
from typing import Any

# A worker ends with its input, so none outlives a killed parent.
_WORKER = """
import gc, pickle, sys
calls, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
sys.path[:] = pickle.load(calls)
gc.set_threshold(100_000)
while True:
    function, arguments = pickle.load(calls)
    answers.write(pickle.dumps(pickle.dumps(function(*arguments))))
    answers.flush()
"""


def usable_cores() -> int:
    """1 in a frozen or embedding program, which has no Python to start."""
    program = os.path.basename(sys.executable or "").lower()
    if getattr(sys, "frozen", False) or not program.startswith("python"):
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Each starts with its first call. Whatever goes wrong in one, its answers are `None`."""

    def __init__(self, count: int) -> None:
        self._threads: futures.Executor | None = None
        with suppress(RuntimeError):  # Here and below: the interpreter is shutting down.
            self._threads = futures.ThreadPoolExecutor(count, "memp-worker")
        self._processes: list[subprocess.Popen[bytes]] = []
        self._own = local()

    def submit(self, function: Callable[..., object], *arguments: object) -> futures.Future[Any]:
        with suppress(RuntimeError):
            if self._threads:
                return self._threads.submit(self._call, function, arguments)
        (unanswered := futures.Future[Any]()).set_result(None)
        return unanswered

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:
                process.kill()

    def _call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> Any:
        with suppress(Exception):
            call = pickle.dumps((function, arguments))
            if not hasattr(self._own, "process"):
                self._own.process = self._started()
                call = pickle.dumps(sys.path) + call
            self._own.process.stdin.write(call)
            self._own.process.stdin.flush()
            return pickle.loads(pickle.load(self._own.process.stdout))
        return None

    def _started(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._processes.append(process)
        return process
