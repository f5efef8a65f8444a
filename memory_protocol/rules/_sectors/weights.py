"""The classifier's two linear models, and the file that holds them.

The file is a version line, a line of tab-separated features, a line with each feature's word
class, and then signed bytes. Each sector in turn has a weight for every feature, the bias of
those, a weight for every dimension of a MiniLM vector, and the bias of those.
"""

from array import array
from collections.abc import Iterable, Sequence
from operator import mul

from memory_protocol.model import Sector
from memory_protocol.rules._sectors.features import guess_class

SECTORS = (Sector.SEMANTIC, Sector.EPISODIC, Sector.PROCEDURAL, Sector.EMOTIONAL, Sector.REFLECTIVE)
# The zero byte tells Git that the file is binary, so that it leaves the line ends alone.
_VERSION = b"memory-protocol sector weights 1\0"
_STEPS_PER_UNIT = 20
_DIMENSIONS = 384
_LANE_BITS = 18


def pack(features: Sequence[str], classes: str, rows: Iterable[Iterable[float]]) -> bytes:
    """The file's content, given one row of weights for each of `SECTORS`."""
    steps = (round(weight * _STEPS_PER_UNIT) for row in rows for weight in row)
    numbers = bytes(max(-127, min(127, step)) % 256 for step in steps)
    return b"\n".join([_VERSION, "\t".join(features).encode(), classes.encode(), numbers])


class Weights:
    """Gives log-odds for each of `SECTORS`, in that order."""

    def __init__(self, content: bytes) -> None:
        version, names, classes, numbers = content.split(b"\n", 3)
        count = len(classes)
        width = count + 1 + _DIMENSIONS + 1
        if version != _VERSION or len(numbers) != width * len(SECTORS):
            raise ValueError("the sector weights are damaged: reinstall memory-protocol")
        self._positions = dict(zip(names.decode().split("\t"), range(count), strict=True))
        self._classes = classes.decode()
        signed = array("b", numbers)
        rows = [signed[start : start + width] for start in range(0, len(signed), width)]
        self._text_rows = [(row[:count], row[count]) for row in rows]
        # A feature's five weights side by side in one integer, so that one sum adds them all.
        self._packed: dict[str, int] = {}
        self._vector_rows = [(list(map(float, row[count + 1 : -1])), row[-1]) for row in rows]

    def word_classes(self, tokens: Sequence[str]) -> list[str]:
        positions, classes = self._positions, self._classes
        return [
            classes[positions[token]] if token in positions else guess_class(token)
            for token in tokens
        ]

    def score_features(self, features: set[str], value: float) -> list[float]:
        known = features & self._positions.keys()
        for feature in known.difference(self._packed):
            position, packed = self._positions[feature], 0
            for row, _ in reversed(self._text_rows):
                packed = packed << _LANE_BITS | row[position] + 128
            self._packed[feature] = packed
        total, scores = sum(map(self._packed.__getitem__, known)), []
        for _, bias in self._text_rows:
            total, lane = divmod(total, 1 << _LANE_BITS)
            scores.append((value * (lane - 128 * len(known)) + bias) / _STEPS_PER_UNIT)
        return scores

    def score_vector(self, vector: Sequence[float]) -> list[float]:
        if len(vector) != _DIMENSIONS:
            raise ValueError(f"a MiniLM vector has {_DIMENSIONS} numbers, not {len(vector)}")
        return [
            (sum(map(mul, row, vector)) + bias) / _STEPS_PER_UNIT for row, bias in self._vector_rows
        ]
