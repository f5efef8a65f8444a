"""When each host last ran the hook, and what that has cost."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from memory_protocol._agents.host import conversations_dir, note_to_write


def note_run(host: str, tokens: int) -> None:
    """One appended line, so that hooks that run at once lose nothing."""
    with suppress(OSError), note_to_write(f"runs-{host}").open("ab") as file:
        file.write(b"\n%d %d" % (time.time(), tokens))


def runs_of(host: str) -> list[tuple[datetime, int]]:
    """The time of each run, and the tokens that it added."""
    runs = []
    with suppress(OSError):
        for line in (conversations_dir() / f"runs-{host}").read_bytes().splitlines():
            with suppress(ValueError, OverflowError):
                at, tokens = map(int, line.split())
                runs.append((datetime.fromtimestamp(at, UTC), tokens))
    return runs


def note_capture(host: str, failure: str = "") -> None:
    """Nobody waits for a capture, so this is how a failure comes to light."""
    with suppress(OSError):
        note_to_write(f"capture-{host}").write_text(failure, "utf-8", "replace")


def capture_failure(host: str) -> str:
    with suppress(OSError):
        return (conversations_dir() / f"capture-{host}").read_text("utf-8", "replace")
    return ""
