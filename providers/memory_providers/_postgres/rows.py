"""Entries as rows, and Python's text as text that PostgreSQL can hold."""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from math import inf
from typing import Any

from memory_protocol.store import Card, Entry

Run = Callable[[str, Sequence[object]], list[tuple[Any, ...]]]
"""Runs a statement with its values, and returns its rows."""

AT_KEY = "namespace = $1 AND kind = $2 AND key = $3"
ENTRY_COLUMNS = "key, version, body, card, embedder, vector"
WRITTEN_COLUMNS = (
    "version, shelf, audience, state, type, scope, sector, created, decay, rank, expires, "
    "length, labels, terms, counts, embedder, vector, embedding, card, body"
)

# PostgreSQL's text has no NUL and no surrogate. Each is written as two characters, led by a
# neighbour that is escaped too, so that equality, order and prefixes all survive.
_ESCAPES = {"\0": "\1\1", "\1": "\1\2"} | {
    chr(code): "\ud7ff" + chr(code - 0xD000) for code in range(0xD7FF, 0xE000)
}
_UNESCAPES = {pair: character for character, pair in _ESCAPES.items()}
_UNSTORABLE = re.compile("[\0\1\ud7ff-\udfff]")
_ESCAPED = re.compile("[\1\ud7ff].")


def escape(text: str) -> str:
    return _UNSTORABLE.sub(lambda found: _ESCAPES[found[0]], str(text))


def unescape(text: str) -> str:
    if "\1" not in text and "\ud7ff" not in text:
        return text
    return _ESCAPED.sub(lambda found: _UNESCAPES.get(found[0], found[0]), text)


def digest(text: str) -> int:
    """What an index holds in place of text that could outgrow a B-tree's row."""
    hashed = blake2b(text.encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def digests(texts: Iterable[str]) -> list[int]:
    return list(dict.fromkeys(map(digest, texts)))


def shelf_of(audience: str, state: str) -> int:
    return digest(f"{state} {audience}")


def dimensions(vector: bytes) -> list[int]:
    return array("b", vector).tolist()


def row_of(entry: Entry) -> str:
    """A JSON object with the columns of `memp.entries`."""
    texts = ("namespace", "kind", "key", "version", "embedder", "body")
    row: dict[str, object] = {name: escape(getattr(entry, name)) for name in texts}
    row |= {"vector": "\\x" + entry.vector.hex(), "embedding": dimensions(entry.vector) or None}
    if card := entry.card:
        texts_on_card = ("audience", "state", "type", "scope", "sector")
        counts = {digest(term): count for term, count in card.terms.items()}
        row |= {name: escape(getattr(card, name)) for name in texts_on_card}
        row |= {name: getattr(card, name) for name in ("created", "decay", "rank", "length")}
        row |= {
            "shelf": shelf_of(card.audience, card.state),
            "expires": None if card.expires == inf else card.expires,
            "labels": digests(card.labels),
            "terms": list(counts),
            "counts": list(counts.values()),
            "card": escape(card.dumps()),
        }
    return json.dumps(row, ensure_ascii=False, separators=(",", ":"))


def card_from(text: str) -> Card:
    return Card.loads(unescape(text))


def entry_from(namespace: str, kind: str, row: Sequence[Any]) -> Entry:
    """The entry in a row of `ENTRY_COLUMNS`."""
    key, version, body, card, embedder, vector = row
    texts = unescape(key), unescape(version), unescape(body)
    return Entry(namespace, kind, *texts, card and card_from(card), unescape(embedder), vector)


def entry_at(run: Run, namespace: str, kind: str, key: str) -> Entry | None:
    sql = f"SELECT {ENTRY_COLUMNS} FROM memp.entries WHERE {AT_KEY}"
    rows = run(sql, [escape(namespace), escape(kind), escape(key)])
    return entry_from(namespace, kind, rows[0]) if rows else None
