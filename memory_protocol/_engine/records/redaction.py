"""Takes out of a lesson what it has from one source, and leaves the rest."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from memory_protocol._engine.records import wording
from memory_protocol._engine.records.changes import fingerprint
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, Revision
from memory_protocol.rules._derive import amended, complete, digest, texts_of
from memory_protocol.rules._ids import with_suffix
from memory_protocol.rules._limits import MAX_SUMMARY_CHARACTERS, MAX_TITLE_CHARACTERS
from memory_protocol.rules._terms import index_terms

_ERASED = "…"
"""No longer than any word, so that a text within its limit stays so."""
_WORD = re.compile(r"[^\W_]+")
_WORD_OR_LINK = re.compile(r"\[\[[^\]\n]*\]\](?: \(\d{4}-\d\d-\d\d\))?|(?P<word>[^\W_]+)")
_GAPS = re.compile(rf"{_ERASED}(?:[ -]*{_ERASED})+")


def words_from(sources: Iterable[MemoryRecord], lessons: Sequence[MemoryRecord]) -> list[str]:
    """The words of `lessons` that `sources` hold too. A quotation may have cut one short."""
    if not lessons:
        return []
    said = _all_of(sources)
    words = {word for word in _WORD.findall(_all_of(lessons)) if len(word) > 1} - wording.OWN_WORDS
    return sorted(w for w in words if w in said and (index_terms(w) or not w.isalpha()))


def as_quoted(id: str, lesson: MemoryRecord) -> MemoryRecord:
    """What a lesson shows of one source, which may be all that is left of it."""
    title = lesson.title if wording.how_written(lesson) and lesson.sources[0] == id else ""
    content = "\n".join(wording.quotations_of(lesson.content, id))
    return MemoryRecord(id=id, type=lesson.type, scope=lesson.scope, content=content, title=title)


def without(
    workspace: Workspace, lesson: MemoryRecord, source: str, words: Collection[str]
) -> MemoryRecord | None:
    """`lesson` less one source, if named, and less those `words` that no other source holds.

    It is None if sleep wrote it and no source is left. Its id changes if that holds such a word.
    """
    sources = tuple(id for id in lesson.sources if id != source)
    how = wording.how_written(lesson)
    if how and not sources:
        return None
    others = workspace.records(sources)
    known = {*_WORD.findall(_all_of(others))}
    gone = {word for word in words if word not in known}

    def cleared(text: MemoryRecord | Revision) -> dict[str, Any]:
        content = wording.without_source(text.content, source, len(sources))
        title = _redacted(text.title, gone)
        if how and others and title != text.title:
            title = wording.title_for(others[0])
        return {
            "content": _redacted(content, gone) or _ERASED,
            "title": title[:MAX_TITLE_CHARACTERS],
            "summary": _redacted(text.summary, gone)[:MAX_SUMMARY_CHARACTERS],
            "tags": tuple(tag for tag in text.tags if _redacted(tag, gone) == tag),
        }

    after = amended(lesson, **cleared(lesson), sources=sources)
    if revision := lesson.revision:
        base = fingerprint(after) if revision.base == fingerprint(lesson) else revision.base
        after = amended(after, revision=replace(revision, **cleared(revision), base=base))
    if (name := _redacted(lesson.id, gone)) != lesson.id:
        stem = "-".join(_WORD.findall(name)) or "lesson"
        mark = digest(lesson.created_at.isoformat(), *sources)[:6]
        after = amended(after, id=with_suffix(stem, mark), alias="")
    if how:
        after = amended(after, receipt=wording.seal(how, after.revision or after))
    return lesson if after == lesson else complete(after, workspace.options.count_tokens)


def _redacted(text: str, gone: Collection[str]) -> str:
    def kept(found: re.Match[str]) -> str:
        return _ERASED if (found["word"] or "").lower() in gone else found[0]

    redacted = _WORD_OR_LINK.sub(kept, text)
    return text if redacted == text else _GAPS.sub(_ERASED, redacted)


def _all_of(records: Iterable[MemoryRecord]) -> str:
    texts: list[str] = []
    for record in records:
        texts += (record.id, *texts_of(record))
        texts += texts_of(record.revision) if record.revision else ()
    return "\n".join(texts).lower()
