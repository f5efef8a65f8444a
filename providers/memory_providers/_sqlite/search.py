"""Picks candidates: by terms, by weight, and by time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import merge
from itertools import islice
from sqlite3 import Connection

from memory_protocol.model import MemoryType
from memory_protocol.store import Card, Selection, TermStatistics, TextMatches
from memory_providers._sqlite.cache import Cache
from memory_providers._sqlite.postings import POSTING, Best, columns
from memory_providers._sqlite.scoring import scored
from memory_providers._sqlite.sql import IN_JSON, Query, select

_NO_LIMIT = 1 << 40
_IDS_A_CARD = 16  # Listing this many ids costs as much as reading one card.
_FEW_CARDS = 32  # Reading so many costs less than another statement or round.
_OF_ANY_RECALL = ("audiences", "states", "live_at", "limit")

Found = tuple[int, float, Card]
"""An entry's id, score and card."""


class _Statistics(TermStatistics):
    """They need not score again the very cards that the search scored."""

    found: Sequence[Found] = ()

    def scores(self, cards: Iterable[Card]) -> list[float]:
        known, anew = {id(card): score for _, score, card in self.found}, super().scores
        return [known.get(id(card)) or anew([card])[0] for card in cards]


class Search:
    """One search of one selection, inside one snapshot."""

    def __init__(self, connection: Connection, cache: Cache, selection: Selection) -> None:
        self.connection = connection
        self.cache = cache
        self.selection = selection._replace(after=None, by_time=False, descending=False)
        self.limit = _NO_LIMIT if selection.limit is None else selection.limit
        self.shelves = cache.shelves(connection, selection)
        self._records = sum(shelf.records for shelf in self.shelves)

    def text(self, terms: Mapping[str, float]) -> TextMatches:
        postings: dict[str, list[bytes]] = {}
        frequencies: dict[str, int] = {}
        for shelf in self.shelves:
            for term, run in self.cache.runs(self.connection, shelf, terms):
                postings.setdefault(term, []).append(run)
                frequencies[term] = frequencies.get(term, 0) + len(run) // POSTING.size
        length = sum(shelf.length for shelf in self.shelves)
        statistics = _Statistics(self._records, length, frequencies, terms)
        if not postings:
            return TextMatches([], statistics)
        cache, search = self.cache, (self.shelves, statistics.weights())
        if not cache.last_scored or cache.last_scored[0] != search:
            cache.last_scored = search, scored(postings, statistics)
        found = statistics.found = self.best_admitted(cache.last_scored[1])
        unscored = frequencies.keys() - statistics.weights().keys()
        if len(found) < self.limit and unscored:  # Those that hold only these come last, by key.
            rest = {id for term in unscored for id in columns(b"".join(postings[term]))[0]}
            rest -= {id for id, _, _ in found}
            found += self.best_admitted(partial(_all_alike, rest))[: self.limit - len(found)]
        return TextMatches([card for _, _, card in found], statistics)

    def best_admitted(self, best: Best) -> list[Found]:
        """The best selected entries, best first and then by key."""
        if not self.limit:
            return []
        s = self.selection
        is_plain = s == Selection(s.namespace, **{f: getattr(s, f) for f in _OF_ANY_RECALL})
        count = self.limit if is_plain else max(self.limit, _FEW_CARDS)
        while True:
            ranked = self._ranked(best(count, None), count)
            if is_plain:
                found = [row for row in ranked if row[2].expires > s.live_at]
            else:
                found = [row for row in ranked if s.admits(row[2])]
            if len(found) >= self.limit or len(ranked) < count:
                return found[: self.limit]
            count *= 4
            if 3 * len(found) < self.limit:  # The filter may pass so few that listing is quicker.
                few = s._replace(limit=_IDS_A_CARD * count, prefix="", lacking_vector="")
                rows = select(self.connection, "e.id", few, ordered=False)
                if len(rows) != few.limit:
                    return self._ranked(best(self.limit, {id for (id,) in rows}), self.limit)

    def _ranked(self, scores: dict[int, float], count: int) -> list[Found]:
        """The first `count`. Only those with the lowest score may be too many."""
        ids = list(scores)
        if len(ids) > count + _FEW_CARDS:
            least = min(scores.values())
            tied = [id for id in ids if scores[id] == least]
            ids = [id for id in ids if scores[id] > least]
            ids += self._first_by_key(tied, count - len(ids))
        cards = self.cache.cards(self.connection, ids)
        rows = zip(ids, map(scores.__getitem__, ids), cards, strict=True)
        return sorted(rows, key=lambda row: (-row[1], row[2].key))[:count]

    def _first_by_key(self, ids: list[int], count: int) -> list[int]:
        # Looking a key up costs about ten steps along the index, where so many are soon met.
        if 10 * len(ids) > self._records:
            source = "INDEXED BY by_key WHERE namespace = ? AND kind = 'record' AND +id"
        else:
            source = "NOT INDEXED WHERE namespace = ? AND id"
        sql = f"SELECT id FROM entries {source} {IN_JSON} ORDER BY key LIMIT ?"
        values = self.selection.namespace, json.dumps(ids), count
        return [id for (id,) in self.connection.execute(sql, values)]

    def heaviest(self, now: float) -> list[Card]:
        """Within one decay the order never changes, so this merges a few ranges of an index."""
        chosen, narrowing = Query(self.selection), Query(self.selection)
        shelves = self.connection.execute(chosen.shelves(), chosen.values).fetchall()
        sql = (
            "SELECT decay > 0, decay * ? - rank, key, id FROM entries e INDEXED BY by_rank "
            f"WHERE shelf = ? AND type = ? AND decay = ? AND {narrowing.within_shelves('types')} "
            "ORDER BY rank DESC, key LIMIT ?"
        )
        types = MemoryType if self.selection.types is None else self.selection.types
        ids: list[int] = []
        for type in dict.fromkeys(map(str, types)):
            ranges = [
                self.connection.execute(
                    sql, (now, shelf, type, decay, *narrowing.values, self.limit)
                )
                for (shelf,) in shelves
                for decay in self._decays(shelf, type)
            ]
            ids += (row[-1] for row in islice(merge(*ranges), self.limit))
            for unfinished in ranges:
                unfinished.close()
        return self.cache.cards(self.connection, ids)

    def _decays(self, shelf: int, type: str) -> Iterator[float]:
        sql = "SELECT min(decay) FROM entries WHERE shelf = ? AND type = ? AND decay > ?"
        decay = -1.0
        while (
            decay := self.connection.execute(sql, (shelf, type, decay)).fetchone()[0]
        ) is not None:
            yield decay

    def around(self, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        shelf_of = {(shelf.audience, shelf.state): shelf.id for shelf in self.shelves}
        near = "SELECT id FROM entries WHERE shelf = ? AND (created, key)"
        earlier = f"{near} < (?, ?) ORDER BY created DESC, key DESC LIMIT {reach:d}"
        later = f"{near} > (?, ?) AND key != ? ORDER BY created, key LIMIT {reach:d}"
        sides, execute = [], self.connection.cursor().execute
        for card in cards:
            at = shelf_of.get((card.audience, card.state)), card.created, card.key
            sides.append(execute(earlier, at).fetchall()[::-1])
            sides.append(execute(later, (*at, card.key)).fetchall())
        found = iter(self.cache.cards(self.connection, [id for side in sides for (id,) in side]))
        return [
            [*islice(found, len(before)), card, *islice(found, len(after))]
            for card, before, after in zip(cards, sides[::2], sides[1::2], strict=True)
        ]


def _all_alike(ids: set[int], count: int, among: set[int] | None) -> dict[int, float]:
    return dict.fromkeys(ids if among is None else ids & among, 0.0)
