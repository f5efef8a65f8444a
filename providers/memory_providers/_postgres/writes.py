"""Writes entries, many to a statement."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from memory_protocol.store import Entry
from memory_providers._postgres.rows import WRITTEN_COLUMNS, Run, escape, row_of, unescape

# Each statement stays well within its time limit, and holds its locks briefly.
_CHARACTERS_A_STATEMENT = 2 << 20

_GIVEN = "json_populate_recordset(NULL::memp.entries, $1::json)"
_INSERT = f"INSERT INTO memp.entries SELECT * FROM {_GIVEN} ON CONFLICT DO NOTHING RETURNING key"
_REPLACE = f"""
    UPDATE memp.entries e
    SET ({WRITTEN_COLUMNS}) = (given.{WRITTEN_COLUMNS.replace(", ", ", given.")})
    FROM {_GIVEN} given
    WHERE e.namespace = $2 AND e.kind = $3 AND e.key = ANY ($4::text[])
        AND e.key = given.key AND e.version = $5::jsonb ->> e.key
    RETURNING e.key"""

_SOME_KEYS = "SELECT kind, key FROM memp.entries WHERE namespace = $1 ORDER BY kind, key LIMIT 200"
_ERASE = """
    DELETE FROM memp.entries WHERE namespace = $1 AND kind = $2 AND key = ANY ($3::text[])
    RETURNING 1"""


def insert(run: Run, entries: Sequence[Entry]) -> list[bool]:
    stored = [False] * len(entries)
    for places, rows in _batches(entries):
        for (key,) in run(_INSERT, [rows]):
            stored[places[unescape(key)]] = True
    return stored


def replace(run: Run, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
    replaced = [False] * len(changes)
    for places, rows in _batches([entry for entry, _ in changes]):
        expected = {escape(key): escape(changes[place][1]) for key, place in places.items()}
        first, _ = changes[min(places.values())]
        values = (
            rows,
            escape(first.namespace),
            escape(first.kind),
            [*expected],
            json.dumps(expected),
        )
        for (key,) in run(_REPLACE, values):
            replaced[places[unescape(key)]] = True
    return replaced


def erase_namespace(run: Run, namespace: str) -> None:
    while rows := run(_SOME_KEYS, [escape(namespace)]):
        for kind, its_rows in groupby(rows, key=lambda row: row[0]):
            run(_ERASE, [escape(namespace), kind, [key for _, key in its_rows]])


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
