"""`user list` and `user erase`."""

import click

from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import agrees, counted, note, one_line, report, say, stream_json
from memory_protocol.model import CountResult


@click.group()
def user() -> None:
    """List or erase an application's end users. Any command acts as one with --user NAME."""


@user.command("list")
def list_() -> None:
    """Name the users who have written and not been erased."""
    with open_memory() as memory:
        if settings().json:
            return stream_json("names", memory.users())
        name = None
        for name in memory.users():
            say(one_line(name))
    return note("No users.") if name is None else None


@user.command()
@click.argument("name", type=as_typed)
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
def erase(name: str, yes: bool) -> None:
    """Erase all of a user's data for good. `memp export --user NAME` saves it first."""
    with open_memory() as memory:
        if not (yes or agrees(f"Erase everything kept for {name!r}? [y/N]")):
            raise click.ClickException("nothing was erased; answer y, or pass --yes")
        count = memory.for_user(name).erase()
    report(CountResult(count=count), f"Erased {counted(count, 'record')} of {name!r}.")
