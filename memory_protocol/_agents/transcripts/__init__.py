"""Reads the agents' transcripts: what the person typed, final answers, and compaction summaries.

A format is one module here and one row of `FORMATS`.
"""

import json
import re
from pathlib import Path
from typing import Protocol

from memory_protocol._agents.transcripts import claude_code, codex, gemini, opencode
from memory_protocol._agents.transcripts.talk import Conversation, Row
from memory_protocol._support.log import warn
from memory_protocol._support.text_files import decode_text, marked_encoding
from memory_protocol.errors import InvalidArgument


class Format(Protocol):
    def recognises(self, row: Row) -> bool: ...

    def read(self, rows: list[Row], path: Path) -> Conversation: ...


FORMATS: dict[str, Format] = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
}


def conversations_in(path: Path) -> list[Conversation]:
    """Whose transcript it is, is told by its content."""
    with path.open("rb") as file:
        if (start := file.read(16)) == b"SQLite format 3\0":
            return opencode.read_database(path)
        rows, unread = rows_in(decode_text(_uncut(start + file.read()), str(path)))
    known = next((f for row in rows for f in FORMATS.values() if f.recognises(row)), None)
    if not known and unread:
        raise InvalidArgument(f"{path} is no transcript: it is neither JSON nor JSON Lines")
    if not known:
        raise InvalidArgument(f"{path} holds no conversation of {', '.join(FORMATS)}")
    if unread:
        warn(f"{path}: skipped what is not JSON, on line {', '.join(map(str, unread[:5]))}")
    conversation = known.read(rows, path)
    return [conversation._replace(id=conversation.id or path.stem)]


def rows_in(text: str) -> tuple[list[Row], list[int]]:
    """One JSON value, or one a line; and the numbers of the lines that were not."""
    values, unread = [], []
    try:
        values = whole if isinstance(whole := json.loads(text), list) else [whole]
    except (ValueError, RecursionError):
        # A running agent may be half way through a line, and a crash can leave one so.
        for number, line in enumerate(re.split("\r\n?|\n", text), 1):
            try:
                values.append(json.loads(line.strip("\ufeff\x1a\t ,") or "null"))
            except (ValueError, RecursionError):
                unread.append(number)
    return [value for value in values if isinstance(value, dict)], unread


def _uncut(data: bytes) -> bytes:
    """One line that breaks off inside a character must not make the rest look like a code page."""
    if marked_encoding(data[:4]):
        return data
    return re.sub(rb"(?m)[\xc2-\xf4][\x80-\xbf]{0,2}$", b"", data)  # No line of JSON ends so.
