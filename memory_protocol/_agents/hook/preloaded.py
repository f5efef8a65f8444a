"""What Claude Code gives its model by itself: the top of its folder's `MEMORY.md`."""

from contextlib import suppress
from pathlib import Path

from memory_protocol._client.memory import Memory
from memory_protocol._client.mounts.configuration import CLAUDE_CODE
from memory_protocol._engine.context.page import mark_of, pointer_mark
from memory_protocol.errors import NotFound
from memory_protocol.model import ContextResult

_LINES, _BYTES = 200, 25_000
_SECTION = "memory--"  # How the id of a note that is written in that file begins.


def loaded_by_claude_code(memory: Memory, said: ContextResult) -> set[str]:
    """The marks of those notes of `said` that the model has already."""
    marks = set()
    folders = [m.url for m in getattr(memory.provider, "mounts", ()) if m.name == CLAUDE_CODE]
    for id in (note.id for note in said.notes if folders and note.id.startswith(_SECTION)):
        with suppress(OSError, NotFound):
            lines = Path(folders[0], "MEMORY.md").read_bytes()[:_BYTES].splitlines(True)[:_LINES]
            record = memory.get(id)
            last_line = record.content.strip().rpartition("\n")[2]
            if record.mount == CLAUDE_CODE and last_line in b"".join(lines).decode(errors="ignore"):
                marks |= {mark_of(record), pointer_mark(id)}
    return marks
