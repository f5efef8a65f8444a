"""The storage interface: five methods that must be written, and push-downs that may be."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from memory_protocol.store._entry import Card, Entry, Selection
from memory_protocol.store._matches import TermStatistics, TextMatches, VectorMatches, cosines

_ERASED_AT_ONCE = 500


class Store(ABC):
    """Somewhere to keep entries. `StoreProvider` turns it into a full provider.

    Each of the five abstract methods is atomic, safe to call from many threads, and durable by
    the time it returns. Nothing larger than one entry has to be atomic. The other methods are
    correct as they stand; override them only for speed.
    """

    rewrites_old_cards = False
    """Whether the store itself renews the cards of an earlier format. If not, the SDK does."""

    @abstractmethod
    def insert(self, entry: Entry) -> bool:
        """Store `entry` unless its key is taken. Return whether it was stored."""

    @abstractmethod
    def replace(self, entry: Entry, expected_version: str) -> bool:
        """Store `entry` in place of the one at `expected_version`. Return whether it was there."""

    @abstractmethod
    def remove(self, entry: Entry) -> bool:
        """Remove `entry` if it is still at its version. Return whether it was."""

    @abstractmethod
    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        """Return one entry, if it exists."""

    @abstractmethod
    def scan(self, selection: Selection) -> Iterable[Entry]:
        """Return the selected entries in order. `selection.apply(all_entries)` does that."""

    # Housekeeping.

    @property
    def name(self) -> str:
        """What Describe calls the provider."""
        return type(self).__name__

    def places(self) -> Mapping[str, str]:
        """Where the data is, by role, for `memp status`. Leave passwords out."""
        return {}

    def warnings(self, namespace: str) -> Sequence[str]:
        """What a person should know about the stored data, for `memp status`."""
        return ()

    def refresh(self, namespace: str) -> None:  # noqa: B027
        """Notice changes made behind the store's back. Called before each request's first page."""

    def close(self) -> None:  # noqa: B027
        """Release files and connections. Calling it twice is harmless."""

    def scrub(self, namespace: str, ids: Sequence[str] = ()) -> None:  # noqa: B027
        """Destroy what removed and replaced entries left in logs, caches and free space.

        Called at the end of each erasure. `ids` are the records that are gone for good.
        """

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        """Remove every entry of a namespace, then `scrub`. If it is cut short, call it again.

        `kinds` are all that the SDK writes, for a store that cannot tell which it holds.
        """
        for kind in kinds:
            while page := list(self.scan(Selection(namespace, kind, limit=_ERASED_AT_ONCE))):
                self.remove_many(page)
        self.scrub(namespace)

    def keepsake(self, entry: Entry) -> str:
        """What `restore` needs, besides the entry, to put a record back just as it is now kept."""
        return ""

    def restore(self, entry: Entry, expected_version: str | None, keepsake: str) -> bool:
        """Undo's write: `replace` at `expected_version`, or `insert` if that is `None`."""
        if expected_version is None:
            return self.insert(entry)
        return self.replace(entry, expected_version)

    # Push-downs. Those that search are given a selection with audiences, states and a limit.

    def insert_many(self, entries: Sequence[Entry]) -> list[bool]:
        """`insert` each entry, in order."""
        return [self.insert(entry) for entry in entries]

    def replace_many(self, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
        """`replace` each entry at its expected version, in order."""
        return [self.replace(entry, version) for entry, version in changes]

    def remove_many(self, entries: Sequence[Entry]) -> list[bool]:
        """`remove` each entry, in order."""
        return [self.remove(entry) for entry in entries]

    def count(self, selection: Selection) -> int:
        """How many entries `scan` would return."""
        return sum(1 for _ in self.scan(selection))

    def cards(self, selection: Selection) -> list[Card]:
        """The cards of the entries that `scan` would return."""
        return [entry.card for entry in self.scan(selection) if entry.card]

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        """Selected records that hold one of `terms`: all of them or, past the limit, the best.

        Each term comes with its emphasis: 1 for the query's own words, less for related ones.
        """
        everyone = self.cards(_population(selection))
        wanted = frozenset(terms)
        holders = [card for card in everyone if not wanted.isdisjoint(card.terms)]
        statistics = TermStatistics(
            len(everyone),
            sum(card.length for card in everyone),
            Counter(term for card in holders for term in wanted.intersection(card.terms)),
            terms,
        )
        cards = list(filter(selection.admits, holders))
        best = sorted(zip(statistics.scores(cards), cards, strict=True), key=_best_first)
        return TextMatches([card for _, card in best[: selection.limit]], statistics)

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        """The selected records whose vectors from `embedder` are nearest to `vector`."""
        everyone = list(self.scan(_population(selection)))
        embedded = [entry for entry in everyone if entry.embedder == embedder]
        nearness = cosines(vector, b"".join(entry.vector for entry in embedded)).tolist()
        admitted = (
            (cosine, entry.card)
            for cosine, entry in zip(nearness, embedded, strict=True)
            if entry.card and selection.admits(entry.card)
        )
        best = sorted(admitted, key=_best_first)[: selection.limit]
        return VectorMatches(
            cards=[card for _, card in best],
            cosines=[cosine for cosine, _ in best],
            mean=sum(nearness) / max(len(nearness), 1),
            missing=len(everyone) - len(embedded),
        )

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        """Of each type, the first `limit` selected records: pinned, then by standing, then key."""
        by_type = defaultdict(list)
        for card in self.cards(selection._replace(limit=None)):
            by_type[card.type].append(card)
        for cards in by_type.values():
            cards.sort(key=lambda card: (card.decay > 0, -card.standing(now), card.key))
        return [card for cards in by_type.values() for card in cards[: selection.limit]]

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        """For each card: the `reach` records before it, itself, and the `reach` after it.

        The order is `(created, key)` among the records of that card's own audience and state.
        The selection's other conditions are ignored.
        """
        timelines = defaultdict(list)
        for card in self.cards(_population(selection)._replace(by_time=True)):
            timelines[card.audience, card.state].append(card)
        windows = []
        for card in cards:
            timeline = timelines[card.audience, card.state]
            at = bisect_left(timeline, (card.created, card.key), key=lambda c: (c.created, c.key))
            later = [other for other in timeline[at : at + reach + 1] if other.key != card.key]
            windows.append([*timeline[max(at - reach, 0) : at], card, *later[:reach]])
        return windows


def _population(selection: Selection) -> Selection:
    return Selection(selection.namespace, audiences=selection.audiences, states=selection.states)


def _best_first(scored: tuple[float, Card]) -> tuple[float, str]:
    return -scored[0], scored[1].key
