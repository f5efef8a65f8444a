"""`status` and `project`."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

import click

from memory_protocol._cli.display import facts
from memory_protocol._cli.hints import did_you_mean
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import counted, note, print_json, report, some_of
from memory_protocol._client.memory import Memory
from memory_protocol.errors import InvalidArgument, NotFound, PermissionDenied, Unsupported
from memory_protocol.model import Count, CountResult, MemoryScope, to_json

_ITEMS_SEARCHED = 5000


@click.command()
def status() -> None:
    """Show where the data really is, the project key, what is stored, and each agent's state."""
    from memory_protocol._cli.agent_states import agent_rows, agents_as_json

    with open_memory() as memory:
        result = memory.status()
        others = _other_projects(memory) if result.hidden and not settings().json else []
    caller = {"project": memory.caller.project, "session": memory.caller.session}
    caller["namespace"] = memory.namespace
    if settings().json:
        return print_json(to_json(result) | caller | {"agents": agents_as_json()})
    facts(
        [
            ("provider", result.provider),
            *(("stored in" if p.role == "records" else p.role, p.location) for p in result.places),
            *caller.items(),
            ("records", f"{result.records:,}"),
            ("by type", _tally(result.by_type)),
            ("by sector", _tally(result.by_sector)),
            ("pending", f"{result.pending:,} (`memp list --pending`)" if result.pending else ""),
            ("archived", f"{result.archived:,}" if result.archived else ""),
            ("embedder", result.embedder),
            *_hidden(result.hidden, others),
            *agent_rows(),
            *(("warning", warning) for warning in result.warnings),
        ]
    )
    return None


def _tally(counts: tuple[Count, ...]) -> str:
    return ", ".join(f"{count.records:,} {count.name}" for count in counts if count.records)


def why_empty(memory: Memory) -> str:
    """What to say in place of no records."""
    try:
        result = memory.status()
    except (Unsupported, PermissionDenied):
        return "No records match."
    if result.hidden:
        none, hidden = "match" if result.records else "here", counted(result.hidden, "record")
        elsewhere = f"other projects or sessions hold {hidden}: see `memp status`"
        return f"No records {none}, but {elsewhere}."
    if result.records:
        return "No records match."
    return "No records yet: `memp record TEXT --type project` adds one; --store FOLDER opens yours."


def _hidden(count: int, projects: Sequence[str]) -> Iterator[tuple[str, str]]:
    if count:
        yield "hidden", f"{counted(count, 'record')} of other projects or sessions"
    if projects:
        yield "other keys", some_of(projects, len(projects))
        yield "hint", "if one was this project before a rename, run `memp project move KEY`"


def _other_projects(memory: Memory) -> list[str]:
    """The other keys among the first records of the namespace; folders that are gone lead."""
    try:
        items = islice(memory.export(), _ITEMS_SEARCHED)
        keys = {item["owner"] for item in items if item.get("scope") == MemoryScope.PROJECT}
    except (Unsupported, PermissionDenied):
        return []
    return sorted(keys - {"", memory.caller.project}, key=lambda key: (os.path.isdir(key), key))


@click.group()
def project() -> None:
    """Move, archive or restore a whole project's records."""


@project.command()
@click.argument("old", type=as_typed)
def move(old: str) -> None:
    """Give this project the records of the key OLD.

    Run it after renaming the project's folder. `memp status` names the other keys.
    """
    with open_memory() as memory:
        new = memory.caller.project
        if old == new:
            raise InvalidArgument(f"{old!r} is this project's key; run this in the new folder")
        # A key is most often a path, which people type relative or with a slash at the end.
        count = memory.move_project(old) or memory.move_project(os.path.realpath(old))
        if not count:
            hint = did_you_mean(old, _other_projects(memory)) or "; `memp status` names the keys"
            raise NotFound(f"no record has the project key {old!r}{hint}")
    report(CountResult(count=count), f"Moved {counted(count, 'record')} to {new}.")


@project.command()
@click.argument("key", default="", type=as_typed)
def archive(key: str) -> None:
    """Lower the weight of the project KEY, by default this one."""
    _set_archived(key, True)


@project.command()
@click.argument("key", default="", type=as_typed)
def restore(key: str) -> None:
    """Give an archived project's records their full weight again."""
    _set_archived(key, False)


def _set_archived(key: str, archived: bool) -> None:
    with open_memory() as memory:
        key = key or memory.caller.project
        if archived and key != memory.caller.project and key not in _other_projects(memory):
            note(f"No record with the key {key!r} was seen; `memp status` names the keys.")
        memory.archive_project(key, archived=archived)
    done = f"{'Archived' if archived else 'Restored'} the project {key}."
    report({"project": key, "archived": archived}, done)
