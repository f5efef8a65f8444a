"""One process's connections, which outlive a server's restart or a switchover."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from memory_providers._postgres.session import Connection


class Pool:
    def __init__(self, parameters: dict[str, Any], connections: int) -> None:
        # The pool's pauses between attempts double. It gives up early so that they stay short,
        # and the next caller starts it again.
        self._pool = ConnectionPool(
            connection_class=Connection,
            kwargs=parameters,
            min_size=1,
            max_size=connections,
            reconnect_timeout=2,
            configure=Connection.configure,
            open=True,
        )
        self._watchdog = _Watchdog()
        self._retired_at = 0.0

    @contextmanager
    def connection(self, wait: float, silence: float) -> Iterator[Connection]:
        """Waits `wait` seconds for a connection, and cuts it off after `silence` more."""
        deadline = time.monotonic() + wait
        while self._is_spent(connection := self._pool.getconn(deadline - time.monotonic())):
            self._pool.putconn(connection)
        try:
            with self._watchdog.over(connection, silence):
                yield connection
        finally:
            self._pool.putconn(connection)

    def retire(self) -> None:
        """Use no connection that was made before now."""
        self._retired_at = time.monotonic()

    def close(self) -> None:
        self._watchdog.stopped.set()
        self._pool.close()

    def _is_spent(self, connection: Connection) -> bool:
        if connection.made_at < self._retired_at:
            connection.close()
        return connection.closed or _has_hung_up(connection)


class _Watchdog:
    """Cuts off a connection whose host still answers TCP while its server answers nothing."""

    def __init__(self) -> None:
        self._deadlines: dict[Connection, float] = {}
        self.stopped = Event()
        Thread(target=self._watch, name="memp-postgres-watchdog", daemon=True).start()

    @contextmanager
    def over(self, connection: Connection, seconds: float) -> Iterator[None]:
        self._deadlines[connection] = time.monotonic() + seconds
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


def _has_hung_up(connection: Connection) -> bool:
    """Whether the server closed an idle connection. Finding out takes no round trip."""
    try:
        connection.pgconn.consume_input()  # Its parting words, if any.
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        connection.close()
    return connection.closed
