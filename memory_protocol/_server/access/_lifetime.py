"""What a server does besides answering: sleeping on a timer, and stopping when told."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from memory_protocol._client.memory import Memory
from memory_protocol._server.access._failures import internal_error, log
from memory_protocol._server.access._gate import Gate
from memory_protocol._server.access._job import Job
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import Caller, Extension, SleepRequest
from memory_protocol.rules._users import split_user, user_namespace

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)
]
_WAKE_SECONDS = 0.1


class _Stopping(threading.Event):
    """Waits without its lock: a signal's handler needs that, and on Windows would never run."""

    def wait(self, timeout: float | None = None) -> bool:
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self.is_set() and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _WAKE_SECONDS))
        return self.is_set()


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets. Only the main thread can listen for those."""
    stopping = _Stopping()
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda *_: stopping.set())
        for number in (_SIGNALS if on_main_thread else ())
    }
    try:
        yield stopping
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def sleep_every(seconds: float, gate: Gate, stopping: threading.Event) -> None:
    """Sleep each tenant and its users, again and again, until `stopping` is set."""
    while not stopping.wait(seconds):
        for namespace in takewhile(lambda _: not stopping.is_set(), _namespaces(gate)):
            with _logging_failure():
                request = SleepRequest(namespace=namespace)
                while not stopping.is_set():
                    if not (more := gate.do(Job("sleep", request)).next_page_token):
                        break
                    request = SleepRequest(namespace=namespace, page_token=more)


def _namespaces(gate: Gate) -> Iterator[str]:
    with _logging_failure():
        has_users = Extension.USERS in gate.provider.get_capabilities().extensions
        for namespace in gate.namespaces():
            yield namespace
            if has_users and not split_user(namespace)[1]:
                users = Memory(gate.provider, Caller(), namespace=namespace).users()
                with _logging_failure():
                    yield from (user_namespace(namespace, name) for name in users)


@contextmanager
def _logging_failure() -> Iterator[None]:
    """A store that is down for a while must not end the server."""
    try:
        yield
    except MemoryProtocolError as error:
        log.warning("sleep failed: %s", error)
    except Exception as error:
        internal_error("sleep", error)
