"""Everything that the author of a `Store` needs."""

from memory_protocol._support.home import cache_dir, data_dir, default_store
from memory_protocol._support.text_files import guess_text, marked_encoding
from memory_protocol.store._async import AsyncStore
from memory_protocol.store._codec import decode_record, encode_record
from memory_protocol.store._entry import RECORD, Card, Entry, Selection, State
from memory_protocol.store._matches import TermStatistics, TextMatches, VectorMatches, cosines
from memory_protocol.store._settings import policy_of
from memory_protocol.store._sql import SqlQuery
from memory_protocol.store._store import Store

__all__ = [
    "RECORD",
    "AsyncStore",
    "Card",
    "Entry",
    "Selection",
    "SqlQuery",
    "State",
    "Store",
    "TermStatistics",
    "TextMatches",
    "VectorMatches",
    "cache_dir",
    "cosines",
    "data_dir",
    "decode_record",
    "default_store",
    "encode_record",
    "guess_text",
    "marked_encoding",
    "policy_of",
]
