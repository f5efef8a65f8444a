"""Settings for a process that does nothing but serve."""

import gc
import logging
import sys
from contextlib import suppress

# A thread that waits for the interpreter gets it after this long, and a call waits many times.
_SWITCH_SECONDS = 0.0002
# More than a call makes, so that the collector seldom looks at what counting is about to free.
_OBJECTS_A_COLLECTION = 20_000


def dedicate(*, log_requests: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Unrepeated())
    handler.setFormatter(_OneLine())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("memory_protocol").handlers.clear()  # A command's own never repeats itself.
    if log_requests:
        logging.getLogger("memory_protocol.access").setLevel(logging.INFO)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    _allow_many_connections()


class _OneLine(logging.Formatter):
    """A message may hold a file's name, which must not act on a terminal or forge a line."""

    def format(self, record: logging.LogRecord) -> str:
        label = f"memp: {record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in super().format(record))
        return f"{self.formatTime(record)} {label}{text}"


class _Unrepeated(logging.Filter):
    """Lets each warning through once a minute, so that an outage shows and does not flood."""

    def __init__(self) -> None:
        self._minute, self._said = 0.0, set[str]()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        if (minute := record.created // 60) != self._minute:
            self._minute, self._said = minute, set()
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new


def _allow_many_connections() -> None:
    """Each is an open file, and one client could use up the usual allowance of 1,024."""
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = 10_240 if most == resource.RLIM_INFINITY else most  # macOS's own ceiling.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
