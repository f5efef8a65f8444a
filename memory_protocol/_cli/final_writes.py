"""The latest command that left no change to undo, so that `memp undo` can say so.

The store keeps no trace of some of them. The note here holds no id and no text.
"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from memory_protocol._cli.options import settings
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import anchored, store_url
from memory_protocol._support.home import cache_dir
from memory_protocol.rules._derive import digest


def note_final_write(memory: Memory, command: str) -> None:
    with suppress(OSError, ValueError):
        _note(memory).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _note(memory).write_text(f"{datetime.now(UTC).isoformat()} {command}", "utf-8")


def final_write_since(memory: Memory, since: datetime) -> str:
    with suppress(OSError, ValueError):
        at, command = _note(memory).read_text("utf-8").split(" ", 1)
        if datetime.fromisoformat(at) > since:
            return command
    return ""


def _note(memory: Memory) -> Path:
    store = anchored(store_url(settings().store))
    return cache_dir() / "final-writes" / digest(store, memory.namespace, memory.caller.project)
