"""`MEMORY.md`, the list of contents that coding agents load. Only our own lines change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import MemoryRecord
from memory_providers._files._cache import Catalog
from memory_providers._files._document import LINE
from memory_providers._files._encoding import Unreadable, decode, encode
from memory_providers._files._folder import Folder, Snapshot

NAME = "MEMORY.md"

_LOADED_LINES = 200
_LOADED_BYTES = 25_000
_LABEL_CHARACTERS = 80
_HINT_CHARACTERS = 120
_ENTRY = re.compile(r"[-*+] \[(?:[^\\\]]++|\\.)*+\]\((?:\./)?([^()]++)\)(?: [—–-] .*+)?\s*+")
_LINK = re.compile(r"\]\((?:\./)?([^()\r\n]++)\)")
_ESCAPED_IN_TARGET = re.compile(r"[\s()<>#%\\]")
_ESCAPED_IN_TEXT = re.compile(r"[\\\[\]]")
_CONFLICT = re.compile(rb"^<{7} ", re.MULTILINE)
# A word that is long or has a digit is particular enough to show where a hint came from.
_TELLING_WORD = re.compile(r"\w{6,}|[^\W\d]*+\d\w*+")

Lines = Mapping[str, Sequence[tuple[int, str]]]
"""By index, the lines that list one file, each after its number."""


class Change(NamedTuple):
    """What became of one file. `old` is None for a new file, and `new` for a deleted one."""

    old: MemoryRecord | None
    new: MemoryRecord | None
    lines: Lines | None = None
    """What to list the file with again, when a change is undone."""


def follow(folder: Folder, catalog: Catalog, changes: Mapping[str, Change]) -> list[str]:
    """Bring the indexes in step with changed files, and return a warning for each that fails."""
    by_index: dict[str, dict[str, Change]] = defaultdict(dict)
    for path, change in changes.items():
        for index, relative in _indexes_over(folder, catalog, path):
            by_index[index][relative] = change
    warnings = []
    for index, its_changes in by_index.items():
        try:
            _revise(folder, catalog, index, its_changes)
        except (Unreadable, MemoryProtocolError) as error:
            # The records are stored, and nothing of ours depends on the index.
            warnings.append(f"{folder.root / index} was not updated: {error}")
    return warnings


def lines_for(folder: Folder, catalog: Catalog, path: str) -> Lines:
    found = {}
    for index, relative in _indexes_over(folder, catalog, path):
        with suppress(Unreadable):
            spellings = {relative, _target(relative)}
            lines = enumerate(LINE.findall(decode(folder.read(index).data).text))
            found[index] = [(at, line) for at, line in lines if _listed_by(line) in spellings]
    return found


def _indexes_over(folder: Folder, catalog: Catalog, path: str) -> Iterator[tuple[str, str]]:
    """The index at the top and one in each subfolder on the way, each with the path from it."""
    for at in () if folder.only else (0, *(slash.end() for slash in re.finditer("/", path))):
        if (index := path[:at] + NAME) not in catalog.signatures:
            index = next((p for p in catalog.signatures if p.lower() == index.lower()), index)
        yield index, path[at:]


def _revise(folder: Folder, catalog: Catalog, index: str, changes: Mapping[str, Change]) -> None:
    existing = folder.read(index) if folder.exists(index) else None
    if existing and existing.problem:
        raise Unreadable(existing.problem)
    saved = decode(existing.data if existing else b"")
    if (revised := _revised(saved.text, index, changes)) == saved.text:
        return
    data = encode(revised, saved)
    if not (file := folder.overwrite(index, data) if existing else folder.create(index, data)):
        _revise(folder, catalog, index, changes)
    elif existing and existing.digest != catalog.digests.get(index):
        catalog.doubt(index)  # It may hold notes that have not been read.
    else:
        catalog.enter(index, file, remarks_on(file))


def remarks_on(index: Snapshot) -> list[str]:
    remarks = []
    if _CONFLICT.search(index.data):
        remarks.append(
            "has an unresolved merge conflict; keep the lines of both sides, and put "
            "`MEMORY.md merge=union` in .gitattributes to have git do so"
        )
    if len(index.data) > _LOADED_BYTES or len(index.data.splitlines()) > _LOADED_LINES:
        remarks.append(
            f"is past the {_LOADED_LINES} lines or 25 KB that a coding agent loads by itself; "
            "Recall does not depend on it"
        )
    return remarks


def _revised(text: str, index: str, changes: Mapping[str, Change]) -> str:
    targets = {spelling: path for path in changes for spelling in (path, _target(path))}
    newline = "\r\n" if "\r\n" in text else "\n"
    mentioned, listed = set[str](), set[str]()
    # Most writes add a file that the index has never heard of, and need not read it by line.
    if len(targets) > 8 or any(target in text for target in targets):
        lines = LINE.findall(text)
        for at, line in enumerate(lines):
            if path := targets.get(_listed_by(line)):
                lines[at] = _revised_entry(line, index, path, changes[path])
                listed.add(path)
            mentioned.update(targets[link] for link in _LINK.findall(line) if link in targets)
        text = "".join(lines)
    added = []
    for path, (old, new, kept) in changes.items():
        if new and not old and kept is None and path not in mentioned:
            added.append(_entry(path, new) + newline)
        elif new and not old and kept and path not in listed:
            for at, line in kept.get(index, ()):
                lines = LINE.findall(text)
                after = "".join(lines[at:])
                text = _ended("".join(lines[:at]), newline)
                text += (_ended(line, newline) if after else line) + after
    return _ended(text, newline) + "".join(added) if added else text


def _ended(text: str, newline: str) -> str:
    return text + newline if text and not text.endswith(("\r", "\n")) else text


def _listed_by(line: str) -> str:
    """The target of a line that is a plain entry, or ""."""
    entry = _ENTRY.fullmatch(line)
    return entry[1] if entry and len(_LINK.findall(line)) == 1 else ""


def _revised_entry(line: str, index: str, path: str, change: Change) -> str:
    old, new, kept = change
    words = line.rstrip("\r\n")
    if new is None:
        return ""
    if old and words != _entry(path, old) and not _quotes_what_went(words, path, old, new):
        return line  # Someone wrote this hint, so it stays.
    earlier = [text.rstrip("\r\n") for _, text in (kept or {}).get(index, ())]
    return (earlier[0] if earlier else _entry(path, new)) + line[len(words) :]


def _quotes_what_went(line: str, path: str, old: MemoryRecord, new: MemoryRecord) -> bool:
    """Whether a hint would keep alive what an update took out: a secret, or an old value."""
    before, after = (f"{r.title} {r.summary} {r.content} {path}".lower() for r in (old, new))
    return any(word in before and word not in after for word in _TELLING_WORD.findall(line.lower()))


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
