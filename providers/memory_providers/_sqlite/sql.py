"""A `Selection` as SQL. Only fixed fragments are joined; every value is bound."""

import json
from collections.abc import Sequence, Sized
from math import inf

from memory_protocol.store import RECORD, Selection

Sql = tuple[str, list[object]]
_IN_JSON = "IN (SELECT value FROM json_each(?))"
_LAST_CHARACTER = chr(0x10FFFF)


def marks(values: Sized) -> str:
    return ",".join("?" * len(values))


def select(columns: str, selection: Selection, *, ordered: bool = True) -> Sql:
    """A query over `entries e`, led by the index that suits the selection best."""
    s = selection
    label = s.labels[:1] or s.any_label if s.keys is None and s.kind == RECORD else None
    if label:  # The join tests it.
        s = s._replace(labels=s.labels[1:]) if s.labels else s._replace(any_label=None)
    where, values = conditions(s)
    position = "e"
    if s.keys is not None or s.kind != RECORD:
        source = "entries e INDEXED BY by_key"
    elif label:
        source, position = "labels l CROSS JOIN entries e ON e.id = l.entry", "l"
        leading: list[object] = [s.namespace]
        where = f"l.namespace = ? AND l.label {_one_of(label, leading)} AND {where}"
        values = leading + values
    elif s.by_time or (s.since, s.until) != (-inf, inf):
        source = "entries e INDEXED BY by_time"
    elif not ordered or s.lighter_than:
        source = "entries e INDEXED BY by_rank"
    else:
        source = "entries e INDEXED BY by_key"

    order = [f"{position}.created", f"{position}.key"] if s.by_time else [f"{position}.key"]
    if s.after:
        after = s.after if s.by_time else s.after[1:]
        where += f" AND ({', '.join(order)}) {'<' if s.descending else '>'} ({marks(after)})"
        values += after
    sql = f"SELECT {columns} FROM {source} WHERE {where}"
    if label and len(label) > 1:
        sql += " GROUP BY e.id"
    if ordered:
        sql += " ORDER BY " + ", ".join(f"{c} DESC" if s.descending else c for c in order)
    return f"{sql} LIMIT ?", [*values, -1 if s.limit is None else s.limit]


def conditions(selection: Selection) -> Sql:
    """All but the order, the position and the limit."""
    s = selection
    values: list[object] = [s.namespace, s.kind]
    parts = ["e.namespace = ? AND e.kind = ?"]
    if s.prefix:
        parts.append("e.key >= ? AND e.key < ?")
        values += s.prefix, s.prefix + _LAST_CHARACTER * 2
    if s.keys is not None:
        parts.append(f"e.key {_one_of(s.keys, values)}")
    if s.lacking_vector:
        parts.append("e.embedder != ?")
        values.append(s.lacking_vector)
    if s.kind == RECORD:
        shelves, shelf_values = select_shelves("id", s)
        narrowing, narrowing_values = card_conditions(s)
        parts += f"e.shelf NOT NULL AND e.shelf IN ({shelves})", narrowing
        values += *shelf_values, *narrowing_values
    return " AND ".join(parts), values


def select_shelves(columns: str, selection: Selection) -> Sql:
    s = selection
    values: list[object] = [s.namespace]
    sql = f"SELECT {columns} FROM shelves WHERE namespace = ? AND records > 0"
    for column, allowed in (("audience", s.audiences), ("state", s.states), ("scope", s.scopes)):
        if allowed is not None:
            sql += f" AND {column} {_one_of(allowed, values)}"
    return sql, values


def card_conditions(selection: Selection) -> Sql:
    """What narrows a selection within its shelves; "1" if nothing does."""
    s = selection
    values: list[object] = []
    parts = []
    for column, allowed in (("type", s.types), ("sector", s.sectors)):
        if allowed is not None:
            parts.append(f"e.{column} {_one_of(allowed, values)}")
    if (s.since, s.until) != (-inf, inf):
        parts.append("e.created >= ? AND e.created < ?")
        values += s.since, s.until
    if s.lighter_than:
        parts.append("e.rank - e.decay * ? < ?")
        values += s.lighter_than[::-1]
    alternatives: list[Sequence[str]] = [(label,) for label in s.labels]
    for labels in alternatives if s.any_label is None else [*alternatives, s.any_label]:
        parts.append(
            "EXISTS (SELECT 1 FROM labels WHERE namespace = e.namespace AND created = e.created "
            f"AND key = e.key AND label {_one_of(labels, values)})"
        )
    return " AND ".join(parts) or "1", values


def _one_of(allowed: Sequence[str], values: list[object]) -> str:
    """A test for membership, whose values are appended to `values`."""
    if len(allowed) > 8:
        # Old versions of SQLite misread a character that is escaped as two surrogates.
        values.append(json.dumps(allowed, ensure_ascii=False))
        return _IN_JSON
    values += map(str, allowed)
    return f"IN ({marks(allowed)})"
