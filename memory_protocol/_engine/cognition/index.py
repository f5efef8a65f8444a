"""Finds the few records that may be like a new one, at a cost that does not grow with the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from sys import intern

from memory_protocol._engine.cognition.likeness import Frequencies, Trace
from memory_protocol.store._matches import cosines

_PROBED = 128
"""Of a subject's holders, the latest so many are looked at."""
_PROBES_A_RECORD = 1500
_PIVOTS = 512
_CELLS_READ = 4
_READ_OF_A_CELL = 512


class Index:
    """The records of one group that sleep has seen, numbered as they came."""

    def __init__(self) -> None:
        self.keys: set[str] = set()
        self._traces: dict[int, Trace] = {}
        self._earliest = 0
        # A dict keeps order as a list does, and finds a member as a set does.
        self._holders: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._vectors = _Cells()

    def add(self, trace: Trace) -> None:
        number = self._earliest + len(self._traces)
        self._traces[number] = trace._replace(subjects=tuple(map(intern, trace.subjects)))
        self.keys.add(trace.key)
        for subject in trace.subjects:
            self._holders[subject][number] = None
        if trace.vector:
            self._vectors.add(number, trace.vector)

    def forget_earliest(self) -> None:
        trace = self._traces.pop(number := self._earliest)
        self._earliest += 1
        self.keys.remove(trace.key)
        for subject in trace.subjects:
            del self._holders[subject][number]
            if not self._holders[subject]:
                del self._holders[subject]
        if trace.vector:
            self._vectors.remove(number)

    def frequencies(self, subjects: Iterable[str]) -> Frequencies:
        return Frequencies(len(self.keys), {s: len(self._holders.get(s, ())) for s in subjects})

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
        self._cells: list[dict[int, bytes]] = []
        self._cell_of: dict[int, dict[int, bytes]] = {}

    def add(self, number: int, vector: bytes) -> None:
        if len(self._cells) < _PIVOTS:
            self._pivots += vector
            self._cells.append(cell := dict[int, bytes]())
        else:
            cell = self._cells[int(cosines(vector, self._pivots).argmax())]
        cell[number], self._cell_of[number] = vector, cell

    def remove(self, number: int) -> None:
        del self._cell_of.pop(number)[number]

    def nearest(self, vector: bytes, count: int) -> list[int]:
        read = _CELLS_READ if len(self._cells) == _PIVOTS else count
        near: dict[int, bytes] = {}
        for row in _nearest_rows(vector, self._pivots, read):
            near.update(islice(reversed(self._cells[row].items()), _READ_OF_A_CELL))
        numbers = list(near)
        return [numbers[row] for row in _nearest_rows(vector, b"".join(near.values()), count)]


def _nearest_rows(vector: bytes, matrix: bytes | bytearray, count: int) -> list[int]:
    rows: list[int] = (-cosines(vector, matrix)).argsort()[:count].tolist()
    return rows
