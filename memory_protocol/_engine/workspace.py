"""One request's view of a store."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memory_protocol.errors import NotFound
from memory_protocol.model import Caller, MemoryRecord, Policy, Sector
from memory_protocol.rules._derive import amended
from memory_protocol.rules._ids import as_recorded, is_valid_id, second_id
from memory_protocol.rules._salience import salience_at
from memory_protocol.rules._tokens import TokenCounter, count_tokens
from memory_protocol.rules._visibility import audiences_of
from memory_protocol.store._codec import decode_record, encode_record
from memory_protocol.store._entry import RECORD, Card, Entry, Selection
from memory_protocol.store._settings import Settings, change_settings, read_settings
from memory_protocol.store._store import Store

if TYPE_CHECKING:
    from memory_protocol._engine.semantic.embeddings import Embeddings

_TOKENS_A_READ = 1 << 20

Summarizer = Callable[[Sequence[MemoryRecord]], str]
"""Writes the lesson of some related episodes."""


class Options(NamedTuple):
    """What a provider was opened with."""

    own_caller: Caller
    review: bool
    count_tokens: TokenCounter
    embeddings: Embeddings | None
    summarizer: Summarizer | None
    catch_up_limit: int


class Workspace:
    """A store as one caller sees one namespace at one instant."""

    def __init__(
        self, store: Store, options: Options, namespace: str, caller: Caller | None, now: datetime
    ) -> None:
        self.store = store
        self.options = options
        self.namespace = namespace
        self.caller = caller
        self.writer = caller or options.own_caller
        """Who owns what this request writes."""
        self.audiences = audiences_of(caller) if caller else None
        self.now = now.astimezone(UTC)
        self.local_now = now
        self.settings: Settings = read_settings(store, namespace)
        self.awaited: dict[str, str] = {}
        """The notes of writes that had not happened when this request began, and their ids."""

    def at(self, now: datetime, store: Store) -> Workspace:
        """The same caller and settings at another instant, over what was stored then."""
        return self._but(store=store, now=now.astimezone(UTC), local_now=now)

    def seen_by(self, caller: Caller | None) -> Workspace:
        """The same store at the same instant, as another caller sees it."""
        return self._but(caller=caller, audiences=caller and audiences_of(caller))

    def portable(self) -> Workspace | None:
        """A copy with no store, that another process can make entries with. A host's own
        embedder or token counter cannot be sent there, nor need its time zone be importable.
        """
        if self.options.embeddings or self.options.count_tokens is not count_tokens:
            return None
        options = self.options._replace(summarizer=None)
        return self._but(store=None, options=options, local_now=self.now)

    def _but(self, **changes: object) -> Workspace:
        vars(other := object.__new__(Workspace)).update(vars(self), **changes)
        return other

    @property
    def policy(self) -> Policy:
        return self.settings.policy

    @property
    def visible(self) -> Selection:
        """Every record that the caller can see."""
        return Selection(self.namespace, audiences=self.audiences)

    @property
    def live(self) -> Selection:
        """Those of them that have not expired."""
        return Selection(self.namespace, audiences=self.audiences, live_at=self.now.timestamp())

    def has_expired(self, record: MemoryRecord) -> bool:
        """A store written before `live_at` ignores it, so ask this of whatever is shown."""
        return record.expires_at is not None and record.expires_at <= self.now

    # Reading.

    def lookup(self, id: str) -> Entry | None:
        entry = self.store.get(self.namespace, RECORD, id) if is_valid_id(id) else None
        if entry and entry.card and self.audiences and entry.card.audience not in self.audiences:
            return None
        return entry

    def find(self, id: str) -> Entry:
        """The record that a caller means by `id`. Its key is the id as it is stored."""
        for spelling in self.spellings(id):
            if entry := self.lookup(spelling):
                return entry
        raise NotFound(f"no record has the id {id!r:.220}")

    def spellings(self, name: str) -> Iterator[str]:
        """The ids that a caller may mean by `name`, the likeliest first."""
        if name:
            yield name
            if (recorded := as_recorded(name)) != name:
                yield recorded
            # Where Put stores a record whose name another project or session has.
            yield from (second_id(recorded, audience) for audience in self.audiences or ())

    def records(self, ids: Sequence[str]) -> list[MemoryRecord]:
        """Those of `ids` that exist and are visible, in that order."""
        found = {e.key: e for e in self.store.scan(self.visible._replace(keys=tuple(ids)))}
        return [decode_record(found[id]) for id in ids if id in found]

    def each_record(self, cards: Sequence[Card]) -> Iterator[MemoryRecord]:
        """The records behind `cards`, read about a message's worth at a time."""
        ids: list[str] = []
        tokens = 0
        for card in cards:
            ids.append(card.key)
            tokens += card.tokens
            if tokens > _TOKENS_A_READ:
                yield from self.records(ids)
                ids, tokens = [], 0
        if ids:
            yield from self.records(ids)

    def pages(self, selection: Selection, size: int = 200) -> Iterator[list[Entry]]:
        """All of a selection, in bounded memory. The store may be written to between pages."""
        while page := list(self.store.scan(selection._replace(limit=size))):
            yield page
            if len(page) < size:
                return
            last = page[-1]
            selection = selection._replace(after=(last.card.created if last.card else 0, last.key))

    def shown(self, record: MemoryRecord) -> MemoryRecord:
        """`record` with its salience as of now."""
        return amended(record, salience=salience_at(record, self.now, self.policy))

    # Writing.

    def amend(self, id: str, change: Callable[[MemoryRecord], MemoryRecord]) -> MemoryRecord:
        """Apply `change` to a record atomically. It runs again if another writer got in first."""
        while True:
            if not (entry := self.lookup(id)):
                raise NotFound(f"no record has the id {id!r:.220}")
            before = decode_record(entry)
            after = change(before)
            if after is before or self.store.replace(self.successor(entry, after), entry.version):
                return after

    def entry(self, record: MemoryRecord, vector: bytes = b"") -> Entry:
        entry = encode_record(record, self.namespace, self.policy)
        return entry._replace(embedder=self.embedder, vector=vector) if vector else entry

    def successor(self, old: Entry, record: MemoryRecord) -> Entry:
        """The entry that replaces `old`. It keeps the vector for as long as the text stays."""
        if old.vector and decode_record(old).version == record.version:
            return self.entry(record)._replace(embedder=old.embedder, vector=old.vector)
        return self.entry(record, self.vectors([record])[0])

    # Embeddings.

    @cached_property
    def embedder(self) -> str:
        """The name of the embedder in use, or "" when there is none."""
        embeddings = self.options.embeddings
        return embeddings.usable_name(self.settings.embedder) if embeddings else ""

    def vectors(self, records: Sequence[MemoryRecord]) -> list[bytes]:
        """A vector to store with each record; empty ones when embeddings are off."""
        if not (records and self.options.embeddings and self.embedder):
            return [b""] * len(records)
        from memory_protocol._engine.semantic.embeddings import text_to_embed

        if not self.settings.embedder:
            self.change_settings(lambda old: old._replace(embedder=old.embedder or self.embedder))
        return self.options.embeddings.vectors([text_to_embed(record) for record in records])

    def classify(self, content: str, vector: bytes = b"") -> Sector:
        from memory_protocol.rules._sectors import classify

        if vector and self.options.embeddings and self.options.embeddings.is_local_model:
            from memory_protocol._engine.semantic.embeddings import unit_vector

            return classify(content, unit_vector(vector))
        return classify(content)

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        self.settings = change_settings(self.store, self.namespace, change)

    def reindex(self) -> None:
        """Write every card anew under the policy. A record that changes meanwhile gets its own."""
        for page in self.pages(Selection(self.namespace)):
            fresh = ((entry, self.entry(decode_record(entry)).card) for entry in page)
            self.store.replace_many(
                [(old._replace(card=card), old.version) for old, card in fresh if card != old.card]
            )
