"""Finds the prompts that a Claude Code user has taken back by rewinding.

Each row of its transcript names the one that it follows, and a rewind starts a new branch. The
branch is written only after the hook has answered its first prompt, so it is seen from the next.
"""

import json
import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def abandoned_prompts(transcript: str, checked: int, earliest: int) -> list[int]:
    """Where each abandoned prompt is, back to `earliest`. No branch before `checked` is new."""
    abandoned, wanted = [], None
    for position, row in _rows_backwards(transcript, earliest):
        if wanted is None or row["uuid"] == wanted:
            if position < checked:
                break
            wanted = row.get("parentUuid") or ""
        elif row.get("type") == "user" and not (row.get("isMeta") or "toolUseResult" in row):
            abandoned.append(position)
    return abandoned


def _rows_backwards(path: str, earliest: int) -> Iterator[tuple[int, dict[str, Any]]]:
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data)
        while end > earliest:
            start = data.rfind(b"\n", 0, end - 1) + 1
            if data.find(b'"parentUuid"', start, end) >= 0:
                with suppress(ValueError):
                    row = json.loads(data[start:end])
                    if isinstance(row, dict) and row.get("uuid") and not row.get("isSidechain"):
                        yield start, row
            end = start
