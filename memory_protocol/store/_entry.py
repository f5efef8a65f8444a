"""What a store holds, and how it is asked for it."""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Mapping
from enum import StrEnum
from math import inf
from typing import Any, NamedTuple

from memory_protocol.rules._derive import digest

RECORD = "record"
"""The kind of the entries that hold records."""


class State(StrEnum):
    """Which Recalls a record takes part in."""

    CANONICAL = "canonical"
    PENDING = "pending"
    ARCHIVED = "archived"
    FADED = "faded"
    """Archived by sleep. It takes part when a query matches it strongly."""
    TURN = "turn"
    """Canonical, and part of a conversation. It takes part when there is a query."""


ARCHIVED_STATES = (State.ARCHIVED, State.FADED)
APPROVED_STATES = (State.CANONICAL, State.TURN, *ARCHIVED_STATES)


class Card(NamedTuple):
    """A record's index card: all that filtering and ranking need, without its text."""

    key: str
    audience: str
    """The scope and its owner."""
    state: str
    type: str
    scope: str
    sector: str
    created: float
    """Seconds since 1970."""
    labels: tuple[str, ...]
    """Tags, aliases, link targets and marks, each with a prefix. Compare them by equality."""
    decay: float
    """Halvings of weight a second; 0 when pinned. It takes few distinct values."""
    rank: float
    """Among cards of equal `decay`, their order by weight at any time."""
    terms: Mapping[str, int]
    """How often each search term occurs."""
    length: int
    """The sum of those counts."""

    # Only ranking reads the rest.
    tokens: int
    lead: str
    dated: bool
    links: tuple[str, ...]
    successor: str
    asks: bool = False
    edited: float = 0.0
    """When its text last changed, or 0 if it never did."""
    expires: float = inf
    """Seconds since 1970. Unlike the other late fields, this one is for filtering."""

    def standing(self, now: float) -> float:
        """The base-2 logarithm of the record's weight at `now`."""
        return self.rank - self.decay * now

    def dumps(self) -> str:
        return _dumps(_listed(self))

    @classmethod
    def loads(cls, text: str) -> "Card":
        return _card(_parse(text)[0])


class Entry(NamedTuple):
    """The unit of storage. `(namespace, kind, key)` identifies it."""

    namespace: str
    kind: str
    key: str
    version: str
    """A digest of the body, for compare-and-swap."""
    body: str
    """JSON text, which a store need not look into."""
    card: Card | None = None
    """Only records have one."""
    embedder: str = ""
    """The name of what made `vector`."""
    vector: bytes = b""
    """One signed byte a dimension."""

    @classmethod
    def of(cls, namespace: str, kind: str, key: str, body: str) -> "Entry":
        """An entry with no card, at the version that goes with `body`."""
        return cls(namespace, kind, key, digest(body), body)

    def dumps(self) -> str:
        """The whole entry as text, for a store that keeps values and no columns."""
        vector = b2a_base64(self.vector, newline=False).decode()
        return _dumps([*self[:5], self.card and _listed(self.card), self.embedder, vector])

    @classmethod
    def loads(cls, text: str | bytes) -> "Entry":
        """The reverse of `dumps`."""
        namespace, kind, key, version, body, card, embedder, vector = json.loads(text)
        card = card and _card(card)
        return cls(namespace, kind, key, version, body, card, embedder, a2b_base64(vector))


class Selection(NamedTuple):
    """Which entries to read. Conditions combine with AND; one left at its default allows all."""

    namespace: str
    kind: str = RECORD
    prefix: str = ""
    """Keys start with this."""
    keys: tuple[str, ...] | None = None
    lacking_vector: str = ""
    """The entry's embedder is not this one."""

    # Conditions on the card: its value is one of those listed.
    audiences: tuple[str, ...] | None = None
    states: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    scopes: tuple[str, ...] | None = None
    sectors: tuple[str, ...] | None = None
    any_label: tuple[str, ...] | None = None
    labels: tuple[str, ...] = ()
    """The card has all of these."""
    since: float = -inf
    until: float = inf
    """`since <= created < until`."""
    lighter_than: tuple[float, float] | None = None
    """`(standing, now)`: the card's standing at `now` is under this."""

    by_time: bool = False
    """Order by `(created, key)` instead of by key. Keys compare by code point."""
    descending: bool = False
    after: tuple[float, str] | None = None
    """Start past this `(created, key)`. The time is ignored unless `by_time`."""
    limit: int | None = None

    live_at: float = -inf
    """The card expires after this time."""

    def admits(self, card: Card) -> bool:
        """Whether a card meets the conditions that a card can show."""
        return (
            (self.audiences is None or card.audience in self.audiences)
            and (self.states is None or card.state in self.states)
            and (self.types is None or card.type in self.types)
            and (self.scopes is None or card.scope in self.scopes)
            and (self.sectors is None or card.sector in self.sectors)
            and self.since <= card.created < self.until
            and card.expires > self.live_at
            and (not self.labels or all(label in card.labels for label in self.labels))
            and (self.any_label is None or any(label in self.any_label for label in card.labels))
            and (self.keys is None or card.key in self.keys)
            and (
                not self.lighter_than or card.standing(self.lighter_than[1]) < self.lighter_than[0]
            )
        )

    def apply(self, entries: Iterable[Entry]) -> list[Entry]:
        """Filter, order and limit `entries`: all that a plain `Store.scan` has to do."""
        chosen = [entry for entry in entries if self._holds_for(entry)]
        if self.after:
            start = self.after if self.by_time else (0.0, self.after[1])
            is_past = start.__gt__ if self.descending else start.__lt__
            chosen = [entry for entry in chosen if is_past(self._position(entry))]
        return sorted(chosen, key=self._position, reverse=self.descending)[: self.limit]

    def _holds_for(self, entry: Entry) -> bool:
        return (
            entry.namespace == self.namespace
            and entry.kind == self.kind
            and entry.key.startswith(self.prefix)
            and (not self.lacking_vector or entry.embedder != self.lacking_vector)
            and (self.admits(entry.card) if entry.card else entry.key in (self.keys or [entry.key]))
            and self.keys != ()
        )

    def _position(self, entry: Entry) -> tuple[float, str]:
        return (entry.card.created if self.by_time and entry.card else 0.0, entry.key)


_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_parse = json.JSONDecoder().raw_decode
_LABELS, _LINKS = Card._fields.index("labels"), Card._fields.index("links")


def _listed(card: Card) -> tuple[Any, ...]:
    return card[:-1] if card.expires == inf else card  # JSON has no infinity.


def _card(values: list[Any]) -> Card:
    values[_LABELS] = tuple(values[_LABELS])
    values[_LINKS] = tuple(values[_LINKS])
    return Card(*values)
