"""What a file holds: one record, a record for each section, or none."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from memory_protocol import rules
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType
from memory_providers._files import _format, _memory_md, _names
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode
from memory_providers._files._folder import IGNORE_FILE, Folder, Snapshot
from memory_providers._files._sections import Outline
from memory_providers._files._values import read_word

_DATE = re.compile(r"(?<![\d.])((?:19|20)\d\d)([-_./]?)([01]\d)\2([0-3]\d)(?!\d)")
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class Source(NamedTuple):
    """One record as its file states it. Its id is the one that it asks for."""

    place: str
    file: Snapshot
    record: MemoryRecord
    document: Document
    implied: _format.Implied
    context: str = ""
    """The headings that a section stands under."""

    @property
    def is_section(self) -> bool:
        return "//" in self.place

    @property
    def seen(self) -> datetime:
        return _time_of(self.file)


def sources_in(folder: Folder, path: str, file: Snapshot) -> tuple[list[Source], list[str]]:
    """A file's records, and remarks on it. Raises `Unreadable` for one that should be named."""
    if path.endswith(IGNORE_FILE):
        return [], []
    if _names.is_conflict_copy(path) and not folder.only:
        raise Unreadable("it is a sync conflict copy; merge it into the original and delete it")
    if file.problem:
        raise Unreadable(file.problem)
    saved = decode(file.data)
    guess = f"is not valid UTF-8, so it is read as {saved.codec}; save it as UTF-8 to be sure"
    remarks = [guess] if saved.guessed else []
    if _names.is_index(path) or (folder.only and not _format.states(Document(saved.text), "type")):
        remarks += _memory_md.remarks_on(file) if _names.is_index(path) else []
        return _sections(folder, path, file, saved.text, remarks), remarks
    document, seen = Document(saved.text), _time_of(file)
    claim = _names.claimed_id(path, _format.stated_id(document))
    implied = _implied(folder, path, document) | {"name": claim}
    record, assumed = _format.read_record(document, claim, seen, seen, implied)
    return [Source(path, file, record, document, implied)], remarks + assumed


def outline_of(path: str, text: str) -> Outline:
    return Outline(text, is_index=_names.is_index(path))


def date_in(name: str) -> datetime | None:
    """The day in a path or a heading, as its midnight in UTC."""
    for found in reversed(list(_DATE.finditer(name))):
        with suppress(ValueError):
            return datetime(int(found[1]), int(found[3]), int(found[4]), tzinfo=UTC)
    return None


def _implied(folder: Folder, path: str, document: Document) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if day := date_in(path):
        implied["created_at"] = day
    if any(read_word(raw).lower() == "true" for raw in document.values("alwaysApply")):
        implied["pinned"] = True
    # A daily note and the files of Cursor, basic-memory and Obsidian lack a type by design.
    if day or path.endswith(".mdc") or document.values("permalink") or _is_in_vault(folder.root):
        implied["type"] = MemoryType.PROJECT
    return implied


def _sections(
    folder: Folder, path: str, file: Snapshot, text: str, remarks: list[str]
) -> list[Source]:
    outline, seen, sources = outline_of(path, text), _time_of(file), []
    for slug, section in outline.sections.items():
        if not section.prose:
            continue
        *above, title = section.headings or [_names.stem_of(path)]
        day = date_in(" ".join([path, *section.headings]))
        record = MemoryRecord(
            id=slug if folder.only else f"memory--{slug}".encode()[:150].decode(errors="ignore"),
            type=MemoryType.PROJECT,
            scope=MemoryScope.PROJECT,
            content=outline.content(slug),
            title=title[: rules.MAX_TITLE_CHARACTERS],
            created_at=day or seen,
            updated_at=seen,
            date_estimated=not day,
        )
        try:
            rules.check_limits(record)
        except InvalidArgument as error:
            remarks.append(f"was skipped under the heading {title[:60]!r}: its {error}")
        else:
            place = f"{path}//{slug}"
            sources.append(Source(place, file, record, Document(""), {}, " ".join(above)))
    return sources


@lru_cache(maxsize=16)
def _is_in_vault(root: Path) -> bool:
    return any(os.path.isdir(folder / ".obsidian") for folder in (root, *root.parents))


def _time_of(file: Snapshot) -> datetime:
    return datetime.fromtimestamp(min(max(file.modified, 0), _LATEST), UTC)
