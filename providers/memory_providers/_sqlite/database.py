"""Connections and transactions."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from threading import Lock
from typing import TypeVar
from weakref import WeakSet

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_providers._sqlite import files
from memory_providers._sqlite.cache import Cache
from memory_providers._sqlite.failures import FAILURES, code_of, explained, read_only
from memory_providers._sqlite.migrate import format_of, migrate
from memory_providers._sqlite.schema import FORMAT

_T = TypeVar("_T")
_BUSY_SECONDS = 30
_UNLOCKED_ATTEMPTS = 10

_databases: "WeakSet[Database]" = WeakSet()
_databases_lock = Lock()
_held_for_fork = ExitStack()


class Database:
    """One connection reads and one writes, so a reader never waits behind a blocked writer."""

    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self.cache = Cache()
        """For use inside `read` alone."""
        self._durable = durable
        self._read_lock, self._write_lock = Lock(), Lock()
        self._reader: Connection | None = None
        self._writer: Connection | None = None
        # A reader that SQLite does not keep up to date is good while the files stay as they were.
        self._good_while: files.Signature | None = None
        self._is_unlocked = self._closed = False
        files.prepare(path)
        with _databases_lock:
            _databases.add(self)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def read(self, question: Callable[[Connection], _T]) -> _T:
        """Ask `question` of a consistent snapshot. It may be asked more than once."""
        return self.look_up(partial(_in_one_snapshot, question))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on the disk when the block ends."""
        with self.writer() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            migrate(connection, self.path)
            yield connection

    @contextmanager
    def writer(self) -> Iterator[Connection]:
        """The writing connection, outside any transaction."""
        with self._write_lock:
            self._require_open()
            try:
                self._writer = self._writer or self._open_writer()
                yield self._writer
            except FAILURES as error:
                raise explained(error, self.path) from error

    def close(self) -> None:
        with self.disconnected():
            self._closed = True

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        """No connection is open inside the block. The next transaction makes its own."""
        with self._write_lock, self._read_lock:
            self._drop_reader()
            if self._writer:
                self._writer.close()
            self._writer = None
            yield

    def _bring_up_to_date(self) -> None:
        stored_format = partial(_in_one_snapshot, partial(format_of, path=self.path))
        version = self.look_up(stored_format, may_be_old=True)
        if version < FORMAT:
            self._drop_reader()
            # A store that cannot be migrated now is read through a copy, until a write succeeds.
            tolerated = (FailedPrecondition, SourceUnavailable) if version else ()
            with suppress(*tolerated), self.writing():
                pass

    def look_up(self, question: Callable[[Connection], _T], *, may_be_old: bool = False) -> _T:
        """As `read`, for a question of one statement, which needs no transaction."""
        with self._read_lock:
            self._require_open()
            for attempts_left in reversed(range(_UNLOCKED_ATTEMPTS)):
                try:
                    answer = question(self._current_reader(may_be_old))
                    if not (self._is_unlocked and self._is_outdated()):
                        return answer
                except FAILURES as error:
                    # The owner may have come or gone in the middle of this read.
                    is_busy = code_of(error) == sqlite3.SQLITE_BUSY
                    if is_busy or not attempts_left or files.is_writable(self.path):
                        raise explained(error, self.path) from error
                    time.sleep(0.02)
                self._drop_reader()
        raise SourceUnavailable(f"{self.path} keeps changing while it is read; try again")

    def _is_outdated(self) -> bool:
        return self._good_while is not None and self._good_while != files.signature(self.path)

    def _current_reader(self, may_be_old: bool) -> Connection:
        if self._reader and not self._is_outdated():
            return self._reader
        self._drop_reader()
        # To take a lock, SQLite makes files beside the database. Where none is there, nobody is
        # writing just now, and one who may not write reads with no lock.
        if not files.is_writable(self.path):
            signature = files.settled_signature(self.path)
            if self.path.exists() and not files.is_in_use(self.path):
                self._is_unlocked, self._good_while = True, signature
        try:
            uri = files.uri_of(self.path)
            self._reader = self._connect(f"{uri}?immutable=1" if self._is_unlocked else uri)
            if not may_be_old and format_of(self._reader, self.path) < FORMAT:
                self._good_while = self._good_while or files.settled_signature(self.path)
                self._reader = self._migrated_copy(self._reader)
        except BaseException:
            self._drop_reader()
            raise
        return self._reader

    def _migrated_copy(self, original: Connection) -> Connection:
        """A private, temporary database, which SQLite deletes when it is closed."""
        with closing(original), ExitStack() as on_failure:
            copy = on_failure.enter_context(closing(self._connect("")))
            original.backup(copy)
            with copy:
                copy.execute("BEGIN")
                migrate(copy, self.path)
            on_failure.pop_all()
        return copy

    def _drop_reader(self) -> None:
        if self._reader:
            self._reader.close()
        if self._good_while:
            self.cache = Cache()
        self._reader, self._good_while, self._is_unlocked = None, None, False

    def _require_open(self) -> None:
        if self._closed:
            raise FailedPrecondition(f"the store {self.path} is closed")

    def _connect(self, uri: str) -> Connection:
        connection = sqlite3.connect(
            uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA cache_size = -32000")
            # A reader needs these too: the last connection to close copies the log into the file.
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA fullfsync = {int(self._durable)}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_writer(self) -> Connection:
        if self.path.exists() and not files.is_writable(self.path):
            raise read_only(self.path)  # Trying could leave files that lock the owner out.
        connection = self._connect(files.uri_of(self.path))
        try:
            connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")
            connection.execute("PRAGMA secure_delete = ON")  # Many builds keep erased text.
            _turn_on_wal(connection)
        except BaseException:
            connection.close()
            raise
        return connection


def _in_one_snapshot(question: Callable[[Connection], _T], connection: Connection) -> _T:
    with connection:
        connection.execute("BEGIN")
        return question(connection)


def _turn_on_wal(connection: Connection) -> None:
    """SQLite does not wait for this one lock, so two first openers must retry."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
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
