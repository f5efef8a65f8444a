"""Values the passages of long notes, on the scale of what whole notes are worth."""

from collections.abc import Iterator, Mapping, Sequence

from memory_protocol._engine.context.passages import Passage, passages_of
from memory_protocol._engine.context.scoring import likeliest, scores
from memory_protocol.model import MemoryRecord

_USUAL_BYTES, _LEAST_BYTES = 500, 40
_FRAME_BYTES = 250
_SCORED_PASSAGES = 40
"""Of each note, unless more would fit."""
_OPENING_FACTOR = 1.15
"""A note's first passage tends to sum it up."""


def excerpts(
    records: Sequence[MemoryRecord],
    worths: Mapping[str, float],
    query: str,
    room: float,
    least: float,
) -> Iterator[tuple[float, MemoryRecord, Passage]]:
    """Passages that fit `room`, and score at least the share `least` of their note's best."""
    most = int(4 * room) - _FRAME_BYTES
    usual = max(_LEAST_BYTES, min(_USUAL_BYTES, most // 2))
    likely = [_likely(record, query, usual, most) for record in records]
    found = scores([_searched(passage) for each in likely for passage in each], query)
    best_of_all, in_turn = max(found, default=0.0), iter(found)
    for record, passages in zip(records, likely, strict=True):
        scored = list(zip(passages, in_turn, strict=False))
        worth = worths[record.id]
        best = max((score for _, score in scored), default=0.0)
        for passage, score in scored:
            if not best:  # It matched by its title, its meaning or a link: read it from the top.
                yield worth / (1 + passage.place), record, passage
            elif score >= least * best:
                factor = 1 if passage.place else _OPENING_FACTOR
                yield worth * factor * score / best_of_all, record, passage


def _likely(record: MemoryRecord, query: str, usual: int, most: int) -> list[Passage]:
    passages = passages_of(record.content, usual, most)
    places = likeliest([*map(_searched, passages)], query, max(_SCORED_PASSAGES, most // usual))
    return [passages[place] for place in places]


def _searched(passage: Passage) -> str:
    return "\n".join((*passage.headings, passage.text))
