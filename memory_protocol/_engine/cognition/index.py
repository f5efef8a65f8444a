"""Finds the few records that may be like a new one, at a cost that does not grow with the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import islice
from math import prod

from memory_protocol._engine.cognition.likeness import Trace
from memory_protocol._engine.cognition.subjects import TROUBLE
from memory_protocol.store._matches import cosines

_PROBED = 128
"""Of a subject's holders, the latest so many are looked at."""
_PROBES_A_RECORD = 1500
_UNSEEN_RECORDS = 200
"""Counted with a group's own, or every word of a small group would seem common."""
_TROUBLE_SHARE = 0.2
_PIVOTS = 512
_CELLS_READ = 4
_READ_OF_A_CELL = 512


class Index:
    """The records of one group that sleep has seen."""

    def __init__(self) -> None:
        self._traces: list[Trace] = []
        self._keys: set[str] = set()
        # A dict keeps order as a list does, and finds a member as a set does.
        self._holders: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._vectors = _Cells()
        self._population = 0
        self._frequencies: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._traces)

    def add(self, trace: Trace) -> None:
        if trace.key in self._keys:
            return
        number = len(self._traces)
        self._traces.append(trace)
        self._keys.add(trace.key)
        for subject in trace.subjects:
            self._holders[subject][number] = None
        if trace.vector:
            self._vectors.add(number, trace.vector)

    def note_counts(self, population: int, frequencies: Mapping[str, int]) -> None:
        """The store's own counts, for an index that holds only what its searches found."""
        self._population = population
        self._frequencies.update(frequencies)

    def expected(self, subjects: frozenset[str]) -> float:
        records = max(self._population, len(self._traces))
        return records * prod(
            _TROUBLE_SHARE
            if subject == TROUBLE
            else (self._frequencies.get(subject) or len(self._holders.get(subject, ())))
            / (records + _UNSEEN_RECORDS)
            for subject in sorted(subjects)
        )

    def candidates(self, trace: Trace, count: int) -> list[Trace]:
        numbers = self._by_subjects(trace.subjects, count)
        if trace.vector:
            numbers += self._vectors.nearest(trace.vector, count)
        found = map(self._traces.__getitem__, dict.fromkeys(numbers))
        return [other for other in found if other.key != trace.key]

    def _by_subjects(self, subjects: tuple[str, ...], count: int) -> list[int]:
        """Those that share the most pairs of subjects. Rare subjects are tried first."""
        known = sorted(filter(None, map(self._holders.get, subjects)), key=len)
        if len(subjects) == 1:
            return [n for holders in known for n in islice(reversed(holders), count)]
        hits: list[int] = []
        room = _PROBES_A_RECORD
        while len(known) > 1 and room > 0:
            probed = list(islice(reversed(known.pop(0)), max(_PROBED, count)))
            for holders in known:
                hits += holders.keys() & probed
            room -= len(probed) * len(known)
        hits.sort(reverse=True)  # Of equals, the latest.
        pairs = Counter(hits)
        return sorted(pairs, key=pairs.__getitem__, reverse=True)[:count]


class _Cells:
    """The first vectors are pivots, and each later one is filed under its nearest pivot."""

    def __init__(self) -> None:
        self._pivots = bytearray()
        self._cells: list[tuple[list[int], bytearray]] = []

    def add(self, number: int, vector: bytes) -> None:
        if len(self._cells) < _PIVOTS:
            self._pivots += vector
            self._cells.append(([number], bytearray(vector)))
            return
        numbers, vectors = self._cells[int(cosines(vector, self._pivots).argmax())]
        numbers.append(number)
        vectors += vector

    def nearest(self, vector: bytes, count: int) -> list[int]:
        read = _CELLS_READ if len(self._cells) == _PIVOTS else count
        cells = [self._cells[row] for row in _nearest_rows(vector, self._pivots, read)]
        numbers = [n for members, _ in cells for n in members[-_READ_OF_A_CELL:]]
        matrix = b"".join(vectors[-_READ_OF_A_CELL * len(vector) :] for _, vectors in cells)
        return [numbers[row] for row in _nearest_rows(vector, matrix, count)]


def _nearest_rows(vector: bytes, matrix: bytes | bytearray, count: int) -> list[int]:
    rows: list[int] = (-cosines(vector, matrix)).argsort()[:count].tolist()
    return rows
