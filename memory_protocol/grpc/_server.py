"""A gRPC server for any provider."""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import grpc

from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.access import Gate, stop_signal, tokens_of
from memory_protocol._server.access._gate import DEFAULT_WORKERS
from memory_protocol._server.access._idle import IDLE_SECONDS, MAX_IDLE, Idlers
from memory_protocol._server.access._listening import check_certificate, listen
from memory_protocol._server.access._turns import MAX_QUEUED, Turns
from memory_protocol._support.address import join_address, split_address
from memory_protocol.errors import FailedPrecondition
from memory_protocol.grpc._endpoint import DEFAULT_PORT, KEEPALIVE_MS, read_pem
from memory_protocol.grpc._metadata import MAX_METADATA_BYTES
from memory_protocol.grpc._service import MemoryServices
from memory_protocol.grpc._standard import StandardServices
from memory_protocol.store import Store

DEFAULT_ADDRESS = f"127.0.0.1:{DEFAULT_PORT}"
# Those that wait for a turn, for their message or for news of health, and room for arrivals.
_MAX_WAITING_CALLS = MAX_QUEUED + 3 * MAX_IDLE
_CONNECTION_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_metadata_size", MAX_METADATA_BYTES),
    ("grpc.server_handshake_timeout_ms", int(IDLE_SECONDS * 1000)),
    ("grpc.max_connection_idle_ms", 30 * 60_000),
    # By default a client that pings more than once in five minutes is cut off.
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
]
_PathLike = str | os.PathLike[str]


class Server:
    """Serves a provider from background threads, with health checks and reflection.

    Use it as a context manager, or call `start` and `stop`. It never closes the provider.

    Args:
        provider: What to serve.
        address: `HOST:PORT` or `unix:PATH`. Port 0 picks a free one.
        tokens: Where the bearer tokens are. True is the provider's own store, if a token was ever
            made in it. Without tokens the server admits everyone, and listens on loopback only.
        tls_cert: A PEM file with the certificate chain.
        tls_key: A PEM file with its private key.
        configurable: Pass settings from Configure on to the provider. Allow this only if every
            client may choose where the provider keeps its data.
        workers: How many calls run at once.
        add_services: Is given the `grpc.Server` before it starts.
    """

    def __init__(
        self,
        provider: MemoryProvider | Gate,
        address: str = DEFAULT_ADDRESS,
        *,
        tokens: Store | bool = True,
        tls_cert: _PathLike | None = None,
        tls_key: _PathLike | None = None,
        configurable: bool = False,
        workers: int = DEFAULT_WORKERS,
        add_services: Callable[[grpc.Server], object] | None = None,
    ) -> None:
        if not isinstance(provider, Gate):
            provider = Gate(
                provider,
                tokens=tokens_of(provider, tokens),
                configurable=configurable,
                turns=Turns(workers),
            )
        self._gate = provider
        self._credentials = _credentials(tls_cert, tls_key)
        self._add_services = add_services
        self._server: grpc.Server | None = None
        self._idlers = Idlers()
        self._stopping = threading.Event()
        self._standard = StandardServices(self._gate.is_ready, self._idlers, self._stopping)
        self.address = address
        """Where it listens. Once started, this has the real port."""

    @property
    def url(self) -> str:
        """What a client opens."""
        scheme = "grpcs" if self._credentials else "grpc"
        if self.address.startswith("unix:"):
            return f"{scheme}://{quote(self.address.removeprefix('unix:'))}"
        return f"{scheme}://{self.address}"

    def start(self) -> Self:
        """Listen, and return at once. An address that is taken is an error."""
        if self._server:
            return self
        address = self._checked_address()
        # A thread is only a call's place to wait. The gate decides how many of them work.
        threads = self._gate.turns.total + _MAX_WAITING_CALLS
        # Let a request that is somewhat too large through, to be refused in our words.
        largest = min(4 * self._gate.max_request_bytes, 2**31 - 1)
        server = grpc.server(
            ThreadPoolExecutor(threads, thread_name_prefix="memory-grpc"),
            handlers=[MemoryServices(self._gate, self._idlers), self._standard],
            maximum_concurrent_rpcs=threads,
            options=[*_CONNECTION_OPTIONS, ("grpc.max_receive_message_length", largest)],
        )
        if self._add_services:
            self._add_services(server)
        port = self._bind(server, address)
        unix = address.startswith("unix:")
        self.address = address if unix else f"{address.rpartition(':')[0]}:{port}"
        server.start()
        self._server = server
        threading.Thread(target=self._drop_idlers, name="memory-idle", daemon=True).start()
        return self

    def mark_serving(self, service: str) -> None:
        """Have health checks answer SERVING for one more service name, until the server stops."""
        self._standard.always_serving.add(service)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those in progress `grace` seconds to finish."""
        if self._server:
            self._stopping.set()
            self._server.stop(grace).wait()

    def wait(self) -> None:
        """Block until the server has stopped."""
        if self._server:
            self._server.wait_for_termination()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _checked_address(self) -> str:
        if self.address.startswith("unix:"):
            path = os.path.abspath(self.address.removeprefix("unix:").removeprefix("//"))
            _check_socket_is_free(path)
            return f"unix:{path}"
        host, port = split_address(self.address, DEFAULT_PORT)
        self._gate.check_exposure(host)
        listen(host, port).close()  # gRPC's own failure to bind names no cause.
        return join_address(host, port)

    def _bind(self, server: grpc.Server, address: str) -> int:
        try:
            if self._credentials:
                return server.add_secure_port(address, self._credentials)
            return server.add_insecure_port(address)
        except RuntimeError:
            raise FailedPrecondition(
                f"cannot listen on {address}; choose another address"
            ) from None

    def _drop_idlers(self) -> None:
        while not self._stopping.wait(1):
            self._idlers.drop_overdue()


def serve(provider: MemoryProvider, address: str = DEFAULT_ADDRESS, **options: Any) -> None:
    """Serve `provider` until SIGINT or SIGTERM, then stop gracefully. `Server` has the options."""
    with stop_signal() as stopping, Server(provider, address, **options):
        stopping.wait()


def _credentials(cert: _PathLike | None, key: _PathLike | None) -> grpc.ServerCredentials | None:
    check_certificate(cert, key)  # gRPC would report a bad pair only as a failure to bind.
    return grpc.ssl_server_credentials([(read_pem(key), read_pem(cert))]) if cert and key else None


def _check_socket_is_free(path: str) -> None:
    """gRPC would take the path over from a live server."""
    if not hasattr(socket, "AF_UNIX"):
        raise FailedPrecondition(f"this system has no unix sockets; listen on {DEFAULT_ADDRESS}")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        if Path(path).is_socket():
            if probe.connect_ex(path) == 0:
                raise FailedPrecondition(f"cannot listen on {path}: a server is listening there")
            return
        try:
            probe.bind(path)
        except OSError as error:
            raise FailedPrecondition(
                f"cannot listen on {path}: {error.strerror or error}"
            ) from None
        os.unlink(path)
