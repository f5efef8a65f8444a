"""The durable database beside a folder: all that must last, but not reach git or an agent."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from memory_protocol.errors import StoreDamaged
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store import Entry, Selection, Store
from memory_providers._files._clones import CLONE
from memory_providers._files._report import refusal
from memory_providers._sqlite import SqliteStore

# No request can name the empty namespace, so the folder's own entries are safe there.
OWN = ""
_NOTE = "note"
FOLDER = "folder"
_MOST_KEYS = 500
CHANGE = "change"
"""The kind of the entries of a record's history. Their keys start with its id and a slash."""

Note = dict[str, Any]


class Ledger:
    """Holds notes on files, and every entry that is not a file. It is made at its first write.

    The methods that change notes or held records need the store's lock.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._store: Store | None = None
        self._inode = 0
        self.next_generation = ""
        """What the generation becomes at the next change."""

    def existing(self) -> Store | None:
        if self._store and os.name == "nt":  # There, a file that is open stays where it is.
            return self._store
        try:
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            status = None
        except OSError as error:
            raise refusal("read", self.path, error) from error
        if self._store and (not status or status.st_ino != self._inode):
            self.close()  # It was removed or restored, and writes to the old file would be lost.
        # A full disk leaves an empty file behind.
        return self.opened() if status and status.st_size else None

    def opened(self) -> Store:
        if self._store is None:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._store = SqliteStore(self.path)
                self._inode = os.stat(self.path).st_ino
            except OSError as error:
                raise refusal("write", self.path.parent, error) from error
        return self._store

    def close(self) -> None:
        store, self._store = self._store, None
        if store:
            store.close()

    def generation(self) -> str:
        """Changes before any note or held record does, so that a stale cache can tell."""
        return str(self.own("generation") or "")

    def notes(self, ids: Iterable[str]) -> dict[str, Note]:
        return self._read(_NOTE, list(ids))

    def keep_notes(self, notes: Mapping[str, Note]) -> None:
        """Store each note, or remove it if it is empty."""
        self._write(_NOTE, notes)

    def own(self, key: str) -> Any:
        """What is kept about the folder as a whole, or None."""
        return self._read(FOLDER, [key]).get(key)

    def keep_own(self, key: str, value: object) -> None:
        self._write(FOLDER, {key: value})

    def is_silent_on(self, id: str) -> bool:
        """Whether an id has neither a note nor a history."""
        return not (self.notes([id]) or self.has_history(id))

    def has_history(self, id: str) -> bool:
        return bool(self._scan(_history_of(id)._replace(limit=1), None))

    def deleted(self) -> set[str]:
        """The ids of deleted records that have left a note or a filing behind."""
        return set(self.own("deleted") or ())

    def keep_deleted(self, ids: set[str]) -> None:
        self.keep_own("deleted", sorted(ids))

    def refile(self, old: str, new: str) -> None:
        """Move a note and a history to another id. If it is cut short, call it again."""
        if note := self.notes([old]):
            self.keep_notes({new: note[old], old: {}})
        if changes := self._scan(_history_of(old), None):
            self.opened().insert_many([e._replace(key=new + e.key[len(old) :]) for e in changes])
            self.opened().remove_many(changes)

    def clones_of(self, projects: Collection[str]) -> list[Entry]:
        clones = self._scan(Selection(DEFAULT_NAMESPACE, CLONE), None)
        return [entry for entry in clones if json.loads(entry.body) in projects]

    def held_ids(self) -> set[str]:
        store = self.existing()
        return {card.key for card in store.cards(Selection(DEFAULT_NAMESPACE))} if store else set()

    def held(self, ids: Iterable[str] | None = None) -> list[Entry]:
        """The records that have no file: pending ones, and those of a session."""
        return self._scan(Selection(DEFAULT_NAMESPACE), None if ids is None else list(ids))

    def hold(self, entries: Iterable[Entry]) -> None:
        bare = [entry._replace(embedder="", vector=b"") for entry in entries]
        self._swap(self.held(entry.key for entry in bare), bare)

    def release(self, ids: Iterable[str]) -> None:
        self._swap(self.held(ids), [])

    def _read(self, kind: str, keys: list[str]) -> dict[str, Any]:
        entries = self._scan(Selection(OWN, kind), keys)
        if not all(map(is_intact, entries)):
            raise StoreDamaged(f"{self.path} is damaged; restore it from a backup")
        return {entry.key: json.loads(entry.body) for entry in entries}

    def _write(self, kind: str, values: Mapping[str, object]) -> None:
        new = [Entry.of(OWN, kind, k, _dumps(value)) for k, value in values.items() if value]
        self._swap(self._scan(Selection(OWN, kind), list(values)), new)

    def _scan(self, selection: Selection, keys: list[str] | None) -> list[Entry]:
        if keys == [] or not (store := self.existing()):
            return []
        if keys is None:
            return list(store.scan(selection))
        if len(keys) == 1:
            entry = store.get(selection.namespace, selection.kind, keys[0])
            return [entry] if entry else []
        batches = (tuple(keys[at : at + _MOST_KEYS]) for at in range(0, len(keys), _MOST_KEYS))
        return [entry for batch in batches for entry in store.scan(selection._replace(keys=batch))]

    def _swap(self, old: list[Entry], new: list[Entry]) -> None:
        if {entry.key: entry for entry in old} != {entry.key: entry for entry in new}:
            generation = Entry.of(OWN, FOLDER, "generation", _dumps(self.next_generation))
            previous = self._scan(Selection(OWN, FOLDER), ["generation"])
            swap_entries(self.opened(), previous, [generation])
            swap_entries(self.opened(), old, new)


def _history_of(id: str) -> Selection:
    return Selection(DEFAULT_NAMESPACE, CHANGE, f"{id}/")


def is_intact(entry: Entry) -> bool:
    """Whether its body fits its digest. SQLite notices only a broken structure."""
    return entry.version == Entry.of("", "", "", entry.body).version


def swap_entries(store: Store, old: Iterable[Entry], new: Iterable[Entry]) -> None:
    """Leave `new` in the place of `old`, in a store that no one else is writing them to."""
    left = {entry.key: entry for entry in old}
    pairs = [(entry, left.pop(entry.key, None)) for entry in new]
    if changed := [(entry, was.version) for entry, was in pairs if was and was != entry]:
        store.replace_many(changed)
    if added := [entry for entry, was in pairs if not was]:
        store.insert_many(added)
    if left:
        store.remove_many(list(left.values()))


_dumps = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
