"""Connections, transactions, and SQLite's errors in the protocol's words."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from threading import Lock
from weakref import WeakSet

from memory_protocol.errors import (
    FailedPrecondition,
    MemoryProtocolError,
    SourceUnavailable,
    StoreDamaged,
)
from memory_providers._sqlite.schema import APPLICATION_ID, MIGRATIONS

_BUSY_SECONDS = 30
# What reading a garbled card or block raises.
_GARBLED = (sqlite3.Error, json.JSONDecodeError)

_databases: "WeakSet[Database]" = WeakSet()
_databases_lock = Lock()
_held_for_fork = ExitStack()


class Database:
    """One connection reads and one writes, so a reader never waits behind a blocked writer."""

    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self._durable = durable
        self._read_lock, self._write_lock = Lock(), Lock()
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._closed = False
        if path.is_dir():
            raise FailedPrecondition(f"{path} is a folder; sqlite: needs the path of a file")
        if os.path.isfile(path) and path.stat().st_size == 1:  # SQLite would take it for empty.
            raise StoreDamaged(f"{path} is not a SQLite database; it was left as it is")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FailedPrecondition(f"cannot create {path.parent}: {error.strerror}") from error
        with _databases_lock:
            _databases.add(self)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """A consistent snapshot."""
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """A transaction that is on the disk when the block ends."""
        return self._transaction(writes=True)

    def close(self) -> None:
        with self.disconnected():
            self._closed = True

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        """No connection is open inside the block. The next transaction makes its own."""
        with self._write_lock, self._read_lock:
            for connection in filter(None, (self._reader, self._writer)):
                connection.close()
            self._reader = self._writer = None
            yield

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        with self._write_lock if writes else self._read_lock:
            if self._closed:
                raise FailedPrecondition(f"the store {self.path} is closed")
            try:
                if writes:
                    connection = self._writer = self._writer or self._open_writer()
                else:
                    connection = self._reader = self._reader or self._connect()
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                    yield connection
            except _GARBLED as error:
                raise self._explained(error) from error

    def _connect(self) -> sqlite3.Connection:
        uri = self.path.as_uri()
        # WAL needs to make files beside the database, even to read. Where none can be made and
        # none is there, nobody is writing.
        sealed = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        connection = sqlite3.connect(
            f"{uri}?immutable=1" if sealed and self.path.exists() else uri,
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA cache_size = -32000")
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_writer(self) -> sqlite3.Connection:
        connection = self._connect()
        try:
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA fullfsync = {int(self._durable)}")
            connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")
            connection.execute("PRAGMA secure_delete = ON")  # Many builds keep erased text.
            _turn_on_wal(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self) -> None:
        with self.reading() as connection:
            if self._format(connection) == len(MIGRATIONS):
                return
        with self.writing() as connection:
            for migration in MIGRATIONS[self._format(connection) :]:
                for statement in migration.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _format(self, connection: sqlite3.Connection) -> int:
        """How many migrations were applied. Anyone else's database is refused untouched."""
        [(application,)] = connection.execute("PRAGMA application_id")
        [(version,)] = connection.execute("PRAGMA user_version")
        if application != APPLICATION_ID:
            if (
                application
                or version
                or connection.execute("SELECT 1 FROM sqlite_master").fetchone()
            ):
                raise FailedPrecondition(
                    f"{self.path} is another program's SQLite database; choose another path"
                )
            return 0
        if version > len(MIGRATIONS):
            raise FailedPrecondition(
                f"{self.path} is in format {version}, newer than the {len(MIGRATIONS)} that this "
                "release reads; upgrade memory-protocol"
            )
        return int(version)

    def _explained(self, error: Exception) -> MemoryProtocolError:
        path = self.path
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
                return SourceUnavailable(f"another process is keeping {path} locked; try again")
            case sqlite3.SQLITE_FULL:
                return SourceUnavailable(f"the disk that holds {path} is full; free some space")
            case sqlite3.SQLITE_IOERR:
                return SourceUnavailable(f"disk I/O on {path} failed; is the disk full or failing?")
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return FailedPrecondition(f"{path} is read-only; nothing was stored")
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


def _turn_on_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this one lock, so two first openers must retry."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _disconnect_all() -> None:
    """A child inherits connections without their file locks, and would lose what it wrote."""
    _databases_lock.acquire()
    _held_for_fork.callback(_databases_lock.release)
    for database in _databases:
        _held_for_fork.enter_context(database.disconnected())


def _resume_all() -> None:
    _held_for_fork.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_disconnect_all, after_in_parent=_resume_all, after_in_child=_resume_all
    )
