"""`certify`. The suite itself is loaded only when it runs."""

import shlex
from pathlib import Path
from typing import Any

import click

from memory_protocol._cli.options import settings
from memory_protocol._support.extras import require_extra
from memory_protocol.errors import MemoryProtocolError

_FILE = click.Path(dir_okay=False, path_type=Path)


class _CouldNotRun(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("target", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Fail on a broken SHOULD too.")
@click.option("--only", multiple=True, metavar="ID", help="Check only ID-03, or ID, or core.")
@click.option("--set", "config", multiple=True, metavar="NAME=VALUE", help="A provider's setting.")
@click.option("--durable", is_flag=True, help="Insist that records survive a restart and a kill.")
@click.option("--own-token-counter", is_flag=True, help="The provider's tokens are not bytes / 4.")
@click.option("--known-failures", type=_FILE, help="Requirement ids to excuse, one a line.")
@click.option("--seed", type=int, help="Repeat an earlier run's generated input.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 3600),
    default=10.0,
    metavar="SECONDS",
    help="How long to wait for one answer. [10]",
)
@click.option("--report", type=_FILE, help="Write the report as JSON.")
@click.option("--junit", type=_FILE, help="Write it as JUnit XML.")
@click.option("--certificate", type=_FILE, help="Write it as a certificate in Markdown.")
@click.option("-v", "--verbose", is_flag=True, help="Show every skip, and longer scripts.")
def certify(target: tuple[str, ...], **options: Any) -> int:
    """Check a provider against the specification.

    \b
      memp certify 127.0.0.1:50051                    a running gRPC server
      memp certify sqlite:test.db                     any provider URL
      memp certify my_package.store:make              a Python factory
      memp certify -- node server.js --port {port}    a command to launch
      memp certify plugin:./my-plugin                 a PluggableHarness plugin

    Exits with 0 if it is certified, 1 if not, and 2 if the suite could not run. The suite touches
    only the records that it writes, and removes them. With --semantic it checks vector search too.
    """
    named = target[0] if len(target) == 1 else f"exec:{shlex.join(target)}"
    try:
        with require_extra("conformance"):
            from memory_conformance.command import run
        return run(named, print_json=settings().json, semantic=bool(settings().semantic), **options)
    except MemoryProtocolError as error:
        raise _CouldNotRun(str(error)) from None
