"""Statements about a `Selection`, each led by the index that suits it."""

import json
from collections.abc import Sequence
from math import inf
from sqlite3 import Connection
from typing import Any

from memory_protocol.store import RECORD, Card, Entry, Selection, SqlQuery

IN_JSON = "IN (SELECT value FROM json_each(?))"
_OF_SHELVES = ("namespace", "audiences", "states", "scopes")
_OF_TALLIES = (*_OF_SHELVES, "types", "sectors", "lacking_vector")
_OF_ORDER = ("by_time", "descending", "limit")
_WITHIN_SHELVES = [f for f in Selection._fields if f not in ("kind", *_OF_SHELVES, *_OF_ORDER)]


class Query(SqlQuery):
    """Over `entries e`."""

    _placed_by = "e"

    def column(self, name: str) -> str:
        if name in ("created", "key"):
            return f"{self._placed_by}.{name}"
        return name if name in ("audience", "state", "scope") else f"e.{name}"

    def one_of(self, name: str, values: Sequence[str]) -> str:
        return f"{self.column(name)} {self._in(values)}"

    def has_label(self, labels: Sequence[str]) -> str:
        return (
            "EXISTS (SELECT 1 FROM labels WHERE namespace = e.namespace AND created = e.created "
            f"AND key = e.key AND label {self._in(labels)})"
        )

    def select(self, columns: str, *, ordered: bool = True) -> str:
        s = self.selection
        if s.keys is None and s.kind == RECORD and (labels := s.labels[:1] or s.any_label):
            self._placed_by = "l"
            self.selection = (
                s._replace(labels=s.labels[1:]) if s.labels else s._replace(any_label=None)
            )
            source = "labels l CROSS JOIN entries e ON e.id = l.entry"
            where = f"l.namespace = {self.bind(s.namespace)} AND l.label {self._in(labels)} AND "
            where += self._conditions() + (" GROUP BY e.id" if len(labels) > 1 else "")
        else:
            source, where = f"entries e INDEXED BY {self._index(ordered)}", self._conditions()
        order = self.order_by() if ordered else ""
        return f"SELECT {columns} FROM {source} WHERE {where} {order} {self.limit()}"

    def count(self) -> str:
        s = self.selection
        tallied = Selection(**{field: getattr(s, field) for field in _OF_TALLIES + _OF_ORDER})
        if s != tallied or s.limit is not None:
            return f"SELECT count(*) FROM ({self.select('1', ordered=False)})"
        return (
            f"SELECT coalesce(sum(records), 0) FROM tallies e WHERE shelf IN ({self.shelves()}) "
            f"AND {self.where('types', 'sectors', 'lacking_vector')}"
        )

    def shelves(self) -> str:
        """The ids of the selected shelves."""
        return f"SELECT id FROM shelves e WHERE {self.where(*_OF_SHELVES)}"

    def within_shelves(self, *settled: str) -> str:
        """The conditions that a shelf leaves open, less those that the caller has `settled`."""
        return self.where(*[field for field in _WITHIN_SHELVES if field not in settled])

    def _conditions(self) -> str:
        where = self.where("namespace", "kind")
        if self.selection.kind == RECORD:
            where += f" AND e.shelf NOT NULL AND e.shelf IN ({self.shelves()})"
        return f"{where} AND {self.within_shelves()}"

    def _index(self, ordered: bool) -> str:
        s = self.selection
        if s.keys is not None or s.kind != RECORD:
            return "by_key"
        if s.by_time or (s.since, s.until) != (-inf, inf):
            return "by_time"
        return "by_rank" if not ordered or s.lighter_than else "by_key"

    def _in(self, values: Sequence[str]) -> str:
        if len(values) <= 8:
            return f"IN ({','.join(map(self.bind, values))})"
        # Old versions of SQLite misread a character that is escaped as two surrogates.
        self.bind(json.dumps(values, ensure_ascii=False))
        return IN_JSON


def select(
    connection: Connection, columns: str, selection: Selection, *, ordered: bool = True
) -> list[Any]:
    query = Query(selection)
    return connection.execute(query.select(columns, ordered=ordered), query.values).fetchall()


def entry_at(
    connection: Connection, namespace: str, kind: str, key: str, table: str = "entries"
) -> Entry | None:
    row = connection.execute(
        f"SELECT version, body, card, embedder, vector FROM {table} "
        "WHERE namespace = ? AND kind = ? AND key = ?",
        (namespace, kind, key),
    ).fetchone()
    if row is None:
        return None
    version, body, card, embedder, vector = row
    return Entry(namespace, kind, key, version, body, card and Card.loads(card), embedder, vector)
