"""A store as the engine relies on it: its cards are current, and it cannot refuse for ever."""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, cast

from memory_protocol._support.log import warn
from memory_protocol.errors import FailedPrecondition, MemoryProtocolError
from memory_protocol.store._entry import Entry
from memory_protocol.store._formats import CARD_FORMAT, renew_cards
from memory_protocol.store._store import Store

# A race can make one refusal look groundless, but not this many in a row.
_GROUNDLESS_REFUSALS = 100
_NAMESPACES_REMEMBERED = 4096


def checked(store: Store) -> Store:
    """`store`, for code that repeats a write until it is accepted."""
    return cast(Store, _CheckedStore(store))


def _renew(store: Store, namespace: str) -> None:
    try:
        renew_cards(store, namespace)
    except FailedPrecondition as refusal:
        warn(f"records from an earlier release cannot be indexed anew: {refusal}")


class _CheckedStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = threading.local()
        self._renew_once = lru_cache(_NAMESPACES_REMEMBERED)(partial(_renew, store))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def refresh(self, namespace: str) -> None:
        self._store.refresh(namespace)
        if not self._store.rewrites_old_cards:
            self._renew_once(namespace)

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        self._store.erase_namespace(namespace, [*kinds, CARD_FORMAT])

    def insert(self, entry: Entry) -> bool:
        return self._judged("insert", self._store.insert(entry), entry, None)

    def replace(self, entry: Entry, expected_version: str) -> bool:
        done = self._store.replace(entry, expected_version)
        return self._judged("replace", done, entry, expected_version)

    def remove(self, entry: Entry) -> bool:
        return self._judged("remove", self._store.remove(entry), entry, entry.version)

    def restore(self, entry: Entry, expected_version: str | None, keepsake: str) -> bool:
        done = self._store.restore(entry, expected_version, keepsake)
        return self._judged("restore", done, entry, expected_version)

    def insert_many(self, entries: Sequence[Entry]) -> list[bool]:
        return [self._answer("insert", done) for done in self._store.insert_many(entries)]

    def replace_many(self, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
        return [self._answer("replace", done) for done in self._store.replace_many(changes)]

    def remove_many(self, entries: Sequence[Entry]) -> list[bool]:
        return [self._answer("remove", done) for done in self._store.remove_many(entries)]

    def _answer(self, method: str, done: object) -> bool:
        if done is None:
            raise self._fault(method, "returned None; it must return whether it made the change")
        return bool(done)

    def _judged(self, method: str, done: object, entry: Entry, expected: str | None) -> bool:
        accepted = self._answer(method, done)
        groundless = not accepted and self._version_at(entry) == expected
        refusals = vars(self._thread)  # By method, since a retry makes other writes that succeed.
        refusals[method] = refusals.get(method, 0) + 1 if groundless else 0
        if refusals[method] >= _GROUNDLESS_REFUSALS:
            refusals[method] = 0
            found = "no entry at that key" if expected is None else "the expected version"
            raise self._fault(method, f"keeps returning False, though get finds {found}")
        return accepted

    def _version_at(self, entry: Entry) -> str | None:
        held = self._store.get(entry.namespace, entry.kind, entry.key)
        return held.version if held else None

    def _fault(self, method: str, what: str) -> MemoryProtocolError:
        return MemoryProtocolError(f"{type(self._store).__name__}.{method} {what}")
