"""Inserts and replaces entries, many to a statement."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from memory_protocol.store import Entry
from memory_providers._postgres.rows import WRITTEN_COLUMNS, escape, row_of, unescape

if TYPE_CHECKING:
    from memory_providers._postgres.database import Database

# Each statement stays well within its time limit, and holds its locks briefly.
_CHARACTERS_A_STATEMENT = 2 << 20

_GIVEN = "json_populate_recordset(NULL::memp.entries, %(rows)s::json)"
_INSERT = f"INSERT INTO memp.entries SELECT * FROM {_GIVEN} ON CONFLICT DO NOTHING RETURNING key"
_REPLACE = f"""
    UPDATE memp.entries e
    SET ({WRITTEN_COLUMNS}) = (given.{WRITTEN_COLUMNS.replace(", ", ", given.")})
    FROM {_GIVEN} given
    WHERE e.namespace = %(namespace)s AND e.kind = %(kind)s AND e.key = ANY (%(keys)s::text[])
        AND e.key = given.key AND e.version = %(expected)s::jsonb ->> e.key
    RETURNING e.key"""


def insert(database: Database, entries: Sequence[Entry]) -> list[bool]:
    stored = [False] * len(entries)
    for places, rows in _batches(entries):
        for (key,) in database.run(_INSERT, {"rows": rows}):
            stored[places[unescape(key)]] = True
    return stored


def replace(database: Database, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
    replaced = [False] * len(changes)
    for places, rows in _batches([entry for entry, _ in changes]):
        expected = {escape(key): escape(changes[place][1]) for key, place in places.items()}
        first, _ = changes[min(places.values())]
        values = {
            "rows": rows,
            "namespace": escape(first.namespace),
            "kind": escape(first.kind),
            "keys": list(expected),
            "expected": json.dumps(expected),
        }
        for (key,) in database.run(_REPLACE, values):
            replaced[places[unescape(key)]] = True
    return replaced


def _batches(entries: Sequence[Entry]) -> Iterator[tuple[dict[str, int], str]]:
    """For each statement: where each key stands in `entries`, and the rows as a JSON array.

    A batch has one namespace and kind, and its keys in order, so that all writers take their
    locks in the same order. A key that comes again waits for a later batch.
    """
    seen: Counter[tuple[str, ...]] = Counter()
    queue = []
    for place, entry in enumerate(entries):
        seen[entry[:3]] += 1
        queue.append(((seen[entry[:3]], entry.namespace, entry.kind), entry.key, place))
    for _, group in groupby(sorted(queue), key=lambda queued: queued[0]):
        places: dict[str, int] = {}
        rows: list[str] = []
        size = 0
        for _, key, place in group:
            if size > _CHARACTERS_A_STATEMENT:
                yield places, f"[{','.join(rows)}]"
                places, rows, size = {}, [], 0
            places[key] = place
            rows.append(row_of(entries[place]))
            size += len(rows[-1])
        yield places, f"[{','.join(rows)}]"
