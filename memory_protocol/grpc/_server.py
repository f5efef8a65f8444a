"""A gRPC server for any provider."""

import os
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.access import Gate, stop_signal, tokens_of
from memory_protocol._server.access._listening import check_certificate, listen
from memory_protocol._support.address import join_address, split_address
from memory_protocol.errors import FailedPrecondition
from memory_protocol.grpc._endpoint import DEFAULT_PORT, read_pem
from memory_protocol.grpc._metadata import MAX_METADATA_BYTES
from memory_protocol.grpc._methods import CORE_SERVICE, EXTENDED_SERVICE
from memory_protocol.grpc._service import MemoryServices
from memory_protocol.store import Store

DEFAULT_ADDRESS = f"127.0.0.1:{DEFAULT_PORT}"
_MAX_CALLS_IN_PROGRESS = 1024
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
        workers: int = 32,
        add_services: Callable[[grpc.Server], object] | None = None,
    ) -> None:
        if not isinstance(provider, Gate):
            provider = Gate(provider, tokens=tokens_of(provider, tokens), configurable=configurable)
        self._gate = provider
        self._credentials = _credentials(tls_cert, tls_key)
        self._workers = workers
        self._add_services = add_services
        self._server: grpc.Server | None = None
        self._health = health.HealthServicer()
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
        server = grpc.server(
            ThreadPoolExecutor(self._workers, thread_name_prefix="memory-grpc"),
            handlers=[MemoryServices(self._gate)],
            maximum_concurrent_rpcs=_MAX_CALLS_IN_PROGRESS,
            options=[
                ("grpc.so_reuseport", 0),
                # Let a request that is somewhat too large through, to be refused in our words.
                (
                    "grpc.max_receive_message_length",
                    min(4 * self._gate.max_request_bytes, 2**31 - 1),
                ),
                ("grpc.max_metadata_size", MAX_METADATA_BYTES),
            ],
        )
        self._add_standard_services(server)
        if self._add_services:
            self._add_services(server)
        port = self._bind(server, address)
        unix = address.startswith("unix:")
        self.address = address if unix else f"{address.rpartition(':')[0]}:{port}"
        server.start()
        self._server = server
        return self

    def mark_serving(self, service: str) -> None:
        """Have health checks answer SERVING for one more service name, until the server stops."""
        self._health.set(service, health_pb2.HealthCheckResponse.SERVING)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those in progress `grace` seconds to finish."""
        if self._server:
            self._health.enter_graceful_shutdown()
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

    def _add_standard_services(self, server: grpc.Server) -> None:
        names = [CORE_SERVICE.full_name, EXTENDED_SERVICE.full_name]
        for name in names:
            self.mark_serving(name)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )


def serve(provider: MemoryProvider, address: str = DEFAULT_ADDRESS, **options: Any) -> None:
    """Serve `provider` until SIGINT or SIGTERM, then stop gracefully. `Server` has the options."""
    with stop_signal() as stopping, Server(provider, address, **options):
        stopping.wait()


def _credentials(cert: _PathLike | None, key: _PathLike | None) -> grpc.ServerCredentials | None:
    check_certificate(cert, key)  # gRPC would report a bad pair only as a failure to bind.
    return grpc.ssl_server_credentials([(read_pem(key), read_pem(cert))]) if cert and key else None


def _check_socket_is_free(path: str) -> None:
    """gRPC would take the path over from a live server."""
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
