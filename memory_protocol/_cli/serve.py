"""`serve`."""

import sys
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import click

from memory_protocol._cli.options import settings
from memory_protocol._cli.output import note, report
from memory_protocol._cli.tokens import chosen_namespace, duration
from memory_protocol._client.mounts.configuration import OWN, url_of
from memory_protocol._client.resolver import identity, local_path, open_provider, store_url
from memory_protocol._server.access import Gate, sleep_every, stop_signal, tokens_of
from memory_protocol._server.access._gate import DEFAULT_MAX_REQUEST_BYTES, DEFAULT_WORKERS
from memory_protocol._server.access._turns import Turns
from memory_protocol._server.process import dedicate
from memory_protocol._server.workers import Workers
from memory_protocol._support.address import is_loopback, split_address
from memory_protocol._support.extras import require_extra
from memory_protocol._support.log import warn
from memory_protocol.store._url import scheme_of

_HTTP_PORT = 7070
_SPARE_WORKERS = 2  # One for costly calls, and one for a tenant who comes while another is busy.
_PEM_FILE = click.Path(exists=True, dir_okay=False)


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
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Processes that answer at once; one for each core is best. [default: 1]",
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
    workers: int,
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
    url = store_url(chosen.store) or url_of(OWN)  # Where `memp token` keeps its tokens.
    if workers > 1 and scheme_of(url) == "memory":
        raise click.UsageError(
            "--workers needs a store that processes can share, and memory: is not"
        )
    options: Any = {"review": review, "project": project, "session": session}
    open_one = partial(open_provider, url, semantic=chosen.semantic, **options)
    with ExitStack() as stack:
        provider = stack.enter_context(open_one())
        tokens = tokens_of(provider, not no_tokens)
        turns, elsewhere = _turns_in_one_process(url, has_tenants=bool(tokens)), None
        if workers > 1:
            turns = Turns(workers + _SPARE_WORKERS, share=workers)
            elsewhere = stack.enter_context(closing(Workers(open_one, turns.total))).do
        gate = Gate(
            provider,
            tokens=tokens,
            turns=turns,
            elsewhere=elsewhere,
            namespace=chosen_namespace(),
            max_request_bytes=max_request_bytes,
            rate_limit=rate_limit,
        )
        _check_exposure(gate, [grpc, http], encrypted=bool(tls_cert))
        dedicate(log_requests=log_requests)
        stopping = stack.enter_context(stop_signal())
        tls: Any = {"tls_cert": tls_cert, "tls_key": tls_key}
        urls = {}
        if grpc is not None:
            from memory_protocol.grpc import Server

            urls["grpc"] = stack.enter_context(Server(gate, grpc, **tls)).url
        if http is not None:
            with require_extra("http"):
                from memory_protocol._agents.mcp.http import mcp_route
                from memory_protocol._server.http import HttpServer
            host, port = split_address(http, _HTTP_PORT)
            mcp = mcp_route(gate, project, review=review)
            server = HttpServer(
                gate, host, port, project=project, routes=[mcp], behind_proxy=behind_proxy, **tls
            )
            urls["http"] = stack.enter_context(server).url
        report(urls, "\n".join(f"listening on {url}" for url in urls.values()))
        sys.stdout.flush()
        note("Every call needs a token." if tokens else "No token is needed.")
        if period:
            sleep_every(period, gate, stopping)
        stopping.wait()


def _turns_in_one_process(url: str, *, has_tenants: bool) -> Turns:
    """On this machine's disk, more calls at once only queue for the interpreter."""
    if local_path(url):
        return Turns(DEFAULT_WORKERS, share=2, single_file=True)
    return Turns(DEFAULT_WORKERS, share=DEFAULT_WORKERS // 4 if has_tenants else None)


def _check_exposure(gate: Gate, addresses: list[str | None], *, encrypted: bool) -> None:
    """Refuse before any port opens."""
    for address in addresses:
        if address and not address.startswith("unix:"):
            host, _ = split_address(address, _HTTP_PORT)
            gate.check_exposure(host)
            if not encrypted and not is_loopback(host):
                warn(f"tokens reach {address} unencrypted: give --tls-cert, or use a TLS proxy")
