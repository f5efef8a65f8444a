"""`MEMORY.md`, the list of contents that coding agents load. Only our own lines change."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from memory_protocol.model import MemoryRecord
from memory_providers._files._encoding import Unreadable, decode, encode
from memory_providers._files._folder import Folder, Snapshot

NAME = "MEMORY.md"

_LOADED_LINES = 200
_LOADED_BYTES = 25_000
_LABEL_CHARACTERS = 80
_HINT_CHARACTERS = 120
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_ENTRY = re.compile(r"[-*+] \[(?:[^\\\]]++|\\.)*+\]\((?:\./)?([^()]++)\)(?: [—–-] .*+)?\s*+")
_LINK = re.compile(r"\]\((?:\./)?([^()\r\n]++)\)")
_ESCAPED_IN_TARGET = re.compile(r"[\s()<>#%\\]")
_ESCAPED_IN_TEXT = re.compile(r"[\\\[\]]")


class Change(NamedTuple):
    """What became of one file. `old` is None for a new file, and `new` for a deleted one."""

    old: MemoryRecord | None
    new: MemoryRecord | None


def revise(folder: Folder, index: str, changes: Mapping[str, Change]) -> Snapshot | None:
    """Bring one index in step with changed files, given by their paths from that index."""
    existing = folder.read(index) if folder.exists(index) else None
    if existing and existing.problem:
        raise Unreadable(existing.problem)
    saved = decode(existing.data if existing else b"")
    revised = _revised(saved.text, changes)
    if revised == saved.text:
        return None
    data = encode(revised, saved)
    if existing:
        return folder.overwrite(index, data)
    return folder.create(index, data) or revise(folder, index, changes)


def remarks_on(index: Snapshot) -> list[str]:
    if len(index.data) <= _LOADED_BYTES and len(index.data.splitlines()) <= _LOADED_LINES:
        return []
    return [
        f"is past the {_LOADED_LINES} lines or 25 KB that a coding agent loads by itself; "
        "Recall does not depend on it"
    ]


def _revised(text: str, changes: Mapping[str, Change]) -> str:
    targets = {spelling: path for path in changes for spelling in (path, _target(path))}
    # Most writes add a file that the index has never heard of, and need not read it by line.
    mentioned = len(targets) > 8 or any(target in text for target in targets)
    kept, listed = [], set()
    for line in _LINE.findall(text) if mentioned else ():
        paths = [targets[target] for target in _LINK.findall(line) if target in targets]
        listed.update(paths)
        if paths and _ENTRY.fullmatch(line) and len(_LINK.findall(line)) == 1:
            line = _revised_entry(line, paths[0], changes[paths[0]])
        kept.append(line)
    text = "".join(kept) if mentioned else text
    added = [
        _entry(path, change.new)
        for path, change in changes.items()
        if change.new and not change.old and path not in listed
    ]
    if not added:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = newline if text and not text.endswith(("\r", "\n")) else ""
    return text + gap + newline.join(added) + newline


def _revised_entry(line: str, path: str, change: Change) -> str:
    words = line.rstrip("\r\n")
    if change.new is None:
        return ""
    if change.old and words != _entry(path, change.old):
        return line  # Someone wrote this hint, so it stays.
    return _entry(path, change.new) + line[len(words) :]


def _entry(path: str, record: MemoryRecord) -> str:
    label = _one_line(record.title, _LABEL_CHARACTERS) or _one_line(record.id, _LABEL_CHARACTERS)
    hint = _one_line(record.summary or record.content, _HINT_CHARACTERS)
    return f"- [{label}]({_target(path)})" + (f" — {hint}" if hint else "")


def _target(path: str) -> str:
    return _ESCAPED_IN_TARGET.sub(lambda c: "".join(f"%{b:02X}" for b in c[0].encode()), path)


def _one_line(text: str, limit: int) -> str:
    words = " ".join(text[: 4 * limit].split())
    if not words.isprintable():
        words = "".join(filter(str.isprintable, words)).strip()
    if len(words) > limit:
        words = words[:limit].rsplit(" ", 1)[0] + "…"
    return _ESCAPED_IN_TEXT.sub(r"\\\g<0>", words).replace("](", "] (")
