"""uvicorn on a thread of its own."""

import os
import socket
import threading
from collections.abc import Sequence
from math import ceil
from typing import Self

import uvicorn
from starlette.routing import BaseRoute

from memory_protocol._access import Gate, join_address
from memory_protocol._http.app import build_app
from memory_protocol.errors import FailedPrecondition, InvalidArgument

_PathLike = str | os.PathLike[str]


class HttpServer:
    """Serves a gate's provider as JSON over HTTP.

    Args:
        port: 0 picks a free one.
        project: The project of requests that name none.
        routes: Served after the API's, on the same origin. They are asked for no token.
    """

    def __init__(
        self,
        gate: Gate,
        host: str,
        port: int,
        *,
        project: str,
        tls_cert: _PathLike | None = None,
        tls_key: _PathLike | None = None,
        routes: Sequence[BaseRoute] = (),
    ) -> None:
        if bool(tls_cert) != bool(tls_key):
            raise InvalidArgument("TLS needs both a certificate and its key")
        self._gate = gate
        self._host, self._port = host, port
        self._config = uvicorn.Config(
            build_app(gate, project, routes),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            ssl_keyfile_password="-",  # With none, an encrypted key would prompt for one.
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            access_log=False,  # A path may hold an id. The gate logs each call without one.
        )
        try:
            self._config.load()
        except OSError as error:
            raise InvalidArgument(
                f"{tls_cert} and {tls_key} must be a PEM certificate and its unencrypted key "
                f"({error.strerror})"
            ) from None
        self._server = uvicorn.Server(self._config)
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
            listener = _listen(self._host, self._port)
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


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise FailedPrecondition(
            f"cannot listen on {join_address(host, port)}: {cause}; choose another address"
        ) from None
    # Connections inherit this. Without it each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
