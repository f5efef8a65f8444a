"""What a server does besides answering: sleeping on a timer, and stopping when told."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from memory_protocol._server.access._gate import Gate, internal_error
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import SleepRequest

_log = logging.getLogger("memory_protocol.access")


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """An event that SIGINT or SIGTERM sets. Only the main thread can listen for those."""
    stopping = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda *_: stopping.set())
        for number in ((signal.SIGINT, signal.SIGTERM) if on_main_thread else ())
    }
    try:
        yield stopping
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def sleep_every(seconds: float, gate: Gate, stopping: threading.Event) -> None:
    """Sleep each namespace to its end, again and again, until `stopping` is set."""
    while not stopping.wait(seconds):
        namespaces = []
        with _logging_failure():
            namespaces = gate.namespaces()
        for namespace in namespaces:
            with _logging_failure():
                request = SleepRequest(namespace=namespace)
                while not stopping.is_set() and (
                    more := gate.provider.sleep(request).next_page_token
                ):
                    request = SleepRequest(namespace=namespace, page_token=more)


@contextmanager
def _logging_failure() -> Iterator[None]:
    """A store that is down for a while must not end the server."""
    try:
        yield
    except MemoryProtocolError as error:
        _log.warning("sleep failed: %s", error)
    except Exception as error:
        internal_error("sleep", error)
