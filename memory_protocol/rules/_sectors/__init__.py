"""Chooses a record's sector from its text. `training/train_sectors.py` makes the weights."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memory_protocol.model import Sector
from memory_protocol.rules._sectors.features import (
    feature_value,
    find_features,
    is_english_prose,
    tokenize,
)
from memory_protocol.rules._sectors.weights import SECTORS, Weights

__all__ = ["classify"]

WEIGHTS_FILE = Path(__file__).with_name("weights.bin")
_DOUBT = 0.3  # Another sector has to beat `semantic` by this much, in log-odds.


def classify(text: str, vector: Sequence[float] | None = None) -> Sector:
    """The sector that `text` most likely belongs to, judged by its start.

    `vector` is the text's unit MiniLM embedding, which makes the answer better; no other
    embedder's will do. In doubt, and for anything but English prose, the answer is `semantic`.
    """
    return classify_with(_shipped_weights(), text, vector)


def classify_with(weights: Weights, text: str, vector: Sequence[float] | None) -> Sector:
    tokens = tokenize(text)
    classes = weights.word_classes(tokens)
    if not is_english_prose(text, tokens, classes):
        return Sector.SEMANTIC
    scores = weights.score_features(find_features(tokens, classes), feature_value(tokens))
    if vector is not None:
        scores = [a + b for a, b in zip(scores, weights.score_vector(vector), strict=True)]
    scores[SECTORS.index(Sector.SEMANTIC)] += _DOUBT
    return SECTORS[scores.index(max(scores))]


@cache
def _shipped_weights() -> Weights:
    return Weights(WEIGHTS_FILE.read_bytes())
