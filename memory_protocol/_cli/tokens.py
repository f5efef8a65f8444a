"""`token`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click

from memory_protocol._cli.display import Column, table
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, one_of, settings
from memory_protocol._cli.output import local_time, note, print_json, report
from memory_protocol._client.resolver import identity
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import Tokens
from memory_protocol.errors import FailedPrecondition
from memory_protocol.model import Request, to_json
from memory_protocol.rules._users import split_user

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(value: str) -> float:
    found = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?) ?([smhd])", value.strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"{value!r} is not a duration like 30m, 6h or 1d")
    return float(found[1]) * _SECONDS[found[2]]


def chosen_namespace() -> str:
    return Request(namespace=identity(namespace=settings().namespace).namespace).namespace


@click.group()
def token() -> None:
    """Create, list and revoke the tokens that `memp serve` asks for."""


@token.command()
@click.option("--role", type=one_of(Role), required=True, help="Each includes those before it.")
@click.option("--name", type=as_typed, default="", metavar="TEXT", help="Who or what it is for.")
@click.option("--expires-in", type=duration, help="End it after this long, as in 90d.")
def create(role: str, name: str, expires_in: float | None) -> None:
    """Print a new token for the namespace in --namespace. It cannot be shown again.

    It may act for any user of that namespace or, with --user, for that user alone.
    """
    with _open_tokens(create=True) as tokens:
        first = not tokens.exist()
        made, secret = tokens.create(
            chosen_namespace(), role, name, timedelta(seconds=expires_in) if expires_in else None
        )
    report(to_json(made) | {"token": secret}, secret)
    note(f"Token {made.id} may {made.role} in {made.namespace!r}. Clients take it in MEMP_TOKEN.")
    if first:
        note("A server that is running already asks for no token until you restart it.")


@token.command("list")
def list_() -> None:
    """List the tokens of every namespace, or of the one in --namespace."""
    with _open_tokens() as tokens:
        found = [
            each
            for each in tokens.all()
            if settings().namespace in (None, each.namespace, split_user(each.namespace)[0])
        ]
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
