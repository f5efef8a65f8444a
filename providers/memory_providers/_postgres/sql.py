"""Statements about a `Selection`, each written for the index that suits it."""

from collections.abc import Iterable, Sequence
from typing import Any

from memory_protocol.store import RECORD, Selection, SqlQuery, State
from memory_providers._postgres.rows import digest, digests, escape, shelf_of

_TYPES = {float: "float8", int: "bigint"}
_OF_RANGES = ("kind", "audiences", "states", "types")
_OF_TALLIES = ("namespace", "audiences", "states", "types", "sectors", "lacking_vector")


class Query(SqlQuery):
    """Over `memp.entries e`. Values are numbered, so its parts may be used in any order."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection, "${n}")
        self.namespace = self.bind(selection.namespace)
        self._key = "e.key"

    def column(self, name: str) -> str:
        return self._key if name == "key" else f"e.{name}"

    def bind(self, value: Any) -> str:
        if isinstance(value, str):
            return self.typed(escape(value), "text")
        return self.typed(value, _TYPES[type(value)])

    def typed(self, value: object, type: str) -> str:
        return f"{super().bind(value)}::{type}"

    def texts(self, values: Iterable[str]) -> str:
        return self.typed(list(map(escape, values)), "text[]")

    def one_of(self, name: str, values: Sequence[str]) -> str:
        return f"{self.column(name)} = ANY ({self.texts(values)})"

    def has_label(self, labels: Sequence[str]) -> str:
        return f"e.labels && {self.typed(digests(labels), 'bigint[]')}"

    def select(self, columns: str, *, ordered: bool = True) -> str:
        s = self.selection
        is_of_records = s.kind == RECORD and s.keys is None
        if is_of_records and (s.labels or s.any_label):
            source = f"({self._labelled()}) found CROSS JOIN {self.entry_at('found.key', columns)}"
            self._key, where = "found.key", []
        else:
            source = "memp.entries e"
            where = [f"e.namespace = {self.namespace}", self.conditions()]
            if is_of_records and s.audiences is not None and not ordered:
                where.append(f"e.shelf = ANY ({self._shelves()})")
        if is_of_records and s.by_time:  # This lets by_time be used.
            where.append("e.created IS NOT NULL")
        where.append(self.where("after"))
        chosen = ", ".join(f"e.{column}" for column in columns.split(", "))
        order = self.order_by() if ordered else ""
        return f"SELECT {chosen} FROM {source} WHERE {' AND '.join(where)} {order} {self.limit()}"

    def count(self, *, from_tallies: bool) -> str:
        s = self.selection
        if from_tallies and s == Selection(**{field: getattr(s, field) for field in _OF_TALLIES}):
            where = self.where("types", "sectors", "lacking_vector")
            return f"SELECT coalesce(sum(records), 0) FROM ({self.tallies()}) e WHERE {where}"
        return f"SELECT count(*) FROM ({self.select('key', ordered=False)}) selected"

    def entry_at(self, key: str, columns: str = "card") -> str:
        """The entry `e` at `key`, if it is selected.

        The OFFSET keeps the planner from turning the join round or choosing another index.
        """
        return (
            f"LATERAL (SELECT {columns}, created FROM (SELECT * FROM memp.entries "
            f"WHERE namespace = {self.namespace} AND kind = '{RECORD}' AND key = {key} OFFSET 0) e "
            f"WHERE {self.conditions()} OFFSET 0) e"
        )

    def tallies(self) -> str:
        """The rows of `memp.tallies` for the selection's audiences and states."""
        sql = f"SELECT * FROM memp.tallies e WHERE namespace = {self.namespace}"
        if self.selection.audiences is not None:
            return f"{sql} AND shelf = ANY ({self._shelves()})"
        return f"{sql} AND {self.where('states')}"

    def conditions(self, *settled: str) -> str:
        """All but the namespace, the position, and those that the caller has `settled`."""
        settled = ("namespace", "after", *settled)
        return self.where(*(field for field in Selection._fields if field not in settled))

    def within_range(self) -> str:
        """The conditions that a range of `by_rank` leaves open."""
        return self.conditions(*_OF_RANGES)

    def _shelves(self) -> str:
        s = self.selection
        states = tuple(State) if s.states is None else s.states
        shelves = [shelf_of(audience, state) for audience in s.audiences or () for state in states]
        return self.typed(shelves, "bigint[]")

    def _labelled(self) -> str:
        """The keys under a label that every selected record has."""
        s = self.selection
        if s.labels:
            label = self.bind(digest(s.labels[0]))
        else:
            label = f"ANY ({self.typed(digests(s.any_label or ()), 'bigint[]')})"
        return (
            f"SELECT DISTINCT key FROM memp.labels WHERE namespace = {self.namespace} "
            f"AND label = {label} ORDER BY key{' DESC' if s.descending else ''}"
        )
