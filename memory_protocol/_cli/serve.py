"""`serve` and `token`."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any

import click

from memory_protocol._cli.display import Column, table
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, one_of, settings
from memory_protocol._cli.output import local_time, note, print_json, report
from memory_protocol._client.resolver import identity, open_provider
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import (
    Gate,
    Tokens,
    sleep_every,
    stop_signal,
    tokens_of,
)
from memory_protocol._server.access._gate import DEFAULT_MAX_REQUEST_BYTES
from memory_protocol._server.access._listening import allow_many_connections
from memory_protocol._support.address import is_loopback, split_address
from memory_protocol._support.extras import require_extra
from memory_protocol._support.log import warn
from memory_protocol.errors import FailedPrecondition
from memory_protocol.model import Request, to_json

_HTTP_PORT = 7070
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PEM_FILE = click.Path(exists=True, dir_okay=False)


def duration(value: str) -> float:
    found = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?) ?([smhd])", value.strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"{value!r} is not a duration like 30m, 6h or 1d")
    return float(found[1]) * _SECONDS[found[2]]


@click.command()
@click.option("--grpc", metavar="HOST:PORT", help="Or unix:PATH. [default: 127.0.0.1:50051]")
@click.option("--http", metavar="HOST:PORT", help="Serve JSON over HTTP.")
@click.option("--review", is_flag=True, help="Hold every write until it is approved.")
@click.option("--tls-cert", type=_PEM_FILE, help="A PEM certificate chain.")
@click.option("--tls-key", type=_PEM_FILE, help="Its PEM private key.")
@click.option("--sleep-every", "period", type=duration, help="Run sleep this often, as in 6h.")
@click.option(
    "--rate-limit",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help="Requests a second for each token; 0 is no limit. [default: 1000 with tokens]",
)
@click.option(
    "--max-request-bytes",
    type=click.IntRange(1024, 1 << 30),
    default=DEFAULT_MAX_REQUEST_BYTES,
    metavar="N",
    help="The largest request. [default: 8 MiB]",
)
@click.option("--no-tokens", is_flag=True, help="Ask for no token, though the store has some.")
@click.option(
    "--behind-proxy", is_flag=True, help="Answer HTTP through a proxy that checks who calls."
)
@click.option("--log-requests", is_flag=True, help="Log a line for every call.")
def serve(
    grpc: str | None,
    http: str | None,
    review: bool,
    tls_cert: str | None,
    tls_key: str | None,
    period: float | None,
    rate_limit: int | None,
    max_request_bytes: int,
    no_tokens: bool,
    behind_proxy: bool,
    log_requests: bool,
) -> None:
    """Serve the store over gRPC, HTTP or both, until interrupted.

    Once the store has had a token, every call needs one. Without tokens: loopback only.
    """
    if bool(tls_cert) != bool(tls_key):
        raise click.UsageError("--tls-cert and --tls-key go together")
    if grpc is None and http is None:
        grpc = "127.0.0.1"
    chosen = settings()
    project, session, _ = identity(chosen.project, chosen.session)
    with ExitStack() as stack:
        provider = open_provider(
            chosen.store,
            review=review,
            project=project,
            session=session,
            semantic=chosen.semantic,
        )
        gate = Gate(
            stack.enter_context(provider),
            tokens=tokens_of(provider, not no_tokens),
            namespace=_namespace(),
            max_request_bytes=max_request_bytes,
            rate_limit=rate_limit,
        )
        _check_exposure(gate, [grpc, http], encrypted=bool(tls_cert))
        allow_many_connections()
        if log_requests:
            stack.enter_context(_logging_requests())
        stopping = stack.enter_context(stop_signal())
        urls = {}
        if grpc is not None:
            urls["grpc"] = stack.enter_context(_grpc_door(gate, grpc, tls_cert, tls_key))
        if http is not None:
            urls["http"] = stack.enter_context(
                _http_door(
                    gate,
                    http,
                    tls_cert=tls_cert,
                    tls_key=tls_key,
                    project=project,
                    behind_proxy=behind_proxy,
                )
            )
        _announce(urls, gate)
        if period:
            sleep_every(period, gate, stopping)
        stopping.wait()


def _namespace() -> str:
    return Request(namespace=identity(namespace=settings().namespace).namespace).namespace


def _check_exposure(gate: Gate, addresses: list[str | None], *, encrypted: bool) -> None:
    """Refuse before any door opens."""
    for address in addresses:
        if address and not address.startswith("unix:"):
            host, _ = split_address(address, _HTTP_PORT)
            gate.check_exposure(host)
            if not encrypted and not is_loopback(host):
                warn(f"tokens reach {address} unencrypted: give --tls-cert, or use a TLS proxy")


@contextmanager
def _grpc_door(gate: Gate, address: str, cert: str | None, key: str | None) -> Iterator[str]:
    from memory_protocol.grpc import Server

    with Server(gate, address, tls_cert=cert, tls_key=key) as server:
        yield server.url


@contextmanager
def _http_door(gate: Gate, address: str, **options: Any) -> Iterator[str]:
    with require_extra("http"):
        from memory_protocol._server.http import HttpServer

    with HttpServer(gate, *split_address(address, _HTTP_PORT), **options) as server:
        yield server.url


def _announce(urls: dict[str, str], gate: Gate) -> None:
    report(urls, "\n".join(f"listening on {url}" for url in urls.values()))
    sys.stdout.flush()
    note("Every call needs a token." if gate.requires_tokens else "No token is needed.")


@contextmanager
def _logging_requests() -> Iterator[None]:
    logger, handler = logging.getLogger("memory_protocol.access"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(lambda record: record.levelno < logging.WARNING)  # The rest show already.
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


@click.group()
def token() -> None:
    """Create, list and revoke the tokens that `memp serve` asks for."""


@token.command()
@click.option("--role", type=one_of(Role), required=True, help="Each includes those before it.")
@click.option("--name", type=as_typed, default="", metavar="TEXT", help="Who or what it is for.")
@click.option("--expires-in", type=duration, help="End it after this long, as in 90d.")
def create(role: str, name: str, expires_in: float | None) -> None:
    """Print a new token for the namespace in --namespace. It cannot be shown again."""
    with _open_tokens(create=True) as tokens:
        first = not tokens.exist()
        made, secret = tokens.create(
            _namespace(), role, name, timedelta(seconds=expires_in) if expires_in else None
        )
    report(to_json(made) | {"token": secret}, secret)
    note(f"Token {made.id} may {made.role} in {made.namespace!r}. Clients take it in MEMP_TOKEN.")
    if first:
        note("A server that is running already asks for no token until you restart it.")


@token.command("list")
def list_() -> None:
    """List the tokens of every namespace, or of the one in --namespace."""
    with _open_tokens() as tokens:
        found = [each for each in tokens.all() if settings().namespace in (None, each.namespace)]
    if settings().json:
        print_json({"tokens": found})
    elif not found:
        note("There are no tokens. `memp token create` makes one.")
    else:
        table(
            [*map(Column, ("id", "namespace", "role", "created", "expires", "revoked", "name"))],
            [
                (
                    each.id,
                    each.namespace,
                    each.role,
                    local_time(each.created_at),
                    local_time(each.expires_at) if each.expires_at else "",
                    local_time(each.revoked_at) if each.revoked_at else "",
                    each.name,
                )
                for each in found
            ],
        )


@token.command()
@click.argument("id")
def revoke(id: str) -> None:
    """End a token, on every server at once. ID is its id, or the token itself."""
    with _open_tokens() as tokens:
        revoked = tokens.revoke(id)
    report(revoked, f"revoked {revoked.id}")


@contextmanager
def _open_tokens(*, create: bool = False) -> Iterator[Tokens]:
    with open_memory(create=create) as memory:
        if not isinstance(memory.provider, StoreProvider):
            raise FailedPrecondition(
                "tokens are kept in a store: give --store the URL that the server itself opens"
            )
        yield Tokens(memory.provider.store)
