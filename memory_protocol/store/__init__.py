"""Everything that the author of a `Store` needs."""

from memory_protocol._support.atomic import flush_folder, write_atomically
from memory_protocol._support.home import cache_dir, data_dir, default_store
from memory_protocol._support.text_files import Decoded, decode_bytes, guess_text, marked_encoding
from memory_protocol.store._async import AsyncStore
from memory_protocol.store._codec import decode_record, encode_record
from memory_protocol.store._entry import RECORD, Card, Entry, Selection, State
from memory_protocol.store._formats import with_current_cards
from memory_protocol.store._matches import TermStatistics, TextMatches, VectorMatches, cosines
from memory_protocol.store._settings import policy_of
from memory_protocol.store._sql import SqlQuery
from memory_protocol.store._store import Store
from memory_protocol.store._url import path_in

__all__ = [
    "RECORD",
    "AsyncStore",
    "Card",
    "Decoded",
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
    "decode_bytes",
    "decode_record",
    "default_store",
    "encode_record",
    "flush_folder",
    "guess_text",
    "marked_encoding",
    "path_in",
    "policy_of",
    "with_current_cards",
    "write_atomically",
]
