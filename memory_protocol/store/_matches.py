"""What the search push-downs return, and the arithmetic that stores and the SDK share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import log
from typing import TYPE_CHECKING, NamedTuple

from memory_protocol._support.extras import require_extra
from memory_protocol.store._entry import Card

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_K1 = 1.3
_B = 0.75
_SCORED_TERMS = 48


class TermStatistics:
    """Counts over every record in a selection's audiences and states, before its other filters.

    Args:
        records: How many records there are.
        total_length: The sum of their cards' lengths.
        frequencies: How many of them hold each query term. A term in none may be absent.
        emphasis: The terms as the search was given them.
    """

    def __init__(
        self,
        records: int,
        total_length: int,
        frequencies: Mapping[str, int],
        emphasis: Mapping[str, float],
    ) -> None:
        self.records = records
        self.total_length = total_length
        self.frequencies = frequencies
        weights = [(emphasis[term] * self.rarity(n), term) for term, n in frequencies.items() if n]
        weights.sort(reverse=True)
        self._weights = {term: weight for weight, term in weights[:_SCORED_TERMS]}

    def rarity(self, frequency: float) -> float:
        """The inverse document frequency of a term that this many records hold."""
        return log((max(self.records, frequency) + 1) / (frequency + 0.5))

    def weights(self) -> dict[str, float]:
        """BM25's weight of each term that counts, heaviest first. A long query keeps 48."""
        return self._weights

    def damping(self) -> tuple[float, float]:
        """`(a, b)` such that a term adds `weight * count / (count + a + b * length)`."""
        return _K1 * (1 - _B), _K1 * _B * self.records / max(self.total_length, 1)

    def scores(self, cards: Iterable[Card]) -> list[float]:
        """The BM25 score of each card."""
        weights = self._weights
        a, b = self.damping()
        scores = []
        for card in cards:
            counts, damping, score = card.terms, a + b * card.length, 0.0
            for term in filter(counts.__contains__, weights):
                count = counts[term]
                score += weights[term] * count / (count + damping)
            scores.append(score)
        return scores


class TextMatches(NamedTuple):
    """Candidates for a query, in any order, and the statistics to score them with."""

    cards: Sequence[Card]
    statistics: TermStatistics


class VectorMatches(NamedTuple):
    """The records nearest to a vector, in any order."""

    cards: Sequence[Card]
    cosines: Sequence[float]
    mean: float
    """The mean cosine over the selection's audiences and states, before its other filters."""
    missing: int
    """How many records there have no vector from this embedder."""


def cosines(vector: bytes, matrix: bytes | bytearray | memoryview) -> NDArray[np.float64]:
    """The cosine of `vector` with each of the vectors that are laid end to end in `matrix`."""
    with require_extra("semantic"):
        import numpy as np
        import simsimd

    if not len(matrix):
        return np.zeros(0)
    query = np.frombuffer(vector, np.int8).reshape(1, -1)
    rows = np.frombuffer(matrix, np.int8).reshape(-1, len(vector))
    distances: NDArray[np.float64] = np.asarray(simsimd.cdist(query, rows, "cosine"))[0]
    return 1 - distances
