"""A `Selection` as SQL. Only fixed fragments are joined; every value is bound."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

from memory_protocol.store._entry import RECORD, Entry, Selection

_OF_ENTRY = ("namespace", "kind", "key", "embedder")
_OF_CARD = ("audience", "state", "type", "scope", "sector", "created", "decay", "rank")
_ENTRY_FILTERS = ("namespace", "kind", "prefix", "keys", "lacking_vector", "after")
_NO_FILTERS = ("by_time", "descending", "limit")
_UNSET = Selection._field_defaults | {"kind": None}
_ALWAYS, _NEVER = "1 = 1", "1 = 0"  # Not every dialect has TRUE and FALSE.
_LAST_CHARACTER = chr(0x10FFFF)


class SqlQuery:
    """The clauses of one statement about a selection, and the values that they bind.

        query = SqlQuery(selection)
        sql = f"SELECT entry FROM entries WHERE {query.where()} {query.order_by()} {query.limit()}"
        rows = connection.execute(sql, query.values)

    It expects the table to have `COLUMNS`, filled from `row`, and text to compare by code point.
    For another layout or dialect, override `column`, `bind`, `one_of` or `has_label`. Each clause
    adds to `values`, so ask for them in the order in which they stand in the statement.

    Args:
        selection: What to select.
        placeholder: The driver's mark for a value: `?`, `%s`, or `${n}` where they are numbered.
    """

    COLUMNS = (*_OF_ENTRY, *_OF_CARD, "expires", "labels")

    def __init__(self, selection: Selection, placeholder: str = "?") -> None:
        self.selection = selection
        self.values: list[Any] = []
        self._placeholder = placeholder

    @staticmethod
    def row(entry: Entry) -> dict[str, Any]:
        """The value of each of `COLUMNS`. `None` stands for no card, or for no expiry."""
        card = entry.card
        return {
            **{name: getattr(entry, name) for name in _OF_ENTRY},
            **{name: card and getattr(card, name) for name in _OF_CARD},
            "expires": card.expires if card and card.expires < inf else None,
            "labels": card and "".join(map(_packed, card.labels)),
        }

    def where(self, *fields: str) -> str:
        """The condition for these fields of the selection; by default, for all of them."""
        s = self.selection
        tests: list[str] = []
        for field in fields or s._fields:
            value = getattr(s, field)
            is_set = value != _UNSET.get(field) and field not in _NO_FILTERS
            if is_set and (s.kind == RECORD or field in _ENTRY_FILTERS):
                tests += self._tests(field, value)
        return " AND ".join(tests) or _ALWAYS

    def order_by(self) -> str:
        """The `ORDER BY` clause."""
        s = self.selection
        names = ("created", "key") if s.by_time and s.kind == RECORD else ("key",)
        direction = " DESC" if s.descending else ""
        return "ORDER BY " + ", ".join(self.column(name) + direction for name in names)

    def limit(self) -> str:
        """The `LIMIT` clause, or nothing."""
        limit = self.selection.limit
        return "" if limit is None else f"LIMIT {self.bind(limit)}"

    def column(self, name: str) -> str:
        """The expression for one of `COLUMNS`."""
        return name

    def bind(self, value: Any) -> str:
        """Add a value to `values`, and return its placeholder."""
        self.values.append(str(value) if isinstance(value, str) else value)  # Not an enum's member.
        return self._placeholder.format(n=len(self.values))

    def one_of(self, name: str, values: Sequence[str]) -> str:
        """The condition that a column holds one of `values`, of which there is at least one."""
        return f"{self.column(name)} IN ({', '.join(map(self.bind, values))})"

    def has_label(self, labels: Sequence[str]) -> str:
        """The condition that a record has one of `labels`, of which there is at least one."""
        tests = [f"{self.column('labels')} LIKE {self.bind(f'%{_packed(x)}%')}" for x in labels]
        return _any_of(tests)

    def _tests(self, field: str, value: Any) -> Iterator[str]:
        column, bind = self.column, self.bind
        match field:
            case "namespace" | "kind":
                yield f"{column(field)} = {bind(value)}"
            case "keys" | "audiences" | "states" | "types" | "scopes" | "sectors":
                yield self.one_of(field.removesuffix("s"), value) if value else _NEVER
            case "any_label":
                yield self.has_label(value) if value else _NEVER
            case "labels":
                yield from (self.has_label([label]) for label in value)
            case "prefix":
                yield f"{column('key')} >= {bind(value)}"
                if stem := value.rstrip(_LAST_CHARACTER):
                    following = 0xE000 if stem[-1] == "\ud7ff" else ord(stem[-1]) + 1
                    yield f"{column('key')} < {bind(stem[:-1] + chr(following))}"
            case "lacking_vector":
                yield f"{column('embedder')} <> {bind(value)}"
            case "since":
                yield f"{column('created')} >= {bind(float(value))}"
            case "until":
                yield f"{column('created')} < {bind(float(value))}"
            case "live_at":
                yield f"({column('expires')} IS NULL OR {column('expires')} > {bind(float(value))})"
            case "lighter_than":
                standing, now = map(float, value)
                yield f"{column('rank')} - {column('decay')} * {bind(now)} < {bind(standing)}"
            case "after":
                s = self.selection
                past = "<" if s.descending else ">"
                if s.by_time:
                    created = column("created") if s.kind == RECORD else "0.0"
                    start = f"{bind(float(value[0]))}, {bind(value[1])}"
                    yield f"({created}, {column('key')}) {past} ({start})"
                else:
                    yield f"{column('key')} {past} {bind(value[1])}"
            case _:
                raise ValueError(f"{field} is not a condition of a Selection")


def _packed(label: str) -> str:
    """In hexadecimal, as LIKE has wildcards and may ignore case."""
    return f"<{label.encode().hex()}>"


def _any_of(tests: Sequence[str]) -> str:
    """A balanced tree, as engines limit the depth of an expression."""
    half = len(tests) // 2
    return f"({_any_of(tests[:half])} OR {_any_of(tests[half:])})" if half else tests[0]
