"""The options that every command takes, and the kinds of value that several take."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import click

from memory_protocol._support.text_files import decode_text


@dataclass
class Settings:
    """The shared options, wherever on the line they stood. `None` leaves it to the SDK."""

    store: str | None = None
    project: str | None = None
    session: str | None = None
    tenant: str | None = None
    user: str | None = None
    semantic: bool | None = None
    json: bool = False

    @property
    def namespace(self) -> str | None:
        if self.user is None:
            return self.tenant
        from memory_protocol._client.resolver import identity
        from memory_protocol.rules._users import user_namespace

        return user_namespace(identity(namespace=self.tenant).namespace, self.user)


def settings() -> Settings:
    """The running command's shared options."""
    return click.get_current_context().find_root().ensure_object(Settings)


def as_typed(value: str) -> str:
    """An argument, recovered if the locale could not decode its bytes."""
    if any("\udc80" <= character <= "\udcff" for character in value):
        return decode_text(os.fsencode(value), "an argument")
    return value


def moment(value: str) -> datetime:
    """An ISO 8601 date or time. With no zone it is local."""
    try:
        parsed = datetime.fromisoformat(value.strip())
        return parsed if parsed.tzinfo else parsed.astimezone()
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{value!r} is not a date like 2026-03-18 or 2026-03-18T09:30") from None


def one_of(vocabulary: Iterable[str]) -> click.Choice[str]:
    return click.Choice([str(word) for word in vocabulary], case_sensitive=False)


def metadata_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """`--meta KEY=VALUE`, any number of times. It gives None when absent; `--meta ''` is empty."""
    details: dict[str, Any] = {"type": as_typed, "multiple": True, "callback": _pairs}
    return click.option("--meta", "metadata", metavar="KEY=VALUE", help=help, **details)


def _pairs(ctx: object, param: object, given: tuple[str, ...]) -> dict[str, str] | None:
    if any(pair and "=" not in pair for pair in given):
        raise click.BadParameter("write it as KEY=VALUE")
    return dict(pair.split("=", 1) for pair in given if pair) if given else None


budget_option = click.option(
    "--budget",
    type=click.IntRange(min=0),
    default=0,
    metavar="TOKENS",
    help="The most tokens to recall. By default the provider's: 2,000 for ours.",
)


class SharedOption(click.Option):
    """An option that goes to `settings()`, not to the command's function."""

    def __init__(self, *names: str, **details: Any) -> None:
        super().__init__(names, default=None, expose_value=False, callback=_keep, **details)


def _keep(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if value == "" and param.name == "store":
        # An unset shell variable must not send a write to the default store.
        raise click.BadParameter("it is empty")
    if value is not None and param.name:
        name = "tenant" if param.name == "namespace" else param.name
        setattr(ctx.find_root().ensure_object(Settings), name, value)


def add_shared_options(command: click.Command) -> click.Command:
    """Give `command` and its subcommands each shared option that they don't define themselves."""
    taken = {name for param in command.params for name in param.opts}
    command.params.extend(
        option for option in _shared_options(command.name != "memp") if option.opts[0] not in taken
    )
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_shared_options(subcommand)
    if command.name != "memp" and not command.epilog:
        command.epilog = "Also takes --store, --json and the other options in `memp --help`."
    return command


def _shared_options(hidden: bool) -> list[SharedOption]:
    def option(name: str, help: str, **details: Any) -> SharedOption:
        return SharedOption(name, help=help, hidden=hidden, **details)

    name = {"metavar": "NAME", "type": as_typed}
    return [
        option("--store", "A folder, sqlite:PATH or a URL. [MEMP_STORE]", metavar="URL"),
        option("--project", "By default, this repository. [MEMP_PROJECT]", **name),
        option("--session", "Owns session-scoped records. [MEMP_SESSION]", **name),
        option("--namespace", "The tenant. [MEMP_NAMESPACE]", **name),
        option("--user", "One end user of that tenant.", **name),
        option("--semantic/--no-semantic", "Match by meaning too. [MEMP_SEMANTIC]"),
        option("--json", "Print the result as JSON.", is_flag=True),
    ]
