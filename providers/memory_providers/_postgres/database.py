"""A pool of connections that runs one statement at a time, and outlives a server's restart."""

import os
import socket
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Lock, Thread
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_providers._postgres.address import parameters_in, place_of
from memory_providers._postgres.failures import failure, refusal
from memory_providers._postgres.migrate import migrate, pgvector_schema

Connection = psycopg.Connection[tuple[Any, ...]]

_WAIT_SECONDS = 4
_STATEMENT_SECONDS = 30
# The server ends a slow statement itself. Past this, it is the server that has stopped.
_SILENCE_SECONDS = _STATEMENT_SECONDS + 5
_DEADLOCK_ATTEMPTS = 3

# Statistics over all tenants say little about any one, and nothing about a new one. So each
# query is written for its index and has a single plan, whoever asks.
_SETTINGS = f"""
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off;
    SET max_parallel_workers_per_gather = 0;
    SET default_transaction_isolation = 'read committed';
    SET statement_timeout = '{_STATEMENT_SECONDS}s';
    SET lock_timeout = '10s';
    SET idle_in_transaction_session_timeout = '10s';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
"""


class Database:
    def __init__(self, url: str, connections: int) -> None:
        parameters: dict[str, Any] = parameters_in(url) | {"autocommit": True}
        self.place = place_of(parameters)
        try:
            first = psycopg.connect(**parameters)
        except psycopg.Error as error:
            raise refusal(error, self.place) from None
        try:
            with first:
                _configure(first)
                migrate(first, self.place)
                self.pgvector_schema = pgvector_schema(first)
        except psycopg.Error as error:
            raise failure(error, self.place) from None
        self._new_pool = partial(_Pool, parameters, connections)
        self._pools = {os.getpid(): self._new_pool()}
        self._pools_lock = Lock()
        self.close = weakref.finalize(self, _close, self._pools)

    def run(self, sql: str, values: Mapping[str, object]) -> list[tuple[Any, ...]]:
        """Run a statement as a transaction of its own.

        Only a deadlock is tried again, because it is known to have rolled back. When a
        connection breaks the write may have committed, and a second try would report it as lost.
        """
        try:
            with self._own_pool().connection() as connection:
                for _ in range(_DEADLOCK_ATTEMPTS - 1):
                    with suppress(psycopg.errors.DeadlockDetected):
                        return connection.execute(sql, values, binary=True).fetchall()
                return connection.execute(sql, values, binary=True).fetchall()
        except PoolClosed:
            raise FailedPrecondition("the store is closed") from None
        except PoolTimeout:
            raise SourceUnavailable(
                f"{self.place} is unreachable or busy: no connection in {_WAIT_SECONDS} seconds"
            ) from None
        except psycopg.Error as error:
            raise failure(error, self.place) from None

    def _own_pool(self) -> "_Pool":
        """A forked child needs its own: on shared sockets, each would read the other's rows."""
        if (process := os.getpid()) not in self._pools:
            with self._pools_lock:
                if not self.close.alive:
                    raise PoolClosed
                if process not in self._pools:
                    self._pools[process] = self._new_pool()
        return self._pools[process]


class _Pool:
    """One process's connections."""

    def __init__(self, parameters: dict[str, Any], connections: int) -> None:
        # The pool's pauses between attempts double. It gives up early so that they stay short,
        # and the next caller starts it again.
        self._pool = ConnectionPool(
            kwargs=parameters,
            min_size=1,
            max_size=connections,
            reconnect_timeout=2,
            configure=_configure,
            open=True,
        )
        self._watchdog = _Watchdog()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        deadline = time.monotonic() + _WAIT_SECONDS
        while _has_hung_up(connection := self._pool.getconn(deadline - time.monotonic())):
            self._pool.putconn(connection)
        try:
            with self._watchdog.over(connection):
                yield connection
        finally:
            self._pool.putconn(connection)

    def close(self) -> None:
        self._watchdog.stopped.set()
        self._pool.close()


class _Watchdog:
    """Cuts off a connection whose host still answers TCP while its server answers nothing."""

    def __init__(self) -> None:
        self._deadlines: dict[Connection, float] = {}
        self.stopped = Event()
        Thread(target=self._watch, name="memp-postgres-watchdog", daemon=True).start()

    @contextmanager
    def over(self, connection: Connection) -> Iterator[None]:
        self._deadlines[connection] = time.monotonic() + _SILENCE_SECONDS
        try:
            yield
        finally:
            del self._deadlines[connection]

    def _watch(self) -> None:
        while not self.stopped.wait(1):
            for connection, deadline in self._deadlines.copy().items():
                if deadline < time.monotonic():
                    with (
                        suppress(OSError, psycopg.Error),
                        socket.socket(fileno=socket.dup(connection.fileno())) as wire,
                    ):
                        wire.shutdown(socket.SHUT_RDWR)


def _configure(connection: Connection) -> None:
    connection.execute(_SETTINGS)


def _has_hung_up(connection: Connection) -> bool:
    """Whether the server closed an idle connection. Finding out takes no round trip."""
    try:
        connection.pgconn.consume_input()  # Its parting words, if any.
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        connection.close()
    return connection.closed


def _close(pools: dict[int, _Pool]) -> None:
    """A child that closed its parent's connections would end them for the parent too."""
    if pool := pools.get(os.getpid()):
        pool.close()
