"""What the host that started this process says about its project and its conversation."""

import os
import time
from contextlib import suppress
from pathlib import Path

from memory_protocol._support.atomic import write_atomically
from memory_protocol._support.home import cache_dir

_KEPT_SECONDS = 90 * 86_400
ERASED = "erased-"
"""Begins the name of a note that is kept for good."""


def host_directory(directory: str = "") -> str:
    """The folder that the host works in, which may not be the one that it started us in."""
    return os.environ.get("CLAUDE_PROJECT_DIR") or directory or "."


def conversations_dir() -> Path:
    """Small notes about conversations in progress. The name carries their format's version."""
    return cache_dir() / "conversations-1"


def note_to_write(name: str) -> Path:
    """A path in that folder, which is made for it."""
    (folder := conversations_dir()).mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name


def announce_session(host_pid: int, session: str) -> None:
    """Tell the MCP server of the same host, whose environment goes stale after `/clear`."""
    with suppress(OSError):
        write_atomically(note_to_write(f"host-{host_pid}"), session.encode(), durable=False)
        for note in os.scandir(conversations_dir()):
            is_old = time.time() - note.stat().st_mtime > _KEPT_SECONDS
            if is_old and not note.name.startswith(ERASED):
                os.unlink(note)


def announced_session(host_pid: int, since: float) -> str:
    """The conversation that the host has started since then, if any."""
    note = conversations_dir() / f"host-{host_pid}"
    with suppress(OSError, UnicodeError):
        if note.stat().st_mtime >= since:  # An older note may be another process's with that id.
            return note.read_text(encoding="utf-8")
    return ""
