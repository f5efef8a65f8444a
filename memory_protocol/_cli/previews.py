"""Shows a change to an agent's settings, asks, and makes it."""

import json
import re
import sys
from collections.abc import Callable, Sequence

import click

from memory_protocol._agents.hosts.entries import Change
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import print_json, say

CREDENTIAL = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=password=)[^&\s'\"]+|(?<=token=)[^&\s'\"]+")


def apply(plan: Callable[[], list[Change]], *, dry_run: bool, yes: bool, done: str) -> None:
    changes = _checked(plan())
    if not settings().json:
        _show(changes)
    if changes and not dry_run:
        if not (yes or settings().json) and sys.stdin and sys.stdin.isatty():
            click.confirm("Make this change?", default=True, abort=True)
            changes = _checked(plan())  # A running agent rewrites its settings often.
        for file in dict.fromkeys(change.file for change in changes):
            file.save()
    if settings().json:
        listed = [
            {"file": str(file.path), "place": place, "before": _masked(old), "after": _masked(new)}
            for file, place, old, new in changes
        ]
        print_json({"changes": listed, "applied": bool(changes) and not dry_run})
    else:
        say("Nothing to change." if not changes else "Nothing was written." if dry_run else done)


def _checked(changes: list[Change]) -> list[Change]:
    for file in {change.file for change in changes}:
        file.check()
    return changes


def _show(changes: Sequence[Change]) -> None:
    for file in dict.fromkeys(change.file for change in changes):
        say(str(file.path))
        for _, place, before, after in (change for change in changes if change.file is file):
            for sign, entry in (("-", before), ("+", after)):
                if entry:
                    say(f"  {sign} {place}: {json.dumps(_masked(entry), ensure_ascii=False)}")


def _masked(value: object) -> object:
    if isinstance(value, dict):
        hidden = ("env", "environment")
        return {key: "***" if key in hidden else _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return CREDENTIAL.sub("***", value) if isinstance(value, str) else value
