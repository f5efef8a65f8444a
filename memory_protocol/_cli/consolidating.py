"""`timeline`, `sleep`, `purge` and `policy`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import click

from memory_protocol._cli.display import Column, facts, progress, table
from memory_protocol._cli.final_writes import note_final_write
from memory_protocol._cli.hints import did_you_mean
from memory_protocol._cli.opening import mention_users, open_memory
from memory_protocol._cli.options import as_typed, moment, settings
from memory_protocol._cli.output import (
    agrees,
    counted,
    local_time,
    note,
    print_json,
    report,
    say,
    some_of,
)
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import CountResult, Policy, TimelineResult, from_json, to_json

_PURGED = "archived or expired record"


@click.command()
@click.argument("query", nargs=-1, type=as_typed, metavar="[QUERY]")
@click.option("--since", type=moment, metavar="DATE", help="Only at or after this.")
@click.option("--until", type=moment, metavar="DATE", help="Only before this.")
@click.option(
    "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many. Default: 20."
)
def timeline(
    query: tuple[str, ...], since: datetime | None, until: datetime | None, limit: int
) -> None:
    """List groups of events that happened together: the latest or, with QUERY, the best matches."""
    with open_memory() as memory:
        markers = memory.timeline(" ".join(query), since=since, until=until, limit=limit)
    if settings().json:
        return print_json(TimelineResult(markers=tuple(markers)))
    columns = [
        Column("start"),
        Column("records", style="cyan", optional=True),
        Column("about", prose=True),
    ]
    rows = (
        (local_time(m.start), some_of(m.record_ids[:1], len(m.record_ids)), m.label)
        for m in markers
    )
    if not table(columns, rows):
        note("No events match." if query or since or until else "No events yet.")
    return None


@click.command()
@click.option("--dry-run", is_flag=True, help="Report what it would do, and change nothing.")
@click.option("--review", is_flag=True, help="Hold new lessons as pending until approved.")
def sleep(dry_run: bool, review: bool) -> None:
    """Join similar records, turn related episodes into lessons, and archive what has faded.

    It covers the whole namespace and deletes nothing. If it is cut short, run it again.
    """
    with open_memory(review=review) as memory, progress("Sleeping") as advance:
        result = memory.sleep(dry_run=dry_run, progress=advance)
    if settings().json:
        return print_json(result)
    facts(
        [
            ("examined", counted(result.examined, "record")),
            ("joined", counted(result.waypoints, "pair")),
            ("new lessons", ", ".join(result.crystallized) or "none"),
            ("extended", ", ".join(result.extended)),
            ("archived", counted(result.archived, "record")),
        ]
    )
    if dry_run:
        say("This was a dry run: nothing changed.")
    return None


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@click.option("--dry-run", is_flag=True, help="Count them, and delete nothing.")
def purge(yes: bool, dry_run: bool) -> None:
    """Erase for good the archived and expired records that this project and session see."""
    with open_memory() as memory:
        mention_users(memory)
        count = memory.purge(dry_run=True)
        if count and not dry_run:
            if not (yes or agrees(f"Erase {counted(count, _PURGED)} for good? [y/N]")):
                raise click.ClickException("nothing was erased; answer y, or pass --yes")
            count = memory.purge()
            note_final_write(memory, "purge")
    verb = "Would erase" if dry_run else "Erased"
    report(CountResult(count=count), f"{verb} {counted(count, _PURGED)}.")


@click.group()
def policy() -> None:
    """Show or change the figures that fading, reinforcement and sleep run on."""


@policy.command()
def show() -> None:
    """Print every figure of the namespace's policy."""
    with open_memory() as memory:
        current = memory.policy()
    if settings().json:
        return print_json(current)
    defaults = dict(_figures(to_json(Policy())))
    return facts(
        (name, value if value == defaults[name] else f"{value} (default {defaults[name]})")
        for name, value in _figures(to_json(current))
    )


@policy.command("set")
@click.argument("assignments", nargs=-1, metavar="NAME=VALUE...")
@click.option("--reset", is_flag=True, help="Start from the defaults.")
def set_(assignments: tuple[str, ...], reset: bool) -> None:
    """Change figures of the policy, and reindex the records.

    `memp policy show` has the names.

    \b
      memp policy set half_life_days.episodic=30 ladder_days=30,90,365
    """
    if not (assignments or reset) or not all("=" in each for each in assignments):
        raise click.UsageError("give NAME=VALUE, as in half_life_days.episodic=30")
    with open_memory(create=True) as memory:
        values = to_json(Policy() if reset else memory.policy())
        for assignment in assignments:
            _assign(values, *map(str.strip, assignment.split("=", 1)))
        memory.set_policy(changed := from_json(Policy, values))
    report(changed, "Changed the policy." if assignments else "Reset the policy.")


def _figures(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _figures(value, f"{name}.")
        else:
            numbers = value if isinstance(value, list) else [value]
            yield prefix + name, ",".join(f"{number:.12g}" for number in numbers)


def _assign(values: dict[str, Any], name: str, typed: str) -> None:
    names = dict(_figures(values))
    if name not in names:
        hint = did_you_mean(name, names) or "; `memp policy show` lists them"
        raise InvalidArgument(f"the policy has no figure {name!r}{hint}")
    group, _, figure = name.rpartition(".")
    holder = values[group] if group else values
    is_list = isinstance(holder[figure], list)
    with suppress(ValueError):
        listed = typed.strip("[]").replace(",", " ").split()
        holder[figure] = [float(number) for number in listed] if is_list else float(typed)
        return
    raise InvalidArgument(f"{name} must be {'numbers' if is_list else 'a number'}, not {typed!r}")
