"""The bytes that make a file state a record, with all else in it left as it is."""

from contextlib import suppress

from memory_protocol.errors import Conflict, FailedPrecondition
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended
from memory_providers._files import _format, _notes
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode, encode
from memory_providers._files._folder import Folder, Snapshot
from memory_providers._files._keepsakes import Keepsake
from memory_providers._files._sources import Source, outline_of, sources_in


def edited_file(source: Source, old: MemoryRecord, new: MemoryRecord) -> bytes:
    if not _format.differs_in_file(old, new):
        return source.file.data
    saved = decode(source.file.data)
    document = Document(saved.text)
    # A file of another tool's gains no date: its note has it.
    dating = _format.states(document, "type") or not _notes.needs_dates(source)
    _format.edit_document(document, old, new, source.implied, dating=dating)
    return encode(document.text, saved)


def restored_file(
    folder: Folder, kept: Keepsake, record: MemoryRecord, edited_to: MemoryRecord | None = None
) -> bytes | None:
    """The kept bytes of `record`, with whatever has happened to it beside the change since.

    With `edited_to`, what an update to that record makes of them.
    """
    with suppress(Unreadable, FailedPrecondition, ValueError):
        [source], _ = sources_in(folder, kept.place, Snapshot(kept.data))
        stated = source.record
        if stated.date_estimated:
            stated = amended(stated, created_at=record.created_at)
        if _notes.needs_dates(source):
            stated = amended(stated, updated_at=record.updated_at)
        return edited_file(source, stated, edited_to or record)
    return None


def edited_section(
    place: str,
    data: bytes,
    old: MemoryRecord | None,
    new: MemoryRecord | None,
    kept: Keepsake | None,
) -> bytes:
    """The file with one section's note changed, taken out or put back."""
    path, _, slug = place.partition("//")
    saved = decode(data)
    outline = outline_of(path, saved.text)
    if outline.content(slug) != (old.content if old else ""):
        raise Conflict(f"{path} is being edited; try again")
    if kept and kept.place == place:
        outline.put_back(slug, kept.start, kept.data.decode())
    content = new.content if new else ""
    if slug in outline.sections and outline.content(slug) != content:
        outline.set_content(slug, content)
    if new and (outline.content(slug) != content or (old and old.title != new.title)):
        raise FailedPrecondition(
            f"{new.id!r} is one section of {path}, so it cannot take a new title, a heading, "
            "an index line or blank lines around its text; edit the file by hand"
        )
    return data if outline.text == saved.text else encode(outline.text, saved)
