"""The inverted index: for each shelf and term, blocks of (entry, count, length) in entry order.

The latest entries stay unposted and are searched from their cards, so one write touches few pages.
"""

import json
import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from sqlite3 import Connection, DatabaseError
from struct import Struct

from memory_protocol.store import Card
from memory_providers._sqlite.sql import IN_JSON

POSTING = Struct("<III")
# The most that fits a page of a WITHOUT ROWID table with no overflow.
_BLOCK_BYTES = 72 * POSTING.size
_FIRST_ENTRY = Struct("<I")

Placed = tuple[int, int, Card]
"""An entry's id, its shelf and its card."""
Lists = defaultdict[int, defaultdict[str, bytearray]]
"""Postings by shelf and term."""
Runs = Mapping[str, Sequence[bytes]]
"""Each term's postings, in runs that are each in order and not empty."""
Best = Callable[[int, set[int] | None], dict[int, float]]
"""The scores of the best so many entries, of all or of those given, with any that tie."""


def new_lists() -> Lists:
    return defaultdict(lambda: defaultdict(bytearray))


def extend(lists: Lists, cards: Iterable[Placed]) -> None:
    pack = POSTING.pack
    for entry, shelf, card in cards:
        by_term, length = lists[shelf], card.length
        for term, count in card.terms.items():
            by_term[term] += pack(entry, count, length)


def post(connection: Connection, cards: Iterable[Placed]) -> list[int]:
    """Append entries that are in order and later than all posted. Returns their shelves."""
    extend(lists := new_lists(), cards)
    rows = []
    for shelf, by_term in lists.items():
        last_blocks = connection.execute(
            "SELECT term, first, block FROM json_each(:terms) j CROSS JOIN terms "
            "WHERE shelf = :shelf AND term = j.value AND length(block) < :full AND first = "
            "(SELECT max(first) FROM terms WHERE shelf = :shelf AND term = j.value)",
            {"shelf": shelf, "terms": _json(sorted(by_term)), "full": _BLOCK_BYTES},
        )
        for term, first, block in last_blocks:
            data, room = by_term[term], _BLOCK_BYTES - len(block)
            rows.append((shelf, term, first, block + data[:room]))
            del data[:room]
        for term, data in by_term.items():
            for start in range(0, len(data), _BLOCK_BYTES):
                [first] = _FIRST_ENTRY.unpack_from(data, start)
                rows.append((shelf, term, first, data[start : start + _BLOCK_BYTES]))
    connection.executemany("INSERT OR REPLACE INTO terms VALUES (?, ?, ?, ?)", sorted(rows))
    return list(lists)


def withdraw(connection: Connection, cards: Iterable[Placed]) -> None:
    """Take posted entries out of their blocks."""
    gone: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for entry, shelf, card in cards:
        for term in card.terms:
            gone[shelf, term].append(entry)
    for (shelf, term), entries in gone.items():
        entries.sort()
        while entries:
            found = connection.execute(
                "SELECT first, block FROM terms WHERE shelf = ? AND term = ? AND first <= ? "
                "ORDER BY first DESC LIMIT 1",
                (shelf, term, entries[-1]),
            ).fetchone()
            if found is None:
                break
            first, block = found[0], bytearray(_whole(found[1]))
            ids = columns(block)[0]
            while entries and entries[-1] >= first:
                at = bisect_left(ids, entry := entries.pop())
                if at < len(ids) and ids[at] == entry:
                    del block[at * POSTING.size : (at + 1) * POSTING.size]
            where, key = "WHERE shelf = ? AND term = ? AND first = ?", (shelf, term, first)
            if block:
                connection.execute(f"UPDATE terms SET block = ? {where}", (block, *key))
            else:
                connection.execute(f"DELETE FROM terms {where}", key)


def read(connection: Connection, shelf: int, terms: Sequence[str]) -> dict[str, bytes]:
    """Every posting of each term."""
    blocks: dict[str, list[bytes]] = {term: [] for term in terms}
    sql = f"SELECT term, block FROM terms WHERE shelf = ? AND term {IN_JSON}"
    for term, block in connection.execute(sql, (shelf, _json(terms))):
        blocks[term].append(block)
    return {term: _whole(b"".join(its_blocks)) for term, its_blocks in blocks.items()}


def columns(data: bytes | bytearray) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """The entries, counts and lengths."""
    words = array("I", data)
    if sys.byteorder == "big":
        words.byteswap()
    return words[::3], words[1::3], words[2::3]


def _whole(data: bytes) -> bytes:
    if len(data) % POSTING.size:
        raise DatabaseError("a block of postings is cut short")
    return data


def _json(terms: Sequence[str]) -> str:
    return json.dumps(terms, ensure_ascii=False)
