"""A call of a store's method as a value, and the plain store that says what it should give."""

from collections import defaultdict
from typing import Any, NamedTuple

from memory_conformance._script import literal
from memory_protocol.store import Card, Entry, Selection, Store

BATCHES = ("insert_many", "replace_many", "remove_many")
WRITES = ("insert", "replace", "remove", "restore", *BATCHES)


class Call(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    reopened: bool = False
    """Made on a second store that is open on the same data."""

    def under(self, stem: str) -> "Call":
        """The same call, with `stem` before each namespace."""
        if self.method == "get":
            return self._replace(arguments=(stem + self.arguments[0], *self.arguments[1:]))
        return self._replace(arguments=_moved(self.arguments, stem))

    @property
    def entries(self) -> list[Entry]:
        """Those that a write names."""
        items = self.arguments[0] if self.method in BATCHES else self.arguments[:1]
        return [item if isinstance(item, Entry) else item[0] for item in items]

    def __str__(self) -> str:
        store = "reopened" if self.reopened else "store"
        return f"{store}.{self.method}({', '.join(map(_sketch, self.arguments))})"


class PlainStore(Store):
    """For one thread."""

    def __init__(self) -> None:
        self.held: dict[tuple[str, str], dict[str, Entry]] = defaultdict(dict)

    def insert(self, entry: Entry) -> bool:
        is_free = self.get(*entry[:3]) is None
        self.held[entry[:2]].setdefault(entry.key, entry)
        return is_free

    def replace(self, entry: Entry, expected_version: str) -> bool:
        return self.remove(entry._replace(version=expected_version)) and self.insert(entry)

    def remove(self, entry: Entry) -> bool:
        held = self.get(*entry[:3])
        return bool(held and held.version == entry.version and self.held[entry[:2]].pop(entry.key))

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        return self.held[namespace, kind].get(key)

    def scan(self, selection: Selection) -> list[Entry]:
        by_key = self.held[selection.namespace, selection.kind]
        keys = by_key if selection.keys is None else by_key.keys() & selection.keys
        return selection._replace(keys=None).apply(by_key[key] for key in keys)


def overrides(store: Store, method: str) -> bool:
    return getattr(getattr(store, method), "__func__", None) is not getattr(Store, method)


def _moved(value: Any, stem: str) -> Any:
    if isinstance(value, Entry | Selection):
        return value._replace(namespace=stem + value.namespace)
    if type(value) in (list, tuple):
        return type(value)(_moved(item, stem) for item in value)
    return value


def _sketch(value: Any) -> str:
    """Enough of an argument to see why the call went wrong."""
    if isinstance(value, Selection):
        given = value._asdict().items()
        changed = (f"{k}={_sketch(v)}" for k, v in given if v != value._field_defaults.get(k, ...))
        return f"Selection({', '.join(changed)})"
    if isinstance(value, Entry):
        address = " ".join(map(_brief, value[:3]))
        parts = [f"{address} at {value.version:.6}", value.card and _facts(value.card)]
        return f"<{', '.join(filter(None, (*parts, value.embedder)))}>"
    if isinstance(value, Card):
        return f"<card {value.key!a}>"
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, list | tuple):
        more = f", … {len(value) - 3:,} more" if len(value) > 3 else ""
        return f"[{', '.join(map(_sketch, value[:3]))}{more}]"
    return _brief(value) if isinstance(value, str) else literal(value)


def _brief(text: str) -> str:
    return repr(str(text)) if len(text) <= 40 else f"'{text[:16]}…' ({len(text)} characters)"


def _facts(card: Card) -> str:
    weight = f"rank {card.rank:.2f}" if card.decay else "pinned"
    return (
        f"{card.state} {card.type} {card.sector} for {_brief(card.audience)}, "
        f"created {card.created}, {weight}, labels {_sketch(card.labels)}, "
        f"terms {' '.join(term[:12] for term in card.terms)}"
    )
