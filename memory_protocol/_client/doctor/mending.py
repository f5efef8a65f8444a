"""Carries out a mend, and says how to take it back."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from memory_protocol._client.doctor.findings import Action, Mend
from memory_protocol._client.memory import Memory
from memory_protocol._support.secrets import mask_secrets
from memory_protocol.errors import Conflict, Unsupported
from memory_protocol.model import Change, MemoryRecord
from memory_protocol.rules._links import extract_links
from memory_protocol.rules._tokens import count_tokens

_PART_TOKENS = 1000
_CHANGES_OF_A_MEND = 2
_LINK_OR_CODE = re.compile(r"(?s:```.*?```)|`[^`\n]+`|\[\[([^\[\]\n|#]+)([^\[\]\n]*)\]\]")
# From the best place to cut to the worst. None takes anything out.
_SEAMS = (r"(?<=\n)(?=#{1,6} )", r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.。] )", r"(?<= )", r"")


def apply(memory: Memory, mend: Mend) -> list[Change]:
    """Returns the changes that it made, the oldest first. `memory` should be `undoable`."""
    before = _latest(memory, mend.id)
    created = []
    match mend.action:
        case Action.ARCHIVE | Action.RESTORE:
            memory.adjust(mend.id, archived=mend.action == Action.ARCHIVE)
        case Action.PIN | Action.UNPIN:
            memory.adjust(mend.id, pinned=mend.action == Action.PIN)
        case Action.SUPERSEDE:
            memory.adjust(mend.id, superseded_by=mend.new)
        case Action.DELETE:
            memory.delete(mend.id)
        case Action.RELINK:
            _rewrite(memory, mend.id, lambda text: _relinked(text, mend.old, mend.new))
        case Action.REPLACE:
            whole = re.compile(rf"(?<![\w-])(?<!\w/){re.escape(mend.old)}(?!\w)")
            _rewrite(memory, mend.id, lambda text: whole.sub(lambda _: mend.new, text))
        case Action.MASK:
            _mask(memory, memory.get(mend.id))
        case Action.SPLIT:
            created = _split(memory, memory.get(mend.id))
    own = takewhile(lambda change: change not in before, _latest(memory, mend.id))
    return [change for id in created for change in _latest(memory, id)[:1]] + [*own][::-1]


def _latest(memory: Memory, id: str) -> list[Change]:
    with suppress(Unsupported):
        return list(memory.changes(id, limit=_CHANGES_OF_A_MEND))
    return []


def _update(memory: Memory, record: MemoryRecord, content: str, **fields: Any) -> None:
    memory.update(record.id, content, expected_version=record.version, **fields)
    if record.archived:  # New text brings a record back, which a mend must not.
        memory.adjust(record.id, archived=True)


def _rewrite(memory: Memory, id: str, change: Callable[[str], str]) -> None:
    record = memory.get(id)
    if (content := change(record.content)) == record.content:
        raise Conflict(f"the text of {id!r} does not hold what was to be mended; edit it by hand")
    _update(memory, record, content)


def _relinked(text: str, name: str, target: str) -> str:
    def mended(found: re.Match[str]) -> str:
        if not found[1] or extract_links(found[0]) != (name,):
            return found[0]
        return f"[[{target}{found[2]}]]" if target else found[2].partition("|")[2] or found[1]

    return _LINK_OR_CODE.sub(mended, text)


def _mask(memory: Memory, record: MemoryRecord) -> None:
    _update(
        memory,
        record,
        mask_secrets(record.content),
        title=mask_secrets(record.title),
        summary=mask_secrets(record.summary),
        tags=map(mask_secrets, record.tags),
        payload=mask_secrets(record.payload),
    )


def _split(memory: Memory, record: MemoryRecord) -> list[str]:
    """The record keeps its first part and links to the rest. It is cut last, so nothing is lost."""
    first, *rest = _parts(record.content)
    ids = [
        memory.record(
            part,
            type=record.type,
            scope=record.scope,
            id=f"{record.id}-part-{number}",
            title=f"{record.title[:200] or record.id}, part {number}",
            tags=record.tags,
            metadata=record.metadata,
            expires_at=record.expires_at,
        ).id
        for number, part in enumerate(rest, 2)
    ]
    if ids:
        links = ", ".join(f"[[{id}]]" for id in ids)
        content = f"{first.rstrip()}\n\nContinued in {links}."
        _update(memory, record, content)
    return ids


def _parts(text: str) -> list[str]:
    parts, room = [""], _PART_TOKENS
    for piece in _pieces(text, _SEAMS):
        if (tokens := count_tokens(piece)) > room and parts[-1].strip() and piece.strip():
            parts.append("")
            room = _PART_TOKENS
        parts[-1] += piece
        room -= tokens
    return parts


def _pieces(text: str, seams: tuple[str, ...]) -> Iterator[str]:
    if count_tokens(text) <= _PART_TOKENS:
        yield text
        return
    for piece in filter(None, re.split(seams[0], text)):
        yield from _pieces(piece, seams[1:])
