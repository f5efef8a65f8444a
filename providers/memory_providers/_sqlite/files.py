"""What the file system says of a database and its log.

Nothing here opens them: closing any descriptor would drop the locks that SQLite holds.
"""

import os
import time
from pathlib import Path, PurePath
from urllib.parse import quote

from memory_protocol.errors import FailedPrecondition, StoreDamaged

Signature = tuple[tuple[int, int, int], ...]
_CLOCK_TICK_SECONDS = 0.02


def prepare(path: Path) -> None:
    if os.path.isdir(path):
        raise FailedPrecondition(f"{path} is a folder; sqlite: needs the path of a file")
    if os.path.isfile(path) and path.stat().st_size == 1:  # SQLite would take it for empty.
        raise StoreDamaged(f"{path} is not a SQLite database; it was left as it is")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FailedPrecondition(f"cannot create {path.parent}: {error.strerror}") from error


def uri_of(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a UNC path stays in the path."""
    text = path.as_posix().replace("//?/UNC/", "//", 1).removeprefix("//?/")
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"


def is_remote(path: PurePath) -> bool:
    """Whether it is a UNC path. A mounted drive cannot be told."""
    return uri_of(path).startswith("file:////")


def is_in_use(path: Path) -> bool:
    """Whether some process has the database open, or was killed while it had."""
    return os.path.exists(_log_of(path))


def is_writable(path: Path) -> bool:
    if os.path.exists(path) and not os.access(path, os.W_OK):
        return False
    return os.access(os.path.dirname(os.path.realpath(path)), os.W_OK) or is_in_use(path)


def signature(path: Path) -> Signature:
    """It changes with every write."""
    return _status(str(path)), _status(_log_of(path))


def settled_signature(path: Path) -> Signature:
    """File times move in ticks, so this waits out the tick of the latest write."""
    found = signature(path)
    if abs(time.time() - max(modified for *_, modified in found) / 1e9) < _CLOCK_TICK_SECONDS:
        time.sleep(_CLOCK_TICK_SECONDS)
    return found


def _log_of(path: Path) -> str:
    return f"{os.path.realpath(path)}-wal"


def _status(path: str) -> tuple[int, int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0, 0
    return status.st_ino, status.st_size, status.st_mtime_ns
