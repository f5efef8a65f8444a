"""Changes part of a record's text, without losing what another writer changes meanwhile."""

from typing import Any

from memory_protocol._client.memory import Memory
from memory_protocol.errors import Conflict, InvalidArgument
from memory_protocol.model import RecordResult

_ATTEMPTS = 20


def edit(
    memory: Memory,
    id: str,
    text: str,
    *,
    replacing: str = "",
    review: bool = False,
    expected_version: str = "",
    **fields: Any,
) -> RecordResult:
    """Put `text` in the place of the passage `replacing` or, with none, on a new last line.

    Under `review`, an update that already waits is built on, as this one takes its place.
    """
    for _ in range(_ATTEMPTS):
        record = memory.get(id)
        waiting = record.revision if review else None
        content = (waiting or record).content
        content = _replaced(content, replacing, text) if replacing else _appended(content, text)
        version = expected_version or ("" if waiting else record.version)
        try:
            return memory.update(id, content, expected_version=version, **fields)
        except Conflict:
            if expected_version:
                raise
    raise Conflict(f"{id!r} keeps being changed by someone else: try again")


def _appended(content: str, text: str) -> str:
    return f"{content}{text}" if content.endswith("\n") else f"{content}\n{text}"


def _replaced(content: str, old: str, new: str) -> str:
    start = content.find(old)
    if start < 0:
        raise InvalidArgument("nothing was changed: the text to replace is not in the note")
    if content.find(old, start + 1) >= 0:
        raise InvalidArgument(
            "nothing was changed: the text to replace is there more than once, so quote more of it"
        )
    return content.replace(old, new)
