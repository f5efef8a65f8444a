"""`approve`, `reject`, `changes`, `undo` and `history`."""

import shlex
import sys

import click

from memory_protocol._cli.display import Column, styled, table
from memory_protocol._cli.final_writes import final_write_since, note_final_write
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import agrees, local_time, note, print_json, report
from memory_protocol._client.memory import Memory
from memory_protocol.model import (
    Change,
    ChangeAction,
    DeleteResult,
    ListChangesResult,
    ListVersionsResult,
)


@click.command()
@click.argument("id", type=as_typed)
@click.option("--expect", default="", metavar="VERSION", help="Only the text of this version.")
def approve(id: str, expect: str) -> None:
    """Put a pending record or revision in force. `memp list --pending` shows them."""
    with open_memory(id, undoable=True) as memory:
        result = memory.approve(id, expected_version=expect)
    report(result, f"Approved {result.id}.")


@click.command()
@click.argument("id", type=as_typed)
def reject(id: str) -> None:
    """Discard a pending record or revision, for good. Text that was approved earlier stays."""
    with open_memory(id) as memory:
        memory.reject(id)
        note_final_write(memory, "reject")
    report(DeleteResult(), f"Rejected {id}.")


@click.command()
@click.argument("id", default="", type=as_typed)
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=20, metavar="N", help="How many. Default: 20."
)
def changes(id: str, limit: int) -> None:
    """List the changes that can be undone, newest first: all, or those to the record ID."""
    with open_memory() as memory:
        found = memory.changes(id, limit=limit)
    if settings().json:
        return print_json(ListChangesResult(changes=tuple(found)))
    columns = [
        Column("change", style="cyan"),
        Column("action"),
        Column("when", optional=True),
        Column("by", optional=True),
    ]
    if not table(columns, ((c.id, c.action, local_time(c.at), c.writer) for c in found)):
        note("No changes to undo.")
    return None


@click.command()
@click.argument("id", default="", type=as_typed)
def undo(id: str) -> None:
    """Take back the latest update, delete, approval or adjustment, or an agent's latest write.

    Run it again to go further back. ID picks a record's latest change, or one change from
    `memp changes`. An undo is listed there too, and can be taken back in turn.

    `record`, `import`, `reject` and `--erase` are not among the changes. If one of them came
    last, it says so, and on a terminal asks before it takes back something earlier.
    """
    with open_memory() as memory:
        warning = "" if id else _confirm_passing_over(memory)
        change = memory.undo(id)
        report(change, f"Undid {_described(change)}.")
        if warning:
            redo = shlex.quote(memory.changes(change.record_id, limit=1)[0].id)
            note(f"{warning} If you meant only that, `memp undo {redo}` reverses this undo.")


def _confirm_passing_over(memory: Memory) -> str:
    """A warning if the latest write is not the one that would be undone, unless the user agrees."""
    change = next((c for c in memory.changes() if c.action != ChangeAction.UNDO), None)
    if not (change and (command := final_write_since(memory, change.at))):
        return ""
    instead = ": `memp delete ID` removes a record" if command in ("record", "import") else ""
    warning = f"`memp {command}` came later, and undo does not cover it{instead}."
    if not (sys.stdin and sys.stdin.isatty()):
        return warning
    if not agrees(f"{warning} Undo {_described(change)} anyway? [y/N]"):
        raise click.ClickException("nothing was undone")
    return ""


def _described(change: Change) -> str:
    return f"the {change.action} of {change.record_id} from {local_time(change.at)}"


@click.command()
@click.argument("id", type=as_typed)
def history(id: str) -> None:
    """Print each version of a record that is still kept, the newest first."""
    with open_memory(id) as memory:
        versions = memory.history(id)
    if settings().json:
        return print_json(ListVersionsResult(versions=tuple(versions)))
    for position, version in enumerate(versions):
        heading = f"{local_time(version.updated_at)}  {version.version}"
        styled("\n" * bool(position), (heading, "cyan"), "\n", version.content.strip("\n"))
    return None
