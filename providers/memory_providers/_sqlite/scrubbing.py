"""Clears the file and its log of what was erased.

`secure_delete` zeroes a row where it lies. But the log keeps earlier copies of its page until it
is emptied, and a page that the row once moved out of can keep a copy until the file is rewritten.
"""

import sqlite3
import time
from sqlite3 import Connection

from memory_providers._sqlite.database import Database
from memory_providers._sqlite.failures import code_of

_WAIT_SECONDS = 3
# Rewriting shuts writers out, so a run of erasures may spend only a share of its time on it.
_BURST_SECONDS, _SHARE_OF_TIME = 1.0, 0.05
TINY_BYTES, SMALL_BYTES, LARGE_BYTES = 1 << 20, 32 << 20, 512 << 20


class Scrubber:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rested_at = 0.0
        self._owes_rewrite = self._was_refused = self._is_held = False

    def scrub(self, most_bytes: int) -> bool:
        """Rewrite a file of up to this size, if it is time. Returns whether the log was emptied."""
        with self._database.writer() as connection:
            self._owes_rewrite = True
            # While a reader holds the log, each rewrite would add the whole file to it.
            if self._is_held and not _empty_log(connection, 0):
                return False
            started = time.monotonic()
            if self._rested_at - started < _BURST_SECONDS / _SHARE_OF_TIME:
                self._owes_rewrite = not _rewrite(connection, most_bytes)
                self._was_refused = self._owes_rewrite and most_bytes > TINY_BYTES
                rest = (time.monotonic() - started) / _SHARE_OF_TIME
                self._rested_at = max(self._rested_at, started) + rest
            self._is_held = not _empty_log(connection, _WAIT_SECONDS)
            return not self._is_held

    def settle(self) -> None:
        """Do what was put off."""
        if self._owes_rewrite or self._is_held:
            self._rested_at = 0.0
            self.scrub(LARGE_BYTES)
            self._owes_rewrite = self._is_held = False

    def shortfall(self) -> str:
        path = self._database.path
        if self._is_held:
            return (
                f"a long read of {path} is keeping erased text in its log; "
                "erase again when that read has ended"
            )
        if self._was_refused:
            return f"{path} may hold fragments of erased text until sqlite3's VACUUM rewrites it"
        return ""


def _rewrite(connection: Connection, most_bytes: int) -> bool:
    [(pages,)] = connection.execute("PRAGMA page_count")
    [(page_bytes,)] = connection.execute("PRAGMA page_size")
    if pages * page_bytes > most_bytes:
        return False
    try:
        connection.execute("VACUUM")
    except sqlite3.OperationalError as error:
        if code_of(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return False  # Deleting must still work on a disk that has no room for a copy.
        raise
    return True


def _empty_log(connection: Connection, seconds: float) -> bool:
    """In short tries, because other writers wait while one waits for readers."""
    [(patience,)] = connection.execute("PRAGMA busy_timeout")
    connection.execute("PRAGMA busy_timeout = 200")
    deadline = time.monotonic() + seconds
    try:
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return True
    finally:
        connection.execute(f"PRAGMA busy_timeout = {patience}")
