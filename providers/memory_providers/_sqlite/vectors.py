"""Finds the nearest vectors: all are measured on a small shelf, the likeliest on a large one."""

import json
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from memory_protocol.store import VectorMatches, cosines
from memory_providers._sqlite.arrays import best_of
from memory_providers._sqlite.cache import MOST_CELL_BYTES, Shelf
from memory_providers._sqlite.cells import Cells, Ids, first_cell, read_cells, read_vectors, unit
from memory_providers._sqlite.search import Search
from memory_providers._sqlite.sql import IN_JSON

MOST_SCANNED = 20_000
"""A shelf with more vectors is indexed, and at least this many of them are measured."""
_SHARE_MEASURED, _SHARE_UNSORTED = 1 / 33, 1 / 100
_FEWEST_SORTED = 2000
# More cells are opened until the last one found ranks in this share of all that were measured.
# Further down, as under a narrow filter, an unopened cell could well hold a nearer one.
_TRUSTED_SHARE = 1 / 20

Measured = tuple[NDArray[np.integer], NDArray[np.float64]]


class _Index:
    """A shelf's cells, with what each search of them needs."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.sizes = np.array([len(members) for members in cells.members])
        self.total = cells.total
        self.directions = unit(cells.centres)
        self.mean = self.sizes @ cells.centres / self.total
        self.searches = 0


class VectorSearch:
    def __init__(self, search: Search, embedder: str) -> None:
        self._search, self._embedder = search, embedder
        self._connection, self._cache = search.connection, search.cache
        sql = "SELECT coalesce(sum(records), 0) FROM tallies WHERE shelf = ? AND embedder = ?"
        self._embedded = {
            shelf: count
            for shelf in search.shelves
            if (count := self._connection.execute(sql, (shelf.id, embedder)).fetchone()[0])
        }
        self._indexes = {shelf: self._index_of(shelf) for shelf in self._embedded}

    @cached_property
    def _has_removed(self) -> bool:
        return any(
            index and index.total + len(self._unsorted(shelf)[0]) != self._embedded[shelf]
            for shelf, index in self._indexes.items()
        )

    def overdue(self) -> dict[int, int]:
        """The shelves whose vectors should be sorted into cells first, and how many each has."""
        return {
            shelf.id: embedded
            for shelf, embedded in self._embedded.items()
            if embedded > MOST_SCANNED and not self._is_sorted(shelf, embedded)
        }

    def nearest(self, vector: bytes) -> VectorMatches:
        direction = unit(np.frombuffer(vector, np.int8).astype(np.float32))
        scanned: list[Measured] = []
        total = 0.0
        for shelf, index in self._indexes.items():
            ids, data = self._unsorted(shelf)
            scanned.append((np.array(ids, int), nearness := cosines(vector, data)))
            total += float(nearness.sum())
            if index:
                total += (self._embedded[shelf] - len(ids)) * float(index.mean @ direction)
                self._warm(index)
        indexes = [
            (i, np.argsort(-(i.directions @ direction))) for i in self._indexes.values() if i
        ]
        effort, found = 1, []
        while scanned:
            opened = [self._opened(index, order, effort) for index, order in indexes]
            cells = [self._vectors_in(index, n) for index, numbers in opened for n in numbers]
            measured = [*scanned, *((ids, cosines(vector, data)) for ids, data in cells)]
            all_ids, scores = (np.concatenate(column) for column in zip(*measured, strict=True))
            found = self._search.best_admitted(partial(self._best, all_ids, scores))
            if all(len(numbers) == len(index.sizes) for index, numbers in opened):
                break
            if len(found) == self._search.limit and (
                not found or (scores > found[-1][1]).mean() <= _TRUSTED_SHARE
            ):
                break
            effort *= 4
        embedded = sum(self._embedded.values())
        return VectorMatches(
            cards=[card for _, _, card in found],
            cosines=[cosine for _, cosine, _ in found],
            mean=total / max(embedded, 1),
            missing=sum(shelf.records for shelf in self._search.shelves) - embedded,
        )

    def _index_of(self, shelf: Shelf) -> _Index | None:
        if self._embedded[shelf] <= MOST_SCANNED:
            return None
        if (first := first_cell(self._connection, shelf.id, self._embedder)) is None:
            return None
        index: _Index | None = self._cache.cells.held.get(("index", first))
        if not index and (cells := read_cells(self._connection, shelf.id, self._embedder)):
            index = _Index(cells)
            self._cache.cells.put(
                ("index", first), index, 2 * cells.centres.nbytes + 4 * index.total
            )
        return index

    def _is_sorted(self, shelf: Shelf, embedded: int) -> bool:
        if not (index := self._indexes[shelf]) or not index.cells.fit(embedded):
            return False
        most = max(_FEWEST_SORTED, embedded * _SHARE_UNSORTED)
        return embedded - index.total <= most and len(self._unsorted(shelf)[0]) <= most

    def _unsorted(self, shelf: Shelf) -> tuple[list[int], bytearray]:
        after = index.cells.up_to if (index := self._indexes[shelf]) else 0
        matrix = self._cache.matrix(self._connection, shelf.id, self._embedder, after)
        return matrix.ids, matrix.data

    def _warm(self, index: _Index) -> None:
        """A process that searches once reads a few cells. One that goes on reads them all."""
        index.searches += 1
        if index.searches == 3 and index.total * (index.mean.size + 8) < 0.9 * MOST_CELL_BYTES:
            for number in range(len(index.sizes)):
                self._vectors_in(index, number)

    @staticmethod
    def _opened(index: _Index, order: NDArray[np.intp], effort: int) -> tuple[_Index, list[int]]:
        wanted = effort * max(MOST_SCANNED, index.total * _SHARE_MEASURED)
        return index, order[: np.searchsorted(np.cumsum(index.sizes[order]), wanted) + 1].tolist()

    def _vectors_in(self, index: _Index, number: int) -> tuple[Ids, bytes]:
        key = "cell", index.cells.ids[number]
        held: tuple[Ids, bytes] | None = self._cache.cells.held.get(key)
        if held is None:
            ids, data = held = read_vectors(self._connection, index.cells.members[number])
            self._cache.cells.put(key, held, ids.nbytes + len(data) + 400)
        return held

    def _best(
        self,
        ids: NDArray[np.integer],
        scores: NDArray[np.float64],
        count: int,
        among: set[int] | None,
    ) -> dict[int, float]:
        """A cell goes on naming entries that were removed, so those are passed over."""
        sql = f"SELECT id FROM entries WHERE id {IN_JSON}"
        wanted = count
        while True:
            best = best_of(ids, scores, wanted, among)
            if among is not None or not self._has_removed:
                return best
            live = {id: best[id] for (id,) in self._connection.execute(sql, (json.dumps([*best]),))}
            if len(live) >= count or len(best) < wanted:
                least = min(sorted(live.values())[-count:], default=0.0)
                return {id: score for id, score in live.items() if score >= least}
            wanted *= 2
