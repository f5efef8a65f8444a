"""Tables and progress bars on a terminal, plain lines elsewhere. Only a terminal loads rich."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memory_protocol._cli.output import on_terminal, one_line, safe, say

if TYPE_CHECKING:
    from rich.console import Console

_ROWS_AT_ONCE = 500
_GAP = 2
_LEAST_PROSE = 24


class Column(NamedTuple):
    heading: str
    style: str = ""
    number: bool = False
    optional: bool = False
    """Left out when the terminal is narrow, the last of them first."""
    prose: bool = False
    """Takes the room that is left, and is cut to fit it."""


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup. Pass stored text through `safe` first."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def width() -> int:
    """How many columns there is room for."""
    return console().width if on_terminal() else 80


def styled(*parts: str | tuple[str, str]) -> None:
    """Print a line of text, or (text, style) pairs."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    if not on_terminal():
        return say("".join(text for text, _ in pairs))
    from rich.text import Text

    return console().print(Text.assemble(*((safe(text), style) for text, style in pairs)))


def table(columns: Sequence[Column], rows: Iterable[Sequence[object]]) -> int:
    """Print rows as they come, and count them. In a pipe: tab-separated, with no heading."""
    cells = ([one_line(str(cell)) for cell in row] for row in rows)
    count = 0
    if not on_terminal():
        for row in cells:
            print("\t".join(row))
            count += 1
        return count
    while batch := list(islice(cells, _ROWS_AT_ONCE)):
        _draw(columns, batch)
        count += len(batch)
    return count


def _draw(columns: Sequence[Column], rows: list[list[str]]) -> None:
    from rich.cells import cell_len
    from rich.table import Table

    terminal = console()
    needs = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    needs = [max(need, len(column.heading)) for need, column in zip(needs, columns, strict=True)]
    widths = _fitted(columns, needs, terminal.width)
    drawn = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="dim")
    for position, room in widths.items():
        column = columns[position]
        drawn.add_column(
            column.heading.upper(),
            width=room,
            style=column.style,
            justify="right" if column.number else "left",
            no_wrap=column.prose,
            overflow="ellipsis" if column.prose and not terminal.options.ascii_only else "fold",
        )
    for row in rows:
        drawn.add_row(*(row[position] for position in widths))
    terminal.print(drawn)


def _fitted(columns: Sequence[Column], needs: Sequence[int], room: int) -> dict[int, int]:
    """The width of each column that is shown, by its position."""
    widths = {
        position: min(need, _LEAST_PROSE) if column.prose else need
        for position, (column, need) in enumerate(zip(columns, needs, strict=True))
    }

    def spare() -> int:
        return room - sum(widths.values()) - _GAP * (len(widths) - 1)

    for position in reversed(range(len(columns))):
        if spare() < 0 and columns[position].optional:
            del widths[position]
    while spare() < 0 and max(widths.values()) > 1:
        widths[max(widths, key=lambda position: widths[position])] -= 1
    for position in widths:
        if columns[position].prose:
            widths[position] = min(needs[position], widths[position] + max(0, spare()))
    return widths


def facts(pairs: Iterable[tuple[str, object]]) -> None:
    """Print labelled values, a line each, leaving out the empty ones."""
    given = [(label, one_line(str(value))) for label, value in pairs if value not in ("", None)]
    indent = max((len(label) for label, _ in given), default=0) + _GAP
    if not on_terminal():
        return say("\n".join(f"{label:{indent}}{value}" for label, value in given))
    from rich.table import Table

    grid = Table.grid()
    grid.add_column(style="dim", width=indent)
    grid.add_column(overflow="fold")
    for pair in given:
        grid.add_row(*pair)
    return console().print(grid)


@contextmanager
def progress(label: str, *, shown: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Yields `advance(done, total)`, which draws a bar if standard error is a terminal."""
    if not (shown and sys.stderr and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn(label, markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.completed:,.0f}"),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
