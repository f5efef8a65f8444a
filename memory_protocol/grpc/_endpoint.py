"""Where a server is, and how a client connects to it."""

import math
import os
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import grpc

from memory_protocol._support.address import is_loopback, join_address, split_address
from memory_protocol._support.log import warn
from memory_protocol._support.text_files import decode_text
from memory_protocol.errors import InvalidArgument
from memory_protocol.grpc._metadata import AUTHORIZATION, Metadata

DEFAULT_PORT = 50051
DEFAULT_TIMEOUT = 30.0
RECONNECT_SECONDS = 0.25
KEEPALIVE_MS = 10_000


class Endpoint:
    """The checked arguments of a channel."""

    def __init__(
        self, address: str, token: str | None, tls: bool, ca: str | os.PathLike[str] | None
    ) -> None:
        local = address.startswith("unix:")
        if not local:
            host, port = split_address(address, DEFAULT_PORT)
            local = is_loopback(host)
            # A certificate names `localhost`, and not the address that it stands for.
            address = (
                f"localhost:{port}"
                if "localhost" in address and local
                else join_address(host, port)
            )
        self.address = address
        self.credentials = _credentials(ca) if tls or ca else None
        self.authorization = _authorization(token)
        if self.authorization and not local and not self.credentials:
            warn(f"the token travels to {address} unencrypted; use grpcs://")
        self.options = [
            ("grpc.max_receive_message_length", 64 << 20),
            # gRPC would back off for up to two minutes, and share that wait between channels.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", int(RECONNECT_SECONDS * 1000)),
            # Unless it pings, a call on a dead connection waits out its deadline.
            ("grpc.keepalive_time_ms", KEEPALIVE_MS),
            ("grpc.keepalive_timeout_ms", KEEPALIVE_MS),
            ("grpc.http2.ping_timeout_ms", KEEPALIVE_MS),
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_http_proxy", int(not local)),
        ]


def url_arguments(url: str) -> dict[str, Any]:
    """A client's arguments from a URL. Errors never quote it, since it may hold a token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InvalidArgument("the URL's host is malformed") from None
    user, _, host = parts.netloc.rpartition("@")
    path = parts.path.rstrip("/")
    if parts.scheme not in ("grpc", "grpcs") or bool(host) == bool(path):
        raise InvalidArgument(
            "the URL must be grpc://HOST:PORT, grpcs://HOST:PORT or grpc:///SOCKET"
        )
    arguments: dict[str, Any] = dict(parse_qsl(parts.query.replace("+", "%2B"), True))
    if not arguments.keys() <= {"token", "ca", "timeout"}:
        raise InvalidArgument("the URL may set only token, ca and timeout")
    if user:
        arguments["token"] = unquote(user.rpartition(":")[2])
    return arguments | {"address": host or f"unix:{unquote(path)}", "tls": parts.scheme == "grpcs"}


def checked_timeout(timeout: float | str) -> float:
    try:
        if 0 < (seconds := float(timeout)) < math.inf:
            return min(seconds, 365 * 86400)  # gRPC's clock overflows on a far deadline.
    except ValueError:
        pass
    raise InvalidArgument("timeout must be a number of seconds above 0")


def read_pem(path: str | os.PathLike[str]) -> bytes:
    """A PEM file in the one form that gRPC reads, however an editor saved it."""
    lines = decode_text(Path(path).expanduser().read_bytes()).splitlines()
    return "".join(f"{line.strip()}\n" for line in lines if line.strip()).encode()


def _authorization(token: str | None) -> Metadata:
    token = (os.environ.get("MEMP_TOKEN", "") if token is None else token).strip()
    token = token.removeprefix("Bearer ")  # Copied from a header.
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgument("the token holds a character that no token has; copy it again")
    return ((AUTHORIZATION, f"Bearer {token}"),) if token else ()


def _credentials(ca: str | os.PathLike[str] | None) -> grpc.ChannelCredentials:
    if not ca:
        return grpc.ssl_channel_credentials()
    try:
        roots = read_pem(ca)
    except OSError as error:
        raise InvalidArgument(f"cannot read the CA file {ca}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in roots:
        raise InvalidArgument(f"the CA file {ca} holds no PEM certificate")
    return grpc.ssl_channel_credentials(roots)
