"""What a person is told: warnings about files, and errors from the file system."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memory_protocol.errors import FailedPrecondition, MemoryProtocolError, SourceUnavailable

_MAX_LOGGED = 10
_FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)
_MISNAMED = (errno.ENOTDIR, errno.EEXIST, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Log:
    """Logs each warning once, and at most ten at a time."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def warn(self, warnings: Iterable[str]) -> None:
        new = [warning for warning in warnings if warning not in self._said]
        if not new:
            return
        import logging  # Costs a hook a twentieth of its time, and is seldom needed.

        self._said.update(new)
        for warning in bounded(new, _MAX_LOGGED, "; `memp status` lists more"):
            logging.getLogger("memory_protocol").warning("%s", warning)


def bounded(warnings: list[str], limit: int, hint: str = "") -> list[str]:
    """The first warnings, safe to print, and a count of the others."""
    shown = ["".join(map(_printable, warning)) for warning in warnings[:limit]]
    others = len(warnings) - limit
    return [*shown, f"{others:,} more warnings about files{hint}"] if others > 0 else shown


def on_nothing_read(root: Path, ignored: Collection[str]) -> list[str]:
    """A warning for a store with no record in any file, unless it really is empty."""
    if not (names := list(islice(_unread(root), 3))):
        return []
    why = (
        "a .gitignore in it leaves files out"
        if ignored
        else "only .md and .mdc files with text are read, and no name that starts with a dot"
    )
    return [f"{root} is not empty ({', '.join(names)}), but no note could be read: {why}"]


def _unread(root: Path) -> Iterator[str]:
    if root.is_file() and root.stat().st_size:
        yield root.name
    for level, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in (".git", ".memp", ".obsidian"))
        for name in sorted(files):
            path = Path(level, name)
            with suppress(OSError):
                if not name.startswith(".") and _has_more_than_headings(path):
                    yield path.relative_to(root).as_posix()


def _has_more_than_headings(path: Path) -> bool:
    if path.name.lower() != "memory.md" or not path.is_file():
        return True
    with path.open("rb") as file:
        return any(line.strip() and not line.startswith(b"#") for line in file)


def refusal(action: str, path: object, error: OSError) -> MemoryProtocolError:
    """Our error for one of the system's."""
    message = f"cannot {action} {path}: {(error.strerror or str(error)).lower()}"
    if error.errno in _FULL:
        return SourceUnavailable(f"{message}; the disk is full, so free some space and try again")
    if error.errno in _FORBIDDEN:
        return FailedPrecondition(f"{message}; change its permissions, or use another store")
    if error.errno in _MISNAMED:
        return FailedPrecondition(f"{message}; check the path")
    return SourceUnavailable(message)


def _printable(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]
