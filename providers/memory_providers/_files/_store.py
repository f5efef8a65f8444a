"""A folder of Markdown files as a `Store`."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import memory_providers
from memory_protocol.errors import InvalidArgument, SourceUnavailable
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store import (
    RECORD,
    Card,
    Entry,
    Selection,
    Store,
    TextMatches,
    VectorMatches,
    policy_of,
)
from memory_protocol.store._url import path_in
from memory_providers._files._cache import CacheLost, Stamp, intact
from memory_providers._files._clones import CLONE, Clones
from memory_providers._files._folder import SUFFIXES, Folder
from memory_providers._files._homes import Home, real_path
from memory_providers._files._ledger import CHANGE
from memory_providers._files._mirror import Mirror, Write
from memory_providers._files._report import Log, bounded, on_nothing_read

_T = TypeVar("_T")
_MAX_WARNINGS = 100
_MAX_SKIPPED_NAMED = 10_000


class FileStore(Store):
    """Keeps each record as a Markdown file in one folder, which anyone may edit meanwhile.

    Reading changes nothing in the folder. Pending and session records, usage, history and other
    namespaces are in a database under the data directory; the search index is a cache.
    """

    rewrites_old_cards = True

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._root = real_path(os.path.expanduser(path))
        is_markdown = self._root.name.endswith(SUFFIXES) and os.path.isfile(self._root)
        if os.path.lexists(self._root) and not (is_markdown or self._root.is_dir()):
            raise InvalidArgument(
                f"{self._root} is not a folder; name a Markdown file or a folder of them, "
                "or write sqlite:PATH for a database"
            )
        self._home = Home(self._root)
        self._mirror = Mirror(
            Folder(self._root), self._home, lambda: policy_of(self, DEFAULT_NAMESPACE)
        )
        self._ledger = self._mirror.ledger
        self._mutex = threading.RLock()
        self._log = Log()
        self._reported: Stamp | None = None
        self._log.warn(self._home.follow_moves())

    @classmethod
    def from_url(cls, url: str) -> FileStore:
        """Open `file:PATH`, `file:///PATH` or a bare path."""
        path = path_in(url)
        if not path or "\0" in path:
            raise InvalidArgument(f"{url!r} names no folder; write file:PATH")
        return cls(path)

    @property
    def name(self) -> str:
        return "files"

    def places(self) -> Mapping[str, str]:
        places = {"folder": self._root, "database": self._home.database, "cache": self._home.cache}
        return {role: str(path) for role, path in places.items()}

    def warnings(self, namespace: str) -> Sequence[str]:
        if namespace != DEFAULT_NAMESPACE:
            return ()
        warnings = self._home.stranded() + self._with_index(self._remarks)
        skipped = sum(" was skipped" in warning for warning in warnings)
        return bounded(warnings, min(max(skipped + 2, _MAX_WARNINGS), _MAX_SKIPPED_NAMED))

    def refresh(self, namespace: str) -> None:
        if namespace == DEFAULT_NAMESPACE:
            self._with_index(self._report, refresh=True)

    def close(self) -> None:
        with self._mutex:
            self._mirror.distrust()
            self._mirror.cache.close()
            self._ledger.close()

    def scrub(self, namespace: str, ids: Sequence[str] = ()) -> None:
        from memory_providers._files._erasure import erase_remains

        if namespace == DEFAULT_NAMESPACE:
            self._log.warn(self._with_index(lambda: erase_remains(self._mirror, ids)))
            self._ask(Selection(namespace), lambda index: index.scrub(namespace, ids))
        self._ledger_store().scrub(namespace, ids)

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        if namespace == DEFAULT_NAMESPACE:
            super().erase_namespace(namespace, kinds)
            self._ask(Selection(namespace), lambda index: index.scrub(namespace))
        else:
            self._ledger_store().erase_namespace(namespace, kinds)

    def keepsake(self, entry: Entry) -> str:
        from memory_providers._files._keepsakes import Keepsake

        def take() -> str:
            folder, catalog = self._mirror.folder, self._mirror.catalog
            places = (place for place, id in catalog.ids.items() if id == entry.key)
            kept = (place := next(places, "")) and Keepsake.of(folder, catalog, place)
            return kept.dumps() if kept else ""

        return self._with_index(take) if _is_mirrored(entry) else ""

    def restore(self, entry: Entry, expected_version: str | None, keepsake: str) -> bool:
        if not _is_mirrored(entry):
            return super().restore(entry, expected_version, keepsake)
        return self._write([Write(entry.key, expected_version, entry, keepsake)])[0]

    def insert(self, entry: Entry) -> bool:
        return self.insert_many([entry])[0]

    def replace(self, entry: Entry, expected_version: str) -> bool:
        return self.replace_many([(entry, expected_version)])[0]

    def remove(self, entry: Entry) -> bool:
        if _is_mirrored(entry):
            return self.remove_many([entry])[0]
        was_a_file = entry[:2] == (DEFAULT_NAMESPACE, CLONE) and Clones(self._root).remove(entry)
        return self._ledger_store().remove(entry) or was_a_file

    def insert_many(self, entries: Sequence[Entry]) -> list[bool]:
        if all(map(_is_mirrored, entries)):
            # Whatever becomes of the first entry with a key, the key is taken for the rest.
            firsts: dict[str, Write] = {}
            for entry in entries:
                firsts.setdefault(entry.key, Write(entry.key, None, entry))
            stored = dict(zip(firsts, self._write(list(firsts.values())), strict=True))
            return [stored.pop(entry.key, False) for entry in entries]
        if any(map(_is_mirrored, entries)):
            return super().insert_many(entries)
        with self._mutex:
            is_first = not self._ledger.existing()
            store = self._ledger.opened()
            if is_first:
                self._home.remember(self._mirror.catalog)
        return store.insert_many(entries)

    def replace_many(self, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
        if all(_is_mirrored(entry) for entry, _ in changes):
            return self._write([Write(entry.key, version, entry) for entry, version in changes])
        if any(_is_mirrored(entry) for entry, _ in changes):
            return super().replace_many(changes)
        return self._ledger_store().replace_many(changes)

    def remove_many(self, entries: Sequence[Entry]) -> list[bool]:
        if all(map(_is_mirrored, entries)):
            return self._write([Write(entry.key, entry.version, None) for entry in entries])
        return [self.remove(entry) for entry in entries]

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        selection = Selection(namespace, kind)
        found = self._entries(selection, key)
        if not found and _is_mirrored(selection) and key in self._mirror.catalog.former:
            found = self._entries(selection, self._mirror.catalog.former.get(key, key))
        return found[0] if found else None

    def scan(self, selection: Selection) -> Iterable[Entry]:
        if selection[:2] == (DEFAULT_NAMESPACE, CHANGE):
            id, slash, rest = selection.prefix.partition("/")
            if slash and (present := self._mirror.catalog.former.get(id)):
                selection = selection._replace(prefix=f"{present}/{rest}")
        entries = self._entries(selection, None)
        if selection[:2] == (DEFAULT_NAMESPACE, CLONE):
            by_key = {entry.key: entry for entry in Clones(self._root).entries() + entries}
            return selection.apply(by_key.values())
        return entries

    def count(self, selection: Selection) -> int:
        return self._ask(selection, lambda store: store.count(selection))

    def cards(self, selection: Selection) -> list[Card]:
        return self._ask(selection, lambda store: store.cards(selection))

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        return self._ask(selection, lambda store: store.search_text(selection, terms))

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        return self._ask(selection, lambda store: store.search_vectors(selection, embedder, vector))

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        return self._ask(selection, lambda store: store.heaviest(selection, now))

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        return self._ask(selection, lambda store: store.around(selection, cards, reach))

    def _entries(self, selection: Selection, key: str | None) -> list[Entry]:
        def fetch(store: Store) -> list[Entry]:
            found = store.scan(selection) if key is None else [store.get(*selection[:2], key)]
            return intact(found) if _is_mirrored(selection) else list(filter(None, found))

        return self._ask(selection, fetch)

    def _ask(self, selection: Selection, question: Callable[[Store], _T]) -> _T:
        if _is_mirrored(selection):
            return self._with_index(lambda: self._mirror.cache.ask(question))
        return question(self._ledger_store())

    def _ledger_store(self) -> Store:
        """The ledger's store, or an empty one if nothing was ever written to it."""
        with self._mutex:
            return self._ledger.existing() or memory_providers.InMemoryStore()

    def _with_index(self, act: Callable[[], _T], *, refresh: bool = False) -> _T:
        with self._mutex:
            # A damaged cache is replaced; if the next fails too, a third is kept in memory.
            for _ in range(4):
                try:
                    if refresh or not self._mirror.stamp:
                        self._mirror.refresh()
                    if self._mirror.stamp:
                        return act()
                except CacheLost:
                    self._mirror.distrust()
        raise SourceUnavailable(f"the search index {self._home.cache} keeps failing; delete it")

    def _write(self, writes: Sequence[Write]) -> list[bool]:
        from memory_providers._files._writer import Batch, distinct_runs  # Reads need none of it.

        def apply(run: Sequence[Write]) -> list[bool]:
            batch = Batch(self._mirror)
            results = batch.apply(run)
            self._log.warn(batch.warnings)
            self._report()
            return results

        return [ok for run in distinct_runs(writes) for ok in self._with_index(partial(apply, run))]

    def _report(self) -> None:
        if self._reported != self._mirror.stamp:
            self._reported = self._mirror.stamp
            self._log.warn(self._remarks())

    def _remarks(self) -> list[str]:
        """Skipped files first, so that they are named even when there is much else to say."""
        folder, catalog = self._mirror.folder, self._mirror.catalog
        remarks = sorted(
            (not remark.startswith("was skipped"), f"{folder.root}{os.sep}{path} {remark}")
            for path, its_remarks in catalog.remarks.items()
            for remark in its_remarks
        )
        problem = self._mirror.cache.problem
        in_memory = [f"the search index is kept in memory for now: {problem}"] if problem else []
        unread = [] if catalog.ids else on_nothing_read(self._root, catalog.ignored)
        return in_memory + unread + [remark for _, remark in remarks]


def _is_mirrored(what: Entry | Selection) -> bool:
    return what.kind == RECORD and what.namespace == DEFAULT_NAMESPACE
