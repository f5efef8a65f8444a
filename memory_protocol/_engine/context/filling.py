"""Chooses what goes on a page: short notes whole, and of long ones the passages that answer."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memory_protocol._engine.context.page import Page, mark_of
from memory_protocol._engine.context.passages import Passage, passages_of
from memory_protocol._engine.context.scoring import likeliest, scores
from memory_protocol._engine.recall.related import widened
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._terms import query_terms

_CUT_NOTES = 8
_PASSAGE_BYTES = 600
_SCORED_PASSAGES = 40
"""Of each note."""
_RELEVANCE_POWER = 1.0
_OWN = 0.5
_NEIGHBOUR_SHARE = 0.3
_LEAST = 0.2


class _Offer(NamedTuple):
    value: float
    record: MemoryRecord
    passage: Passage | None = None


def fill(
    page: Page, records: Sequence[MemoryRecord], query: str, long: float, seen: Collection[str]
) -> None:
    """`records` come best first. One of over `long` tokens is cut."""
    relevance = _relevances(records)
    offers = [_Offer(relevance[r.id], r) for r in records if r.tokens <= long]
    if cut := [record for record in records if record.tokens > long][:_CUT_NOTES]:
        offers += _passage_offers(cut, relevance, query, int(4 * page.room))
        rank = {record.id: place for place, record in enumerate(records)}
        offers.sort(key=lambda offer: (-offer.value, rank[offer.record.id]))
    for _, record, passage in offers:
        if seen and mark_of(record, passage) in seen:
            continue
        if passage:
            page.add_passage(record, passage)
        else:
            page.add(record)


def _relevances(records: Sequence[MemoryRecord]) -> dict[str, float]:
    """A provider need not give a score, so its order has the last word."""
    relevance, found = 1.0, {}
    for record in records:
        given = record.relevance_score
        found[record.id] = relevance = min(relevance, given or 0.9 * relevance)
    return found


def _passage_offers(
    records: Sequence[MemoryRecord], relevance: dict[str, float], query: str, room_bytes: int
) -> Iterator[_Offer]:
    terms = query_terms(query)
    usual, most = min(_PASSAGE_BYTES, max(room_bytes // 3, 40)), room_bytes - 250
    likely: list[tuple[MemoryRecord, Passage]] = []
    for record in records:
        passages = passages_of(record.content, usual, most)
        places = likeliest([*map(_searched, passages)], terms, _SCORED_PASSAGES)
        likely += ((record, passages[place]) for place in places)
    found = scores([_searched(passage) for _, passage in likely], widened(terms))
    best_of_all = max(found, default=0.0)
    for record in records:
        own = {p: score for (r, p), score in zip(likely, found, strict=True) if r is record}
        best = max(own.values(), default=0.0)
        worth = relevance[record.id] ** _RELEVANCE_POWER
        if not best:  # It matched by its title, its meaning or a link.
            yield from (_Offer(worth / (1 + p.place), record, p) for p in own)
            continue
        worth *= (best / best_of_all) ** _OWN
        for passage, score in own.items():
            if score >= _LEAST * best:
                yield _Offer(worth * score / best, record, passage)


def _searched(passage: Passage) -> str:
    return "\n".join((*passage.headings, passage.text))
