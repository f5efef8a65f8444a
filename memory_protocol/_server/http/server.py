"""uvicorn on a thread of its own."""

import socket
import threading
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any, Self

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from memory_protocol._server.access import Gate
from memory_protocol._server.access._idle import MAX_IDLE, Idlers
from memory_protocol._server.access._listening import PathLike, check_certificate, listen
from memory_protocol._server.access._turns import MAX_QUEUED
from memory_protocol._server.http.app import build_app
from memory_protocol._support.address import join_address


class HttpServer:
    """Serves a gate's provider as JSON over HTTP.

    Args:
        port: 0 picks a free one.
        project: The project of requests that name none.
        routes: Served after the API's, on the same origin. They are asked for no token.
        behind_proxy: A proxy checks who calls, so answer it even without tokens.
        wrap: Middleware around everything.
    """

    def __init__(
        self,
        gate: Gate,
        host: str,
        port: int,
        *,
        project: str,
        tls_cert: PathLike | None = None,
        tls_key: PathLike | None = None,
        routes: Sequence[BaseRoute] = (),
        behind_proxy: bool = False,
        wrap: Callable[[ASGIApp], ASGIApp] = lambda app: app,
    ) -> None:
        check_certificate(tls_cert, tls_key)
        self._gate = gate
        self._host, self._port = host, port
        self._config = uvicorn.Config(
            wrap(build_app(gate, project, routes, behind_proxy=behind_proxy)),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            access_log=False,  # A path may hold an id. The gate logs each call without one.
        )
        self._config.load()
        self._server = _Uvicorn(self._config, threads=gate.turns.total + MAX_QUEUED + MAX_IDLE)
        self._thread: threading.Thread | None = None
        self.address = join_address(host, port)
        """Where it listens. Once started, this has the real port."""

    @property
    def url(self) -> str:
        return f"{'https' if self._config.is_ssl else 'http'}://{self.address}"

    def start(self) -> Self:
        """Listen, and return at once. An address that is taken is an error."""
        if not self._thread:
            self._gate.check_exposure(self._host)
            listener = listen(self._host, self._port)
            # Connections inherit this. Without it each body waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.address = join_address(self._host, listener.getsockname()[1])
            self._thread = threading.Thread(
                target=self._server.run, args=([listener],), name="memory-http", daemon=True
            )
            self._thread.start()
            while self._thread.is_alive() and not self._server.started:
                self._thread.join(0.005)
        return self

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new requests, and give those in progress `grace` seconds to finish."""
        if self._thread:
            self._config.timeout_graceful_shutdown = ceil(grace)
            self._server.should_exit = True
            self._thread.join(grace + 1)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()


class _Uvicorn(uvicorn.Server):
    """uvicorn itself would wait for ever for a request that never comes, or never ends."""

    def __init__(self, config: uvicorn.Config, threads: int) -> None:
        super().__init__(config)
        self._threads = threads
        self._idlers = Idlers()
        self._idle: dict[tuple[Any, Any], Any] = {}

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # A thread is only a call's place to wait. The gate decides how many of them work.
        current_default_thread_limiter().total_tokens = self._threads
        await super().startup(sockets)

    async def on_tick(self, counter: int) -> bool:
        connections: set[Any] = self.server_state.connections
        idle = {
            (connection, exchange): connection.transport
            for connection in connections
            if not (exchange := connection.cycle)
            or exchange.more_body
            or exchange.response_complete
        }
        for key in self._idle.keys() - idle.keys():
            self._idlers.discard(key)
        for key, transport in idle.items():
            self._idlers.add(key, transport.abort)
        self._idle = idle
        self._idlers.drop_overdue()
        return await super().on_tick(counter)
