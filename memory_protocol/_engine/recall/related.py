"""Widens a question with related English words, so that "pet" finds "puppy" with no model.

`related.txt` has a line for each stem, in order: the stem, then pairs of a related stem and its
cosine in hundredths. `training/build_related_words.py` makes it.
"""

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache

# One or two words are keywords, and are meant literally. A pasted page has words enough.
_WIDENED_LENGTHS = range(3, 17)
_UNRELATED_COSINE = 0.4
_MOST_EMPHASIS = 0.5
_FAMILY_EMPHASIS = 0.9


def widened(terms: Sequence[str], families: Sequence[str]) -> dict[str, float]:
    """What to seek: `terms` at emphasis 1, and their families and related words at less."""
    emphasis = dict.fromkeys(families, _FAMILY_EMPHASIS)
    if len(terms) in _WIDENED_LENGTHS:
        for term in terms:
            for related, weight in related_to(term):
                if weight > emphasis.get(related, 0):
                    emphasis[related] = weight
    return emphasis | dict.fromkeys(terms, 1.0)


@lru_cache(maxsize=8192)
def related_to(term: str) -> list[tuple[str, float]]:
    """Each word with its emphasis, which is at most a half."""
    table, wanted = _table(), f"{term} ".encode()

    def line_at(offset: int) -> bytes:
        return table[table.rfind(b"\n", 0, offset) + 1 : table.find(b"\n", offset)]

    line = line_at(bisect_left(range(len(table) - 1), wanted, key=line_at))
    words = line.decode().split()[1:] if line.startswith(wanted) else []
    scale = _MOST_EMPHASIS / (1 - _UNRELATED_COSINE)
    return [
        (stem, scale * (int(cosine) / 100 - _UNRELATED_COSINE))
        for stem, cosine in zip(words[::2], words[1::2], strict=True)
    ]


@cache
def _table() -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "related.txt"), "rb") as table:
        return table.read()
