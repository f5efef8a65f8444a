"""The fields of a record that follow from its other fields."""

import json
from _blake2 import blake2b  # The one in hashlib, without the time to load OpenSSL.
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from memory_protocol.model import MemoryRecord, Revision, Sector
from memory_protocol.model._record import TEXT
from memory_protocol.rules._limits import check_limits
from memory_protocol.rules._links import extract_links
from memory_protocol.rules._tokens import TokenCounter, count_tokens

# Stored versions are digests of these in this order, so any other counts only when it is set.
_LATER_TEXT = sorted({*TEXT} - {"content", "title", "summary", "payload", "tags"})


def complete(record: MemoryRecord, count: TokenCounter = count_tokens) -> MemoryRecord:
    """Check `record` against the limits, and fill its tokens, links and version."""
    check_limits(record)
    texts = texts_of(record)
    return amended(
        record,
        tokens=count(record.content),
        links=extract_links(record.content),
        version=digest(record.type, record.scope, str(record.updated_at.timestamp()), *texts),
    )


def classify_sector(content: str) -> Sector:
    """The sector that `content` most likely belongs to; `semantic` when in doubt."""
    from memory_protocol.rules._sectors import classify

    return classify(content)


def texts_of(text: MemoryRecord | Revision) -> tuple[str, ...]:
    """All that an Update can change, as `digest` takes it."""
    later = (f"\0{name}={_spelled(held)}" for name in _LATER_TEXT if (held := getattr(text, name)))
    return text.content, text.title, text.summary, text.payload, *text.tags, *later


def _spelled(value: object) -> object:
    """The same for equal values, whatever their time zone or order."""
    if isinstance(value, datetime):
        return value.timestamp()
    return json.dumps(dict(value), sort_keys=True) if isinstance(value, Mapping) else value


def text_of(text: MemoryRecord | Revision) -> dict[str, Any]:
    """All that an Update can change, by name."""
    return {name: getattr(text, name) for name in TEXT}


def digest(*texts: str) -> str:
    """A short fingerprint of some texts."""
    framed = "".join([f"{len(text)}:{text}" for text in texts])
    return blake2b(framed.encode(), digest_size=8).hexdigest()


def amended(record: MemoryRecord, **changes: Any) -> MemoryRecord:
    """`dataclasses.replace` at a tenth of the cost, and keeping fields that we don't know."""
    copy = object.__new__(MemoryRecord)
    vars(copy).update(vars(record), **changes)
    return copy
