"""What Claude Code gives its model by itself: the top of its folder's `MEMORY.md`."""

from contextlib import suppress
from pathlib import Path

from memory_protocol._client.memory import Memory
from memory_protocol._client.mounts.configuration import CLAUDE_CODE
from memory_protocol._engine.context.page import mark_of, pointer_mark
from memory_protocol.errors import NotFound

_LINES, _BYTES = 200, 25_000


def loaded_by_claude_code(memory: Memory, ids: list[str]) -> set[str]:
    """The marks of those of these notes that the model has already."""
    marks = set()
    folders = [m.url for m in getattr(memory.provider, "mounts", ()) if m.name == CLAUDE_CODE]
    for id in ids if folders else ():
        with suppress(OSError, NotFound):
            lines = Path(folders[0], "MEMORY.md").read_bytes()[:_BYTES].splitlines(True)[:_LINES]
            record = memory.get(id)
            last_line = record.content.strip().rpartition("\n")[2]
            if record.mount == CLAUDE_CODE and last_line in b"".join(lines).decode(errors="ignore"):
                marks |= {mark_of(record), pointer_mark(id)}
    return marks
