"""A `Selection` as SQL. Only fixed fragments are joined; every value is bound."""

from collections.abc import Iterable
from math import inf

from memory_protocol.store import RECORD, Selection, State
from memory_providers._postgres.rows import digest, digests, escape, shelf_of

_LAST_CHARACTER = chr(0x10FFFF)
_OF_ENTRIES = ("namespace", "kind", "prefix", "keys", "lacking_vector")
_OF_ORDER = ("by_time", "descending", "after", "limit")


class Query:
    """The parts of one statement about a selection, and the values that they bind."""

    def __init__(self, selection: Selection) -> None:
        if selection.kind != RECORD:  # Only records have cards.
            selection = Selection(**{f: getattr(selection, f) for f in _OF_ENTRIES + _OF_ORDER})
        self.selection = selection
        self.values: dict[str, object] = {}
        self.namespace = self.text(selection.namespace)

    def bind(self, value: object, type: str) -> str:
        name = f"v{len(self.values)}"
        self.values[name] = value
        return f"%({name})s::{type}"

    def text(self, value: str) -> str:
        return self.bind(escape(value), "text")

    def texts(self, values: Iterable[str]) -> str:
        return self.bind(list(map(escape, values)), "text[]")

    def number(self, value: float) -> str:
        return self.bind(float(value), "float8")

    def limit(self) -> str:
        return self.bind(self.selection.limit, "bigint")

    def select(self, columns: str, *, ordered: bool = True) -> str:
        """The selected entries, led by the index that suits the selection best."""
        s = self.selection
        if s.keys is None and (s.labels or s.any_label is not None):
            source = f"({self._labelled()}) found CROSS JOIN {self.entry_at('found.key', columns)}"
            key, where = "found.key", ["true"]
        else:
            source, key = "memp.entries e", "e.key"
            where = [f"e.namespace = {self.namespace}", self._entry_conditions(), self.narrowing()]
            if s.keys is None and s.audiences is not None and not ordered:
                where.append(f"e.shelf = ANY ({self._shelves()})")
        created = "e.created" if s.kind == RECORD else "0::float8"
        position = [created, key] if s.by_time else [key]
        if s.by_time and s.kind == RECORD and s.keys is None:  # This lets by_time be used.
            where.append("e.created IS NOT NULL")
        if s.after:
            start = [self.number(s.after[0])] if s.by_time else []
            start.append(self.text(s.after[1]))
            past = "<" if s.descending else ">"
            where.append(f"({', '.join(position)}) {past} ({', '.join(start)})")
        chosen = ", ".join(f"e.{column}" for column in columns.split(", "))
        sql = f"SELECT {chosen} FROM {source} WHERE {' AND '.join(where)}"
        if ordered:
            sql += " ORDER BY " + ", ".join(f"{c} DESC" if s.descending else c for c in position)
        return f"{sql} LIMIT {self.limit()}"

    def entry_at(self, key: str, columns: str = "card") -> str:
        """The entry `e` at `key`, if it is selected.

        The OFFSET keeps the planner from turning the join round or choosing another index.
        """
        return (
            f"LATERAL (SELECT {columns}, created FROM (SELECT * FROM memp.entries "
            f"WHERE namespace = {self.namespace} AND kind = '{RECORD}' AND key = {key} OFFSET 0) e "
            f"WHERE {self._entry_conditions()} AND {self.narrowing()} OFFSET 0) e"
        )

    def tallies(self) -> str:
        """The rows of `memp.tallies` for the selection's audiences and states."""
        s = self.selection
        sql = f"SELECT * FROM memp.tallies WHERE namespace = {self.namespace}"
        if s.audiences is not None:
            return f"{sql} AND shelf = ANY ({self._shelves()})"
        return sql if s.states is None else f"{sql} AND state = ANY ({self.texts(s.states)})"

    def narrowing(self) -> str:
        """The conditions on `e` that an index of shelves and types does not settle."""
        s = self.selection
        parts = list(self._one_of(scope=s.scopes, sector=s.sectors, key=s.keys))
        if s.prefix:
            parts.append(f"e.key >= {self.text(s.prefix)}")
            if stem := s.prefix.rstrip(_LAST_CHARACTER):
                parts.append(f"e.key < {self.text(stem[:-1] + chr(ord(stem[-1]) + 1))}")
        if s.lacking_vector:
            parts.append(f"e.embedder <> {self.text(s.lacking_vector)}")
        if s.labels:
            parts.append(f"e.labels @> {self.bind(digests(s.labels), 'bigint[]')}")
        if s.any_label is not None:
            parts.append(f"e.labels && {self.bind(digests(s.any_label), 'bigint[]')}")
        if (s.since, s.until) != (-inf, inf):
            parts.append(f"e.created >= {self.number(s.since)}")
            parts.append(f"e.created < {self.number(s.until)}")
        if s.lighter_than:
            standing, now = map(self.number, s.lighter_than)
            parts.append(f"e.rank - e.decay * {now} < {standing}")
        return " AND ".join(parts) or "true"

    def _entry_conditions(self) -> str:
        s = self.selection
        allowed = self._one_of(audience=s.audiences, state=s.states, type=s.types)
        return " AND ".join([f"e.kind = {self.text(s.kind)}", *allowed])

    def _one_of(self, **allowed: Iterable[str] | None) -> Iterable[str]:
        for column, values in allowed.items():
            if values is not None:
                yield f"e.{column} = ANY ({self.texts(values)})"

    def _shelves(self) -> str:
        s = self.selection
        states = tuple(State) if s.states is None else s.states
        shelves = [shelf_of(audience, state) for audience in s.audiences or () for state in states]
        return self.bind(shelves, "bigint[]")

    def _labelled(self) -> str:
        """The keys under a label that every selected record has."""
        s = self.selection
        if s.labels:
            label = self.bind(digest(s.labels[0]), "bigint")
        else:
            label = f"ANY ({self.bind(digests(s.any_label or ()), 'bigint[]')})"
        return (
            f"SELECT DISTINCT key FROM memp.labels WHERE namespace = {self.namespace} "
            f"AND label = {label} ORDER BY key{' DESC' if s.descending else ''}"
        )
