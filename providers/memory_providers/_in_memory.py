"""A store that lasts as long as its process: the five methods, and no push-down."""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Self

from memory_protocol.errors import InvalidArgument
from memory_protocol.store import Entry, Selection, Store


class InMemoryStore(Store):
    """For tests and scratch work. A Recall reads every card, so keep it to some thousands."""

    def __init__(self) -> None:
        self._shelves: dict[tuple[str, str], dict[str, Entry]] = {}
        self._lock = Lock()

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Open `memory:`. Each call gives a new, empty store."""
        if url.partition(":")[2].strip("/"):
            raise InvalidArgument(
                "memory: takes no path; to keep data, use file:PATH or sqlite:PATH"
            )
        return cls()

    @property
    def name(self) -> str:
        return "memory"

    def places(self) -> Mapping[str, str]:
        return {"records": "this process's memory; they are gone when it ends"}

    def insert(self, entry: Entry) -> bool:
        with self._lock:
            shelf = self._shelves.setdefault((entry.namespace, entry.kind), {})
            if entry.key in shelf:
                return False
            shelf[entry.key] = entry
            return True

    def replace(self, entry: Entry, expected_version: str) -> bool:
        with self._lock:
            if self._version_of(entry) != expected_version:
                return False
            self._shelves[entry.namespace, entry.kind][entry.key] = entry
            return True

    def remove(self, entry: Entry) -> bool:
        with self._lock:
            if self._version_of(entry) != entry.version:
                return False
            del self._shelves[entry.namespace, entry.kind][entry.key]
            return True

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        return self._shelves.get((namespace, kind), {}).get(key)

    def scan(self, selection: Selection) -> list[Entry]:
        with self._lock:
            shelf = self._shelves.get((selection.namespace, selection.kind), {})
            keys = shelf if selection.keys is None else shelf.keys() & selection.keys
            entries = [shelf[key] for key in keys]
        return selection._replace(keys=None).apply(entries)

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        with self._lock:
            self._shelves = {at: held for at, held in self._shelves.items() if at[0] != namespace}

    def _version_of(self, entry: Entry) -> str | None:
        stored = self.get(entry.namespace, entry.kind, entry.key)
        return stored.version if stored else None
