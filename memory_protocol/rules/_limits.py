"""The limits of the reference providers, the same on every write path."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain
from operator import attrgetter
from typing import get_origin

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, Provenance, Revision
from memory_protocol.model._record import FIELDS, check_name

MAX_CONTENT_BYTES = 1 << 20
"""Of the content and the payload together."""
MAX_TITLE_CHARACTERS = FIELDS["title"].limit
MAX_SUMMARY_CHARACTERS = FIELDS["summary"].limit
MAX_ID_BYTES = 200
MAX_TAGS = FIELDS["tags"].limit
MAX_TAG_CHARACTERS = 200
MAX_VALUE_CHARACTERS = 1000
"""Of a value in the metadata. A key is limited as a tag is."""
MAX_SOURCES = FIELDS["sources"].limit
MAX_PAGE_RECORDS = 1000
DEFAULT_PAGE_RECORDS = 100
# gRPC refuses a message over 4 MiB by default; the rest is room for framing.
MAX_MESSAGE_BYTES = 7 << 19

_LIMITED = {
    name
    for name, field in FIELDS.items()
    if field.role in ("kept", "text") and (field.type in (str, datetime) or get_origin(field.type))
}
_LIMITED -= {"id", "content", "payload", "tags"}  # These have rules of their own.
_texts = attrgetter(
    *(name for name, field in FIELDS.items() if field.type is str),
    *(f"provenance.{name}" for name in vars(Provenance())),
)
_lists = attrgetter(*(name for name, field in FIELDS.items() if field.default == ()))


def check_limits(record: MemoryRecord) -> None:
    """Raise `InvalidArgument`, naming the field, if `record` may not be stored."""
    _check_fields(record)
    if record.revision:
        _check_fields(record.revision)
    if not 0 <= record.importance <= 1:
        raise InvalidArgument("importance must be within 0 to 1")
    if (usage := record.usage) and not (
        0 <= usage.strength <= 1 and 0 <= usage.count < 2**31 and 0 <= usage.rungs < 2**31
    ):
        raise InvalidArgument("usage needs a strength within 0 to 1 and counts of 0 or more")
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
    if not all(0 < len(tag) <= MAX_TAG_CHARACTERS for tag in tags):
        raise InvalidArgument(f"tags must each have 1 to {MAX_TAG_CHARACTERS} characters")
    _check_value("tags", tags)


def _check_fields(text: MemoryRecord | Revision) -> None:
    if not text.content:
        raise InvalidArgument("content is empty")
    size = _utf8_size(text.content, "content") + _utf8_size(text.payload, "payload")
    if size > MAX_CONTENT_BYTES:
        field = "content with its payload" if text.payload else "content"
        raise InvalidArgument(
            f"{field} is {size:,} bytes; the limit is {MAX_CONTENT_BYTES:,} (1 MiB), so split it"
        )
    if text.tags:
        check_tags(text.tags)
    for name, value in vars(text).items():
        if name in _LIMITED and value:
            _check_value(name, value)


def _check_value(name: str, value: object) -> None:
    """Text with no limit of its own, like each item of a list, is held to the rules for a name."""
    limit = FIELDS[name].limit
    if isinstance(value, datetime):
        check_date(value)
    elif isinstance(value, tuple | list | Mapping):
        if limit and len(value) > limit:
            raise InvalidArgument(f"{name} lists {len(value):,}; the limit is {limit:,}")
        for item in value:
            check_name(item, name)
        for key, text in value.items() if isinstance(value, Mapping) else ():
            _check_pair(name, key, text)
    elif isinstance(value, str) and limit:
        if len(value) > limit:
            raise InvalidArgument(f"{name} has {len(value):,} characters; the limit is {limit:,}")
        _utf8_size(value, name)
    elif FIELDS[name].type is str:
        check_name(value, name)


def _check_pair(name: str, key: str, value: object) -> None:
    if not 0 < len(key) <= MAX_TAG_CHARACTERS:
        raise InvalidArgument(f"the keys of {name} must have 1 to {MAX_TAG_CHARACTERS} characters")
    if not isinstance(value, str) or len(value) > MAX_VALUE_CHARACTERS:
        raise InvalidArgument(
            f"{name}[{key!r}] must be text of up to {MAX_VALUE_CHARACTERS:,} characters"
        )
    _utf8_size(value, name)


def _utf8_size(text: str, field: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise InvalidArgument(f"{field} is not valid Unicode at character {error.start}") from None


def message_bytes(record: MemoryRecord) -> int:
    """A little more than the bytes that `record` takes in a gRPC message."""
    text, lists = "".join(_texts(record)), _lists(record)
    if not (any(lists) or record.metadata or record.revision or record.score):
        return 380 + len(text.encode(errors="replace"))
    items = [*chain(*lists, *record.metadata.items())]
    for part in filter(None, (record.revision, record.score)):
        items += map(str, vars(part).values())
    return 380 + 5 * len(items) + len((text + "".join(items)).encode(errors="replace"))


def within_message(records: Iterable[MemoryRecord]) -> Iterator[MemoryRecord]:
    """The leading records that fit one gRPC message together; always at least the first."""
    room = MAX_MESSAGE_BYTES
    for position, record in enumerate(records):
        room -= message_bytes(record)
        if room < 0 and position:
            return
        yield record
