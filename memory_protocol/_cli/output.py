"""Everything that is printed passes through here, so that stored text stays text."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from memory_protocol._cli.options import settings
from memory_protocol.rules._days import day_of, is_whole_day

# Control characters, line separators, the overrides that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = re.compile(r"(?:\r?\n|\t)[ \t\n]*")
_NAMED = 5


def safe(text: str) -> str:
    """`text` with whatever a terminal would act on spelled out. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe(_BREAKS.sub(" ", text))


def on_terminal() -> bool:
    return sys.stdout.isatty()


def say(text: str = "") -> None:
    """Print to standard output."""
    print(safe(text), flush=True)


def note(text: str) -> None:
    """Print one line to standard error, where it stays out of a script's way."""
    if sys.stderr:
        with suppress(OSError):
            print(one_line(text), file=sys.stderr, flush=True)


def agrees(question: str) -> bool:
    # click.confirm writes part of its prompt to standard output, which --json must have alone.
    note(question)
    return bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")


def report(result: object, text: str) -> None:
    """Print `result` under `--json`, and else `text`."""
    if settings().json:
        print_json(result)
    else:
        say(text)


def print_json(result: object) -> None:
    """Print a model value, or plain dicts and lists of them, as one line of JSON."""
    from memory_protocol.model import to_json

    print(json_line(to_json(result)))


def stream_json(field: str, items: Iterable[object]) -> None:
    """Print `{field: [items]}` an item a line, holding one at a time.

    A failure part-way leaves the brackets open, so that no reader takes a part for the whole.
    """
    from memory_protocol.model import to_json

    opening, started = f'{{"{field}": [', False
    for item in items:
        sys.stdout.write(f"{',' if started else opening}\n{json_line(to_json(item))}")
        started = True
    print("\n]}" if started else opening + "]}")


def json_line(value: object) -> str:
    # Windows shells recode what they redirect, and only ASCII survives that.
    if os.name == "nt" or (sys.stdout.encoding or "").lower() not in ("utf-8", "utf8"):
        return json.dumps(value)
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], total: int) -> str:
    """The first few of `names`, and how many of `total` go unnamed."""
    named = names[:_NAMED]
    return ", ".join(named) + (f" and {total - len(named):,} more" if total > len(named) else "")


def local_day(at: datetime) -> str:
    return day_of(at).isoformat()


def local_time(at: datetime) -> str:
    if is_whole_day(at.timestamp()):
        return local_day(at)
    with suppress(OverflowError, ValueError, OSError):
        at = at.astimezone()
    return at.isoformat(" ", "minutes")[:16]
