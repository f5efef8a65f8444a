"""The commands that change or explain how much one record weighs."""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import click

from memory_protocol._cli.display import facts, styled, width
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import local_day, local_time, print_json, report
from memory_protocol.model import CurvePoint, Strength

_CHART_ROWS = 6
_CHART_COLUMNS = 60
_AXIS = len("1.0 |")
_id = click.argument("id", type=as_typed)


@click.command()
@_id
def reinforce(id: str) -> None:
    """Note that a record was useful, which restores its salience and slows its fading."""
    with open_memory(id) as memory:
        record = memory.reinforce(id)
    report(record, f"Reinforced {id}; its salience is {record.salience:.2f}.")


@click.command()
@_id
def pin(id: str) -> None:
    """Keep a record from fading, and put it first in a recall with no query."""
    _adjust(id, f"Pinned {id}.", pinned=True)


@click.command()
@_id
def unpin(id: str) -> None:
    """Let a pinned record fade again."""
    _adjust(id, f"Unpinned {id}.", pinned=False)


@click.command()
@_id
def archive(id: str) -> None:
    """Take a record out of recall without deleting it."""
    _adjust(id, f"Archived {id}.", archived=True)


@click.command()
@_id
def restore(id: str) -> None:
    """Bring an archived record back into recall."""
    _adjust(id, f"Restored {id}.", archived=False)


@click.command()
@click.argument("old", type=as_typed)
@click.argument("new", default="", type=as_typed)
@click.option("--clear", is_flag=True, help="Say that nothing supersedes OLD after all.")
def supersede(old: str, new: str, clear: bool) -> None:
    """Say that the record NEW replaces OLD, which stays but never outranks it."""
    if bool(new) == clear:
        raise click.UsageError("give either NEW or --clear")
    with open_memory(old, new, undoable=True) as memory:
        record = memory.adjust(old, superseded_by=new)
    report(record, f"{new or 'Nothing'} supersedes {old}.")


def _adjust(id: str, done: str, **change: Any) -> None:
    with open_memory(id, undoable=True) as memory:
        record = memory.adjust(id, **change)
    report(record, done)


@click.command()
@_id
def explain(id: str) -> None:
    """Show the factors of a record's weight, and draw how it will fade if nobody uses it."""
    with open_memory(id) as memory:
        strength = memory.explain(id)
    if settings().json:
        return print_json(strength)
    half_life, faded = strength.half_life_days, strength.archives_at
    facts(
        [
            ("id", strength.id),
            ("weight", _product(strength)),
            ("sector", strength.sector),
            ("half-life", "none: it is pinned" if half_life is None else f"{half_life:,g} days"),
            ("anchor", f"salience {strength.strength:.2f} on {local_time(strength.anchor)}"),
            ("uses", strength.uses),
            ("fades out", faded and f"{local_day(faded)}, after which sleep archives it"),
        ]
    )
    if len(strength.curve) > 1:
        styled(("\nSalience, if it is not used again", "dim"))
        for axis, bars in _chart(strength.curve, max(8, min(_CHART_COLUMNS, width() - _AXIS))):
            styled((axis, "dim"), (bars, "cyan"))
    return None


def _product(strength: Strength) -> str:
    factors = [f"importance {strength.importance:.2f}", f"salience {strength.salience:.2f}"]
    if strength.superseded_factor != 1:
        factors.append(f"superseded {strength.superseded_factor:.2f}")
    if strength.project_factor != 1:
        factors.append(f"archived project {strength.project_factor:.2f}")
    return f"{strength.weight:.2f} = {' x '.join(factors)}"


def _chart(curve: Sequence[CurvePoint], columns: int) -> Iterator[tuple[str, str]]:
    """The lines of an area chart, each as its piece of the axis and its bars."""
    blocks = " ▁▂▃▄▅▆▇█" if "utf" in (sys.stdout.encoding or "").lower() else " .:#"
    steps = len(blocks) - 1
    heights = [
        round(_salience_at(curve, column / (columns - 1)) * _CHART_ROWS * steps)
        for column in range(columns)
    ]
    labels = {_CHART_ROWS - 1: "1.0", _CHART_ROWS // 2 - 1: "0.5"}
    for row in reversed(range(_CHART_ROWS)):
        bars = (blocks[min(steps, max(0, height - row * steps))] for height in heights)
        yield f"{labels.get(row, ''):3} |", "".join(bars).rstrip()
    yield f"  0 +{'-' * columns}", ""
    first, last = local_day(curve[0].at), local_day(curve[-1].at)
    yield f"{'':{_AXIS}}{first} {last:>{max(0, columns - len(first) - 1)}}", ""


def _salience_at(curve: Sequence[CurvePoint], share: float) -> float:
    """The salience that far along the curve, on a straight line between its points."""
    at = curve[0].at + (curve[-1].at - curve[0].at) * share
    for before, after in pairwise(curve):
        if before.at <= at < after.at:
            along = (at - before.at) / (after.at - before.at)
            return before.salience + (after.salience - before.salience) * along
    return curve[-1].salience
