"""`doctor`."""

import shlex
from collections import Counter
from collections.abc import Sequence

import click

from memory_protocol._cli.display import styled
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import counted, note, one_line, print_json, say
from memory_protocol._client.doctor import Action, Finding, Problem, apply, examine
from memory_protocol._client.memory import Memory
from memory_protocol.errors import NotFound
from memory_protocol.model import Change


@click.command()
@click.option(
    "--mend",
    "chosen",
    multiple=True,
    metavar="KEY",
    help="Mend the finding with this key, or all of a kind, as in `duplicate`. Repeatable.",
)
def doctor(chosen: tuple[str, ...]) -> None:
    """List what needs a person, each with its reason and its mend.

    It finds secrets, unreadable files, contradictions, duplicates, dangling links, missing files,
    and expired, oversized and unused records. Without --mend it changes nothing.
    """
    with open_memory(undoable=bool(chosen)) as memory:
        findings = examine(memory)
        if chosen:
            _mend(memory, _among(findings, chosen))
        elif settings().json:
            print_json({"findings": [_as_json(finding) for finding in findings]})
        else:
            _show(findings)


def _command(finding: Finding) -> str:
    return f"memp doctor --mend {finding.key}" if finding.mend else ""


def _as_json(finding: Finding) -> dict[str, object]:
    told = {"kind": finding.kind, "ids": finding.ids, "reason": finding.reason}
    return told | {"mend": finding.advice, "command": _command(finding), "key": finding.key}


def _show(findings: Sequence[Finding]) -> None:
    for finding in findings:
        styled((finding.kind, "yellow"), "  ", (one_line(" ".join(finding.ids[:1])), "bold"))
        say(f"  {one_line(finding.reason)}")
        styled(f"  {one_line(finding.advice)}  ", (_command(finding), "cyan"))
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(f.kind for f in findings).items())
    note(f"{counted(len(findings), 'finding')}: {kinds}." if findings else "Nothing needs you.")


def _among(findings: Sequence[Finding], chosen: Sequence[str]) -> list[Finding]:
    for key in set(chosen) - {*Problem, *(finding.key for finding in findings)}:
        raise NotFound(
            f"no finding has the key {key!r:.60} now; `memp doctor` lists them, "
            f"and the kinds are {', '.join(Problem)}"
        )
    return [finding for finding in findings if finding.key in chosen or finding.kind in chosen]


def _mend(memory: Memory, findings: Sequence[Finding]) -> None:
    mends = [finding.mend for finding in findings if finding.mend]
    for finding in findings:
        if not finding.mend:
            note(f"Left for you: {finding.reason} {finding.advice}")
    changes: list[Change] = []
    try:
        for mend in sorted(mends, key=lambda mend: list(Action).index(mend.action)):
            changes += (made := apply(memory, mend))
            note(f"{mend.action} {mend.id}: done{'' if made else ', with nothing to undo'}.")
    finally:  # After a failure too, the way back is shown.
        if settings().json:
            print_json({"changes": changes})
        elif changes:
            note("To take it back, in this order:")
            for change in reversed(changes):
                say(f"memp undo {shlex.quote(change.id)}")
    if not findings:
        note("There is nothing of that kind to mend.")
