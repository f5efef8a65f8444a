"""SQLite's errors in the protocol's words."""

import json
import sqlite3
from pathlib import Path

from memory_protocol.errors import (
    FailedPrecondition,
    MemoryProtocolError,
    SourceUnavailable,
    StoreDamaged,
)

FAILURES = (sqlite3.Error, json.JSONDecodeError)
"""What SQLite raises, and what reading a garbled card does."""


def code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def read_only(path: Path) -> FailedPrecondition:
    return FailedPrecondition(f"{path} is read-only; nothing was stored")


def explained(error: Exception, path: Path) -> MemoryProtocolError:
    match code_of(error):
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return SourceUnavailable(f"another process is keeping {path} locked; try again")
        case sqlite3.SQLITE_FULL:
            return SourceUnavailable(f"the disk that holds {path} is full; free some space")
        case sqlite3.SQLITE_IOERR:
            return SourceUnavailable(f"disk I/O on {path} failed; is the disk full or failing?")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return read_only(path)
        case sqlite3.SQLITE_CANTOPEN:
            return FailedPrecondition(
                f"cannot open {path}: it or its folder is read-only or not permitted"
            )
        case sqlite3.SQLITE_NOTADB:
            return StoreDamaged(
                f"{path} is not a SQLite database, or is damaged; it was left as it is"
            )
        case sqlite3.SQLITE_ERROR if "json_each" in str(error):
            return FailedPrecondition(
                f"this Python's SQLite ({sqlite3.sqlite_version}) was built without JSON; "
                "use a Python with SQLite 3.38 or later"
            )
    return StoreDamaged(
        f"{path} is damaged ({str(error)[:40]}); it was left as it is: restore a backup, or "
        "try sqlite3's .recover on a copy"
    )
