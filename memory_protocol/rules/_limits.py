"""The limits of the reference providers, the same on every write path."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, Revision
from memory_protocol.model._record import check_name

MAX_CONTENT_BYTES = 1 << 20
"""Of the content and the payload together."""
MAX_TITLE_CHARACTERS = 1000
MAX_SUMMARY_CHARACTERS = 4000
MAX_ID_BYTES = 200
MAX_TAGS = 64
MAX_TAG_CHARACTERS = 200
MAX_SOURCES = 1000
MAX_PAGE_RECORDS = 1000
DEFAULT_PAGE_RECORDS = 100
# gRPC refuses a message over 4 MiB by default; the rest is room for framing.
MAX_MESSAGE_BYTES = 7 << 19


def check_limits(record: MemoryRecord) -> None:
    """Raise `InvalidArgument`, naming the field, if `record` may not be stored."""
    _check_text(record)
    if record.revision:
        _check_text(record.revision)
    for at in (record.created_at, record.updated_at):
        check_date(at)
    if not 0 <= record.importance <= 1:
        raise InvalidArgument("importance must be within 0 to 1")
    if (usage := record.usage) and not (
        0 <= usage.strength <= 1 and 0 <= usage.count < 2**31 and 0 <= usage.rungs < 2**31
    ):
        raise InvalidArgument("usage needs a strength within 0 to 1 and counts of 0 or more")
    for field in ("sources", "waypoints"):
        if len(ids := getattr(record, field)) > MAX_SOURCES:
            raise InvalidArgument(f"{field} lists more than {MAX_SOURCES} records")
        for name in ids:
            check_name(name, field)
    for field in ("owner", "alias", "receipt", "supersedes", "superseded_by"):
        if name := getattr(record, field):
            check_name(name, field)
    for field, name in vars(record.provenance).items():
        if name:
            check_name(name, f"provenance.{field}")
    if (record.revision or record.sources) and message_bytes(record) > MAX_MESSAGE_BYTES:
        raise InvalidArgument(f"the record as a whole is over {MAX_MESSAGE_BYTES:,} bytes")


def check_date(at: datetime) -> None:
    # The first and the last year overflow when moved to another time zone.
    if not 1 < at.year < 9999:
        raise InvalidArgument(f"the date {at.isoformat()} is out of range")


def check_tags(tags: tuple[str, ...]) -> None:
    if len(tags) > MAX_TAGS:
        raise InvalidArgument(f"tags lists {len(tags)}; the limit is {MAX_TAGS}")
    for tag in tags:
        if not 0 < len(tag) <= MAX_TAG_CHARACTERS:
            raise InvalidArgument(f"tags must each have 1 to {MAX_TAG_CHARACTERS} characters")
        check_name(tag, "tags")


def _check_text(text: MemoryRecord | Revision) -> None:
    if not text.content:
        raise InvalidArgument("content is empty")
    size = _utf8_size(text.content, "content") + _utf8_size(text.payload, "payload")
    if size > MAX_CONTENT_BYTES:
        field = "content with its payload" if text.payload else "content"
        raise InvalidArgument(
            f"{field} is {size:,} bytes; the limit is {MAX_CONTENT_BYTES:,} (1 MiB), so split it"
        )
    for field, limit in (("title", MAX_TITLE_CHARACTERS), ("summary", MAX_SUMMARY_CHARACTERS)):
        if len(value := getattr(text, field)) > limit:
            raise InvalidArgument(f"{field} has {len(value):,} characters; the limit is {limit:,}")
        _utf8_size(value, field)
    check_tags(text.tags)


def _utf8_size(text: str, field: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise InvalidArgument(f"{field} is not valid Unicode at character {error.start}") from None


def message_bytes(record: MemoryRecord) -> int:
    """A little more than the bytes that `record` takes in a gRPC message."""
    r, by = record, record.provenance
    text = (
        f"{r.content}{r.title}{r.summary}{r.payload}{r.id}{r.owner}{r.alias}{r.supersedes}"
        f"{r.superseded_by}{r.receipt}{by.session}{by.turn}{by.writer}"
    )
    listed = [*r.tags, *r.links, *r.sources, *r.waypoints]
    if new := r.revision:
        listed += (new.content, new.title, new.summary, new.payload, new.proposed_by, *new.tags)
    if r.score:
        listed += (r.score.via, *r.score.terms)
    return 350 + 4 * len(listed) + len((text + "".join(listed)).encode(errors="replace"))


def within_message(records: Iterable[MemoryRecord]) -> Iterator[MemoryRecord]:
    """The leading records that fit one gRPC message together; always at least the first."""
    room = MAX_MESSAGE_BYTES
    for position, record in enumerate(records):
        room -= message_bytes(record)
        if room < 0 and position:
            return
        yield record
