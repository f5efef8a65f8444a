"""What one conversation has been shown, so that nothing comes twice."""

from collections.abc import Iterable
from contextlib import suppress

from memory_protocol._agents.host import conversations_dir
from memory_protocol._support.log import warn
from memory_protocol.rules._derive import digest


class Shown:
    """An append-only file of `ContextResult.marks`, one a line. It holds no note's text."""

    def __init__(self, session: str) -> None:
        self._path = conversations_dir() / f"shown-{digest(session)}" if session else None
        self.marks: tuple[str, ...] = ()
        if self._path:
            with suppress(OSError):
                self.marks = tuple(self._path.read_text("ascii", errors="ignore").split())

    def add(self, marks: Iterable[str]) -> None:
        if not self._path or not (lines := "".join(f"\n{mark}" for mark in marks)):
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(lines.encode())
        except OSError as error:
            warn(f"cannot note what was shown, so it may be shown again: {error}")

    def clear(self) -> None:
        self.marks = ()
        if self._path:
            with suppress(OSError):
                self._path.unlink()
