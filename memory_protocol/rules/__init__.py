"""The protocol's rules as pure functions, for providers that rank or store for themselves."""

from memory_protocol.rules._derive import classify_sector, complete
from memory_protocol.rules._ids import derive_id, is_valid_id, slugify, with_suffix
from memory_protocol.rules._limits import (
    MAX_CONTENT_BYTES,
    MAX_ID_BYTES,
    MAX_PAGE_RECORDS,
    MAX_SUMMARY_CHARACTERS,
    MAX_TAGS,
    MAX_TITLE_CHARACTERS,
    check_limits,
)
from memory_protocol.rules._links import extract_links
from memory_protocol.rules._salience import importance_for, salience_at
from memory_protocol.rules._tokens import count_tokens, pack
from memory_protocol.rules._visibility import is_visible, owner_for

__all__ = [
    "MAX_CONTENT_BYTES",
    "MAX_ID_BYTES",
    "MAX_PAGE_RECORDS",
    "MAX_SUMMARY_CHARACTERS",
    "MAX_TAGS",
    "MAX_TITLE_CHARACTERS",
    "check_limits",
    "classify_sector",
    "complete",
    "count_tokens",
    "derive_id",
    "extract_links",
    "importance_for",
    "is_valid_id",
    "is_visible",
    "owner_for",
    "pack",
    "salience_at",
    "slugify",
    "with_suffix",
]
