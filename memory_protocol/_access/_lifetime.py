"""What a server does besides answering: sleeping on a timer, and stopping when told."""

import logging
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memory_protocol._access._gate import internal_error
from memory_protocol._provider import MemoryProvider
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


def sleep_namespaces(
    provider: MemoryProvider, namespaces: Iterable[str], stopping: threading.Event
) -> None:
    """Sleep each namespace to its end. One that fails is logged, and the rest go on."""
    for namespace in namespaces:
        page_token = ""
        try:
            while not stopping.is_set():
                report = provider.sleep(SleepRequest(namespace=namespace, page_token=page_token))
                if not (page_token := report.next_page_token):
                    break
        except MemoryProtocolError as error:
            _log.warning("sleep failed in the namespace %r: %s", namespace, error)
        except Exception as error:
            internal_error("sleep", error)
