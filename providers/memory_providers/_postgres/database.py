"""Runs statements on one database, and says what its failures mean."""

import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Any

import psycopg
from psycopg.conninfo import timeout_from_conninfo
from psycopg_pool import PoolClosed, PoolTimeout

from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_providers._postgres import migrate
from memory_providers._postgres.address import count_hosts, parameters_in, place_of
from memory_providers._postgres.failures import failure, refusal
from memory_providers._postgres.pool import Pool
from memory_providers._postgres.session import STATEMENT_SECONDS, Connection

# The server ends a slow statement itself. Past this, it is the server that has stopped.
_SILENCE_SECONDS = STATEMENT_SECONDS + 5
_DEADLOCK_ATTEMPTS = 3
_FOR_MAINTENANCE = "SET statement_timeout = 0; SET maintenance_work_mem = '1GB'"


class Database:
    def __init__(self, url: str, connections: int) -> None:
        self._parameters = parameters = parameters_in(url)
        self.place = place_of(parameters)
        self.indexing, self.indexing_problem = Lock(), ""
        with self.maintenance() as first:
            self.is_pooled = first.is_pooled
            # A database that is up to date is only read, so a standby or a reader can open it.
            version = migrate.format_of(first, self.place)
            self.is_current = version == migrate.current_format()
            """If not, it is in format 1 and could not be migrated, and is read as it is."""
            barred = (psycopg.errors.ReadOnlySqlTransaction, psycopg.errors.InsufficientPrivilege)
            if not self.is_current:
                with suppress(*barred if version else ()):
                    migrate.migrate(first, self.place)
                    self.is_current = True
            self.pgvector_schema = migrate.pgvector_schema(first)
        self._wait_seconds = timeout_from_conninfo(parameters) * count_hosts(parameters) + 1
        self._new_pool = partial(Pool, parameters, connections)
        self._pools = {os.getpid(): self._new_pool()}
        self._pools_lock = Lock()
        self.close = weakref.finalize(self, _close, self._pools)

    def run(
        self, sql: str, values: Sequence[object], settings: Mapping[str, str] | None = None
    ) -> list[tuple[Any, ...]]:
        """Run a statement as a transaction of its own.

        It is tried again only when it is known to have rolled back: after a deadlock, or on a
        server that has become a standby. When a connection breaks the write may have committed,
        and a second try would report it as lost.
        """
        try:
            pool = self._own_pool()
            with suppress(psycopg.errors.ReadOnlySqlTransaction):
                return self._run_on(pool, sql, values, settings or {})
            pool.retire()
            return self._run_on(pool, sql, values, settings or {})
        except PoolClosed:
            raise FailedPrecondition("the store is closed") from None
        except PoolTimeout:
            raise SourceUnavailable(
                f"{self.place} is unreachable or busy: no connection in {self._wait_seconds} s"
            ) from None
        except psycopg.Error as error:
            raise failure(error, self.place) from None

    def write(self, sql: str, values: Sequence[object]) -> list[tuple[Any, ...]]:
        """`run`, in the current format."""
        if not self.is_current:
            with self.maintenance() as connection:
                migrate.migrate(connection, self.place)
            self.is_current = True
        return self.run(sql, values)

    @contextmanager
    def maintenance(self) -> Iterator[Connection]:
        """A connection outside the pool, for work that may take long."""
        try:
            connection = Connection.connect(**self._parameters)
        except psycopg.Error as error:
            raise refusal(error, self.place) from None
        try:
            with connection:
                if not connection.is_pooled:
                    connection.execute(_FOR_MAINTENANCE)
                yield connection
        except psycopg.Error as error:
            raise failure(error, self.place) from None

    def _run_on(
        self, pool: Pool, sql: str, values: Sequence[object], settings: Mapping[str, str]
    ) -> list[tuple[Any, ...]]:
        with pool.connection(self._wait_seconds, _SILENCE_SECONDS) as connection:
            for _ in range(_DEADLOCK_ATTEMPTS - 1):
                with suppress(psycopg.errors.DeadlockDetected):
                    return connection.run(sql, values, settings)
            return connection.run(sql, values, settings)

    def _own_pool(self) -> Pool:
        """A forked child needs its own: on shared sockets, each would read the other's rows."""
        if (process := os.getpid()) not in self._pools:
            with self._pools_lock:
                if not self.close.alive:
                    raise PoolClosed
                if process not in self._pools:
                    self._pools[process] = self._new_pool()
        return self._pools[process]


def _close(pools: dict[int, Pool]) -> None:
    """A child that closed its parent's connections would end them for the parent too."""
    if pool := pools.get(os.getpid()):
        pool.close()
