"""When each host last ran the hook, and what that has cost."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from memory_protocol._agents.host import conversations_dir


class Activity(NamedTuple):
    first_run: datetime
    last_run: datetime
    runs: int
    tokens: int


def note_run(host: str, tokens: int) -> None:
    """One appended line, so that hooks that run at once lose nothing."""
    with suppress(OSError):
        conversations_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(conversations_dir() / f"runs-{host}", "ab") as file:
            file.write(b"\n%d %d" % (time.time(), tokens))


def note_capture(host: str, failure: str = "") -> None:
    """Nobody waits for a capture, so this is how a failure comes to light."""
    with suppress(OSError):
        conversations_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        (conversations_dir() / f"capture-{host}").write_text(failure, "utf-8", "replace")


def capture_failure(host: str) -> str:
    with suppress(OSError):
        return (conversations_dir() / f"capture-{host}").read_text("utf-8", "replace")
    return ""


def activity_of(host: str) -> Activity | None:
    runs = []
    with suppress(OSError):
        for line in (conversations_dir() / f"runs-{host}").read_bytes().splitlines():
            with suppress(ValueError, OverflowError):
                at, tokens = map(int, line.split())
                runs.append((datetime.fromtimestamp(at, UTC), tokens))
    if not runs:
        return None
    return Activity(runs[0][0], runs[-1][0], len(runs), sum(tokens for _, tokens in runs))
