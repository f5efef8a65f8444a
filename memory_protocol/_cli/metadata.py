"""The option `--meta`, which writes and reads share."""

from collections.abc import Callable
from typing import Any

import click

from memory_protocol._cli.options import as_typed


def metadata_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """`--meta KEY=VALUE`, any number of times. It gives None when absent; `--meta ''` is empty."""

    def pairs(ctx: object, param: object, given: tuple[str, ...]) -> dict[str, str] | None:
        if any(pair and "=" not in pair for pair in given):
            raise click.BadParameter("write it as KEY=VALUE")
        return dict(pair.split("=", 1) for pair in given if pair) if given else None

    details: dict[str, Any] = {"type": as_typed, "multiple": True, "callback": pairs}
    return click.option("--meta", "metadata", metavar="KEY=VALUE", help=help, **details)
