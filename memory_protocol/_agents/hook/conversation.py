"""What the hook keeps about a conversation between its events."""

import os
import sys
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from memory_protocol._agents.host import conversations_dir, note_to_write
from memory_protocol._support.log import warn
from memory_protocol.rules._derive import digest

# Among the marks, this begins a turn. The transcript's size at that time follows it.
_TURN = "@"
_LOCK_TRIES, _LOCK_PAUSE = 75, 0.02


class Conversation:
    """One with no id keeps nothing."""

    def __init__(self, id: str) -> None:
        self._shown, self._told = _Marks(id), _Marks(id and f"{id}/told")
        self._unsaved: list[str] = []
        self._notices: dict[str, str] = {}

    @property
    def seen(self) -> tuple[str, ...]:
        """The marks of what the model still has."""
        return tuple(mark for mark in self._shown.marks if not mark.startswith(_TURN))

    def start_afresh(self) -> None:
        self._shown.keep_only(())

    def begin_turn(self, transcript: str) -> None:
        """Forget what was shown in turns that the user has rewound."""
        try:
            size = os.path.getsize(transcript)
        except OSError:
            size = 0
        starts = [int(mark[1:]) for mark in self._shown.marks if _is_turn(mark)]
        self._unsaved = [f"{_TURN}{size}"]
        if not starts:
            return
        if size < starts[-1]:
            lost = {start for start in starts if start >= size}
        else:
            from memory_protocol._agents.hook.rewinding import abandoned_prompts

            prompts = abandoned_prompts(transcript, starts[-1], starts[0])
            lost = {starts[bisect_right(starts, position) - 1] for position in prompts}
        if lost:
            self._shown.keep_only(tuple(_outside(self._shown.marks, lost)))

    def has_told(self, topic: str) -> bool:
        return digest(topic) in self._told.marks

    def tell(self, notices: Mapping[str, str]) -> str:
        """What to say to the user, leaving out each topic that has come up before."""
        self._notices = {topic: said for topic, said in notices.items() if not self.has_told(topic)}
        return " ".join(self._notices.values())

    def delivered(self, marks: Iterable[str]) -> None:
        self._shown.add([*self._unsaved, *marks])
        self._told.add(map(digest, self._notices))


class _Marks:
    """An append-only file of `ContextResult.marks`, one a line. It holds no note's text."""

    def __init__(self, id: str) -> None:
        self._name = id and f"shown-{digest(id)}"
        self.marks: tuple[str, ...] = ()
        with suppress(OSError):
            data = (conversations_dir() / self._name).read_bytes() if id else b""
            self.marks = tuple(data.decode("ascii", "ignore").split())

    def add(self, marks: Iterable[str]) -> None:
        if self._name and (lines := "".join(f"\n{mark}" for mark in marks)):
            try:
                with note_to_write(self._name).open("ab") as file:
                    file.write(lines.encode())
            except OSError as error:
                warn(f"cannot note what was shown, so it may be shown again: {error}")

    def keep_only(self, marks: tuple[str, ...]) -> None:
        if self.marks:
            with suppress(OSError):
                (conversations_dir() / self._name).unlink()
        self.marks = marks
        self.add(marks)


@contextmanager
def one_hook_at_a_time(id: str) -> Iterator[None]:
    """Installed for the user and for the project, two run at once. Neither waits for long."""
    descriptor = None
    if id and sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(note_to_write(f"lock-{digest(id)}"), os.O_CREAT, 0o600)
            for _ in range(_LOCK_TRIES):
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(_LOCK_PAUSE)
    try:
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _is_turn(mark: str) -> bool:
    return mark.startswith(_TURN) and mark[1:].isdecimal()


def _outside(marks: Iterable[str], turns: set[int]) -> Iterator[str]:
    is_kept = True
    for mark in marks:
        if _is_turn(mark):
            is_kept = int(mark[1:]) not in turns
        if is_kept:
            yield mark
