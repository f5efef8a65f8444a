"""`status` and `project`."""

import click

from memory_protocol._cli.display import facts
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import counted, print_json, report
from memory_protocol._memory import Memory
from memory_protocol.errors import Unsupported
from memory_protocol.model import Count, CountResult, to_json


@click.command()
def status() -> None:
    """Show where the data really is, the project key, what is stored, and any warnings."""
    with open_memory() as memory:
        result = memory.status()
    caller = {"project": memory.caller.project, "session": memory.caller.session}
    caller["namespace"] = memory.namespace
    if settings().json:
        return print_json(to_json(result) | caller)
    facts(
        [
            ("provider", result.provider),
            *((_place_label(place.role), place.location) for place in result.places),
            *caller.items(),
            ("records", f"{result.records:,}"),
            ("by type", _tally(result.by_type)),
            ("by sector", _tally(result.by_sector)),
            ("pending", f"{result.pending:,} (`memp list --pending`)" if result.pending else ""),
            ("archived", f"{result.archived:,}" if result.archived else ""),
            ("embedder", result.embedder),
            ("hidden", _hidden(result.hidden)),
            *(("warning", warning) for warning in result.warnings),
        ]
    )
    return None


def _place_label(role: str) -> str:
    return "stored in" if role == "records" else role


def _tally(counts: tuple[Count, ...]) -> str:
    return ", ".join(f"{count.records:,} {count.name}" for count in counts if count.records)


def hidden_hint(memory: Memory) -> str:
    """Why an answer may be emptier than expected, or ""."""
    try:
        result = memory.status()
    except Unsupported:
        return ""
    return _hidden(result.hidden)


def _hidden(count: int) -> str:
    if not count:
        return ""
    return (
        f"Other projects or sessions hold {counted(count, 'record')}. "
        "If this project's folder was renamed, run `memp project move OLD_PATH`."
    )


@click.group()
def project() -> None:
    """Move, archive or restore a whole project's records."""


@project.command()
@click.argument("old", type=as_typed)
def move(old: str) -> None:
    """Give this project the records of the project key OLD, as after renaming its folder."""
    with open_memory() as memory:
        count = memory.move_project(old)
    report(
        CountResult(count=count), f"Moved {counted(count, 'record')} to {memory.caller.project}."
    )
