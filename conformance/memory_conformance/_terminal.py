"""A run as a person reads it: a bar while it goes, then what is wrong and how to see it again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from memory_conformance._formats import by_part, headline, printable, tally
from memory_conformance._report import Outcome, Report, Result
from memory_conformance._requirements import CORE, RULINGS, SEMANTIC, STORE

_SCRIPT_LINES = 12
_FULLY_SHOWN = 5
_EXPECTED_SKIPS = ("the provider d", "the store itself")
_STYLES = {Outcome.FAILED: "bold red", Outcome.WARNED: "yellow", Outcome.KNOWN: "yellow"}


@contextmanager
def progress_bar() -> Iterator[Callable[[Result, int], None]]:
    """On standard error, and only if that is a terminal."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Connecting", total=None)
        yield lambda result, total: bar.update(
            task, description=f"{result.requirement:<10}", advance=1, total=total
        )


def show(report: Report, again: str, verbose: bool = False) -> None:
    """`again` is the command that ran it, without `--only` and `--seed`."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def say(text: str = "", style: str = "") -> None:
        console.print(printable(text), style=style)

    if report.results:
        provider = f"{report.provider} {report.provider_version}".strip() or "A provider"
        say(f"{provider} at {report.target}, against specification {report.spec_version}\n")
    _show_faults(report, say, again, verbose)
    _show_parts(report, say, verbose)
    _show_timings(report, say)
    if report.left_behind:
        say(f"Test records that could not be removed: {', '.join(report.left_behind):.300}")
    for problem in report.problems:
        say(problem, "yellow")
    if report.results:
        levels = f": {', '.join(report.levels)}" if report.levels and not report.exit_code else ""
        style = "bold red" if report.exit_code else "bold green"
        say(f"{headline(report)}{levels} (seed {report.seed}, {report.seconds:.1f} s)", style)


def _show_faults(report: Report, say: Callable[..., None], again: str, verbose: bool) -> None:
    """One fault often breaks many checks. A few tell the story, and a store's own tell it best."""
    told: set[str] = set()
    untold: dict[Outcome, list[str]] = defaultdict(list)
    for result in sorted(report.having(*_STYLES), key=_most_telling_first):
        outcome, id = result.outcome, result.requirement
        is_brief = outcome == Outcome.KNOWN and not verbose
        if not (verbose or is_brief) and (result.message in told or len(told) == _FULLY_SHOWN):
            untold[outcome].append(id)
            continue
        say(f"{outcome.upper()} {id} ({result.level})", _STYLES[outcome])
        say(f"  {result.message}")
        if not is_brief:
            told.add(result.message)
            say(f"  Rule: {result.text}", "dim")
            if lines := result.script if verbose else _last_calls(result):
                heading = "Calls:" if lines == result.script else "Last calls (-v shows more):"
                say("\n    ".join((f"  {heading}", *lines)), "dim")
            only = ",".join(filter(None, (id, result.seen_in)))
            say(f"  Again: {again} --only {only} --seed {report.seed}", "dim")
        say()
    for outcome, ids in untold.items():
        say(f"{outcome.upper()} too (-v says why): {', '.join(dict.fromkeys(ids))}\n")


def _most_telling_first(result: Result) -> tuple[bool, bool]:
    return result.outcome != Outcome.FAILED, result.part != STORE


def _last_calls(result: Result) -> tuple[str, ...]:
    """Less the Gets of records that the failure is not about, which would crowd out the writes."""

    def matters(line: str) -> bool:
        got = re.match(r"provider\.get_record\(.*?\bid=('.+?')", line)
        return not got or got[1] in result.message

    return (*filter(matters, result.script[:-1]), *result.script[-1:])[-_SCRIPT_LINES:]


def _show_parts(report: Report, say: Callable[..., None], verbose: bool) -> None:
    undeclared = []
    for part, results in by_part(report).items():
        if all(result.message.endswith(f"does not declare {part}") for result in results):
            undeclared.append(part)
            continue
        is_all_skipped = all(result.outcome == Outcome.SKIPPED for result in results)
        if part in (STORE, SEMANTIC) and is_all_skipped and not verbose:
            continue
        say(f"{part:<12} {tally(results)}{' (these bind no one)' if part == RULINGS else ''}")
        notes = (
            f"    {r.requirement} {r.outcome}: {r.message}"
            for r in results
            if r.outcome in (Outcome.SKIPPED, Outcome.DIFFERS)
            and (verbose or (part == CORE and not r.message.startswith(_EXPECTED_SKIPS)))
        )
        for note in dict.fromkeys(notes):
            say(note, "dim")
    if undeclared:
        say(f"Not declared: {', '.join(undeclared)}", "dim")
    if report.results:
        say()


def _show_timings(report: Report, say: Callable[..., None]) -> None:
    if report.timings:
        records = report.timings[0].records
        say(f"Median times, with {f'{records:,}' if records else 'few'} records:")
        for timing in report.timings:
            say(f"    {timing.call:<20}{timing.milliseconds:>8.1f} ms")
    if report.timings or report.advice:
        say(report.advice and f"{report.advice}\n")
