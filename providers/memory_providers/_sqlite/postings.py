"""The inverted index: for each shelf and term, blocks of (entry, count, length) in entry order.

A block is read as an array, several times quicker than FTS5 ranks the same matches. The latest
entries stay unposted and are searched from their cards, so one write touches few pages.
"""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection, DatabaseError

from memory_protocol.store import Card
from memory_providers._sqlite.sql import marks

# A posting is two 32-bit words: the entry's id, then its count and length in 16 bits each.
POSTING_BYTES = 8
# The most that fits a page of a WITHOUT ROWID table with no overflow.
_BLOCK_POSTINGS = 104
_BLOCK_BYTES = _BLOCK_POSTINGS * POSTING_BYTES

Columns = tuple[Sequence[int], Sequence[int], Sequence[int]]


def post(connection: Connection, cards: Iterable[tuple[int, int, Card]]) -> None:
    """Append `(entry, shelf, card)`s, whose entries are in order and later than all posted."""
    added: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for entry, shelf, card in cards:
        by_term, length = added[shelf], min(card.length, 0xFFFF)
        for term, count in card.terms.items():
            by_term[term] += entry, (count if count < 0xFFFF else 0xFFFF) << 16 | length
    rows = []
    for shelf, by_term in added.items():
        for term, words in sorted(by_term.items()):
            data = _packed(words)
            last = connection.execute(
                "SELECT first, block FROM postings WHERE shelf = ? AND term = ? "
                "ORDER BY first DESC LIMIT 1",
                (shelf, term),
            ).fetchone()
            if last and (room := _BLOCK_BYTES - len(last[1])):
                rows.append((shelf, term, last[0], last[1] + data[:room]))
                data = data[room:]
            for start in range(0, len(data), _BLOCK_BYTES):
                block = data[start : start + _BLOCK_BYTES]
                rows.append((shelf, term, int.from_bytes(block[:4], "little"), block))
    connection.executemany("INSERT OR REPLACE INTO postings VALUES (?, ?, ?, ?)", rows)


def withdraw(connection: Connection, cards: Iterable[tuple[int, int, Card]]) -> None:
    """Take posted `(entry, shelf, card)`s out of their blocks."""
    gone: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for entry, shelf, card in cards:
        for term in card.terms:
            gone[shelf, term].append(entry)
    for (shelf, term), entries in gone.items():
        entries.sort()
        while entries:
            found = connection.execute(
                "SELECT first, block FROM postings WHERE shelf = ? AND term = ? AND first <= ? "
                "ORDER BY first DESC LIMIT 1",
                (shelf, term, entries[-1]),
            ).fetchone()
            if found is None:
                break
            first, words = found[0], _unpacked(found[1])
            ids = words[::2]
            while entries and entries[-1] >= first:
                at = bisect_left(ids, entry := entries.pop())
                if at < len(ids) and ids[at] == entry:
                    del words[2 * at : 2 * at + 2]
            where, key = "WHERE shelf = ? AND term = ? AND first = ?", (shelf, term, first)
            if words:
                connection.execute(f"UPDATE postings SET block = ? {where}", (_packed(words), *key))
            else:
                connection.execute(f"DELETE FROM postings {where}", key)


def frequencies(
    connection: Connection, shelves: Sequence[int], terms: Sequence[str]
) -> dict[str, int]:
    """How many posted entries hold each term."""
    if not shelves:
        return {}
    rows = connection.execute(
        f"SELECT term, sum(length(block)) / {POSTING_BYTES} FROM postings "
        f"WHERE shelf IN ({marks(shelves)}) AND term IN ({marks(terms)}) GROUP BY term",
        (*shelves, *terms),
    )
    return dict(rows)


def read(connection: Connection, shelves: Sequence[int], term: str, most: int) -> Iterator[Columns]:
    """By shelf: the latest `most` or so entries with `term`, its counts, and their lengths."""
    for shelf in shelves:
        blocks = connection.execute(
            "SELECT block FROM postings WHERE shelf = ? AND term = ? ORDER BY first DESC LIMIT ?",
            (shelf, term, most // _BLOCK_POSTINGS + 2),
        ).fetchall()
        if blocks:
            data = b"".join([block for (block,) in reversed(blocks)])
            words, halves = _unpacked(data), _little_endian(array("H", data))
            yield words[::2], halves[3::4], halves[2::4]


def _packed(words: Iterable[int]) -> bytes:
    return _little_endian(array("I", words)).tobytes()


def _unpacked(data: bytes) -> "array[int]":
    if len(data) % POSTING_BYTES:
        raise DatabaseError("a block of postings is cut short")
    return _little_endian(array("I", data))


def _little_endian(words: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        words.byteswap()
    return words
