"""Picks candidates: by terms, by vector, by weight, and by time."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import islice
from sqlite3 import Connection

from memory_protocol.model import MemoryType
from memory_protocol.store import (
    Card,
    Selection,
    TermStatistics,
    TextMatches,
    VectorMatches,
    cosines,
)
from memory_providers._sqlite import postings
from memory_providers._sqlite.cache import Cache
from memory_providers._sqlite.resident import Resident
from memory_providers._sqlite.sql import card_conditions, conditions, select, select_shelves

# How many postings may bring in new candidates, heaviest terms first: a twentieth of the records,
# within these bounds. Commoner words only add to those found. The SDK then scores them in full.
_POSTINGS_A_CANDIDATE, _MOST_OPEN_POSTINGS = 8, 40_000
_REFINING_FACTOR = 6
_EVERY_POSTING = 1 << 40


class Search:
    """One search of one selection, inside one snapshot."""

    def __init__(self, connection: Connection, cache: Cache, selection: Selection) -> None:
        self._connection = connection
        self._cache = cache
        self._selection = selection
        self._limit = selection.limit or _EVERY_POSTING
        everyone = selection._replace(scopes=None)
        columns = "id, audience, state, records, length"
        self._shelves = connection.execute(*select_shelves(columns, everyone)).fetchall()
        self._shelf_ids = [shelf[0] for shelf in self._shelves]
        self._residents: list[Resident] = []
        self._posted: list[int] = []
        self._is_narrowed = selection.scopes is not None or card_conditions(selection)[0] != "1"

    def text(self, terms: Mapping[str, float]) -> TextMatches:
        self._residents = [
            self._cache.resident(self._connection, id, records, length)
            for id, _, _, records, length in self._shelves
        ]
        self._posted = [s for s, r in zip(self._shelf_ids, self._residents, strict=True) if r.after]
        frequencies = postings.frequencies(self._connection, self._posted, list(terms))
        for resident in self._residents:
            for term in resident.postings.keys() & terms.keys():
                frequencies[term] = frequencies.get(term, 0) + len(resident.postings[term][0])
        records, length = (sum(shelf[column] for shelf in self._shelves) for column in (3, 4))
        statistics = TermStatistics(records, length, frequencies, terms)

        budget = min(max(records // 20, _POSTINGS_A_CANDIDATE * self._limit), _MOST_OPEN_POSTINGS)
        scores, common = self._open_scores(statistics, budget)
        own_words = [term for term in common if terms[term] == 1]
        self._refine(scores, statistics, own_words, _REFINING_FACTOR * budget)
        ids = self._best_admitted(scores)
        was_cut = sum(frequencies.values()) > budget or len(scores) > 4 * self._limit
        if self._is_narrowed and len(ids) < self._limit and was_cut:
            # The filter is a narrow one, and a limit must never hide what passes it.
            scores = dict.fromkeys(self._admitted(), 0.0)
            self._refine(scores, statistics, list(statistics.weights()), _EVERY_POSTING)
            ids = self._best({id: score for id, score in scores.items() if score}, self._limit)
        return TextMatches(self._cache.cards(self._connection, ids), statistics)

    def _open_scores(
        self, statistics: TermStatistics, budget: int
    ) -> tuple[dict[int, float], list[str]]:
        """Scores from the terms that fit the budget, and the terms that were too common to."""
        scores: dict[int, float] = {}
        a, b = statistics.damping()
        room, so_far, common = budget, scores.get, []
        for term, weight in statistics.weights().items():
            if statistics.frequencies[term] > room and len(scores) >= self._limit:
                common.append(term)
                continue
            for ids, counts, lengths in self._postings(term, budget):
                for id, count, length in zip(ids, counts, lengths, strict=True):
                    scores[id] = so_far(id, 0.0) + weight * count / (count + a + b * length)
                room -= len(ids)
        return scores, common

    def _postings(self, term: str, most: int) -> Iterator[postings.Columns]:
        for resident in self._residents:
            if columns := resident.postings.get(term):
                ids, counts, lengths = columns
                yield (
                    columns if len(ids) <= most else (ids[-most:], counts[-most:], lengths[-most:])
                )
        if self._posted:
            yield from postings.read(self._connection, self._posted, term, most)

    def _refine(
        self, scores: dict[int, float], statistics: TermStatistics, terms: list[str], room: int
    ) -> None:
        """Add these terms to the entries that have a score already."""
        weights, (a, b) = statistics.weights(), statistics.damping()
        scored = set(scores) if terms else set()
        for term in terms:
            if room <= 0:
                return
            for ids, counts, lengths in self._postings(term, room):
                for id in scored.intersection(ids):
                    count = counts[at := bisect_left(ids, id)]
                    scores[id] += weights[term] * count / (count + a + b * lengths[at])
                room -= len(ids)

    def vectors(self, embedder: str, vector: bytes) -> VectorMatches:
        import numpy as np

        matrices = [self._cache.matrix(self._connection, s, embedder) for s in self._shelf_ids]
        measured = [(m.ids, cosines(vector, m.data)) for m in matrices if m.ids]
        embedded = sum(len(ids) for ids, _ in measured)

        def nearest(count: int) -> dict[int, float]:
            found: dict[int, float] = {}
            for ids, nearness in measured:
                rows = np.argpartition(-nearness, min(count, len(ids)) - 1)[:count]
                found.update(
                    zip(map(ids.__getitem__, rows.tolist()), nearness[rows].tolist(), strict=True)
                )
            return found

        scores = nearest(self._limit * (4 if self._is_narrowed else 1))
        ids = self._best_admitted(scores)
        if self._is_narrowed and len(ids) < self._limit < embedded:
            scores = nearest(embedded)
            ids = self._best(
                {id: scores[id] for id in self._admitted() if id in scores}, self._limit
            )
        return VectorMatches(
            cards=self._cache.cards(self._connection, ids),
            cosines=[scores[id] for id in ids],
            mean=sum(float(nearness.sum()) for _, nearness in measured) / max(embedded, 1),
            missing=sum(shelf[3] for shelf in self._shelves) - embedded,
        )

    def heaviest(self, now: float) -> list[Card]:
        """Within one decay the order never changes, so this merges a few ranges of an index."""
        narrowing, values = card_conditions(self._selection._replace(types=None))
        shelves = self._connection.execute(*select_shelves("id", self._selection)).fetchall()
        ids: list[int] = []
        for type in dict.fromkeys(self._selection.types or MemoryType):
            ranges = [
                self._connection.execute(
                    "SELECT decay > 0, decay * ? - rank, key, id FROM entries e INDEXED BY by_rank "
                    f"WHERE shelf = ? AND type = ? AND decay = ? AND {narrowing} "
                    "ORDER BY rank DESC, key LIMIT ?",
                    (now, shelf, str(type), decay, *values, self._limit),
                )
                for (shelf,) in shelves
                for decay in self._decays(shelf, str(type))
            ]
            ids += (row[-1] for row in islice(merge(*ranges), self._limit))
            for unfinished in ranges:
                unfinished.close()
        return self._cache.cards(self._connection, ids)

    def _decays(self, shelf: int, type: str) -> Iterator[float]:
        sql = "SELECT min(decay) FROM entries WHERE shelf = ? AND type = ? AND decay > ?"
        decay = -1.0
        while (
            decay := self._connection.execute(sql, (shelf, type, decay)).fetchone()[0]
        ) is not None:
            yield decay

    def around(self, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        shelf_of = {(audience, state): id for id, audience, state, *_ in self._shelves}
        return [self._window(shelf_of.get((c.audience, c.state), 0), c, reach) for c in cards]

    def _window(self, shelf: int, card: Card, reach: int) -> list[Card]:
        if resident := self._cache.whole(shelf):
            return resident.around(card, reach)
        near = "SELECT id FROM entries WHERE shelf = ? AND (created, key)"
        before, after = (
            [id for (id,) in self._connection.execute(sql, (shelf, card.created, card.key, reach))]
            for sql in (
                f"{near} < (?, ?) ORDER BY created DESC, key DESC LIMIT ?",
                f"{near} > (?, ?) ORDER BY created, key LIMIT ?",
            )
        )
        window = self._cache.cards(self._connection, [*reversed(before), *after])
        window.insert(len(before), card)
        return window

    def _best_admitted(self, scores: dict[int, float]) -> list[int]:
        if not self._is_narrowed:
            return self._best(scores, self._limit)
        ids = self._best(scores, 4 * self._limit)
        where, values = conditions(self._selection)
        rows = self._connection.execute(
            f"SELECT e.id FROM json_each(?) j CROSS JOIN entries e ON e.id = j.value WHERE {where}",
            (json.dumps(ids), *values),
        )
        return [id for (id,) in rows.fetchall()[: self._limit]]

    def _admitted(self) -> list[int]:
        everything = select("e.id", self._selection._replace(limit=None), ordered=False)
        return [id for (id,) in self._connection.execute(*everything)]

    @staticmethod
    def _best(scores: dict[int, float], count: int) -> list[int]:
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]
