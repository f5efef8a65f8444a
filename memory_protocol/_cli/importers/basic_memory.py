"""A folder of basic-memory's notes. Their facts and relations are text, and stay as they are."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memory_protocol import rules
from memory_protocol._cli.importers.haul import Haul, as_text, list_at
from memory_protocol._support.text_files import decode_text
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryType

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ITS_MARKS = re.compile(
    r"^permalink[ \t]*:|^[-*] \[(?![xX]\])\w[^\]\n]*\] \S|^[-*] \w+ \[\[", re.MULTILINE
)
_CONFLICT_COPY = re.compile(r"\.sync-conflict-\d|conflicted copy.*\d", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_BYTES = 8 * rules.MAX_CONTENT_BYTES


def recognises(folder: Path) -> bool:
    for path in filter(_is_note, _files(folder)):
        with suppress(OSError):
            if _ITS_MARKS.search(_text(path, "")):
                return True
    return False


def read(folder: Path, haul: Haul) -> None:
    for path in _files(folder):
        with haul.at(name := path.relative_to(folder).as_posix()):
            if not _is_note(path):
                haul.leave("a file that is not a Markdown note")
            elif _CONFLICT_COPY.search(name):
                haul.leave("a sync conflict copy")
            else:
                try:
                    _note(path, name, haul)
                except (OSError, InvalidArgument) as error:
                    haul.leave(f"a note that cannot be read: {getattr(error, 'strerror', error)}")


def _note(path: Path, name: str, haul: Haul) -> None:
    header, body = _split(_text(path, name), haul)
    if "\0" in body and not header:
        raise InvalidArgument("it is not text")
    tags = (tag.strip(" #") for item in list_at(header, "tags") for tag in as_text(item).split(","))
    created = _date(header, "created", "created_at", "date") or _date({"": path.stem}, "")
    updated = _date(header, "modified", "updated", "updated_at")
    saved = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()
    title, permalink = (as_text(header.pop(key, "")) for key in ("title", "permalink"))
    type = header.pop("type") if header.get("type") in (*MemoryType, "note") else "note"
    summary = as_text(header.pop("description", ""))
    extras = {key: value for key, value in header.items() if value and key != "tags"}
    # basic-memory searches every key, and here only the summary can do that for them.
    summary = "; ".join(filter(None, [summary, *(f"{k}: {as_text(v)}" for k, v in extras.items())]))
    haul.add(
        extras=extras,
        id=rules.slugify(permalink) or rules.derive_id("", suggestion=name[: -len(".md")]),
        alias=rules.slugify(path.stem),
        type=MemoryType.PROJECT if type == "note" else type,
        title=title or path.stem,
        summary=summary[: rules.MAX_SUMMARY_CHARACTERS],
        content=body.strip("\n").rstrip() or title or path.stem,
        tags=list(filter(None, tags)),
        created_at=created,
        updated_at=updated or created or saved,
        date_estimated=not (created or updated),
    )


def _split(text: str, haul: Haul) -> tuple[dict[str, Any], str]:
    import yaml

    if not (found := _HEADER.match(text)):
        return {}, text
    with suppress(yaml.YAMLError, RecursionError):
        # The base loader makes only strings, lists and dicts. An alias can multiply without end.
        if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(found[1])):
            header = yaml.load(found[1], yaml.BaseLoader) or {}
            if isinstance(header, dict):
                return header, text[found.end() :]
    haul.leave("the keys of a header that is not plain YAML, which stays in the note's text")
    return {}, text


def _date(header: dict[str, Any], *keys: str) -> str | None:
    """Takes it out of `header`. What is no date stays there."""
    for key in keys:
        text = as_text(header.get(key, ""))
        for candidate in (text, *_DAY.findall(text)):
            with suppress(ValueError):
                date = datetime.fromisoformat(candidate).isoformat()
                del header[key]
                return date
    return None


def _files(folder: Path) -> Iterator[Path]:
    for level, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(level, name) for name in sorted(files) if not name.startswith("."))


def _is_note(path: Path) -> bool:
    return path.suffix.lower() == ".md" and path.is_file() and not path.is_symlink()


def _text(path: Path, source: str) -> str:
    with path.open("rb") as file:
        return decode_text(file.read(_MOST_BYTES), source).replace("\r\n", "\n").replace("\r", "\n")
