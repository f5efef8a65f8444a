"""Ranks records in hand, for a provider that cannot search or cannot judge a match."""

from collections import Counter
from collections.abc import Sequence

from memory_protocol._engine.context.scoring import likeliest, sought
from memory_protocol._engine.recall.candidate import Candidates
from memory_protocol._engine.recall.strict import keep_strong
from memory_protocol.model import MemoryRecord, Policy
from memory_protocol.rules._derive import amended
from memory_protocol.store._card import card_of
from memory_protocol.store._matches import TermStatistics

_MOST_READ = 200


def ranked(records: Sequence[MemoryRecord], query: str, strict: bool) -> tuple[MemoryRecord, ...]:
    """Those that share words with `query`, best first, each behind its successor."""
    by_id, emphasis, policy = {record.id: record for record in records}, sought(query), Policy()
    texts = [f"{record.title} {record.summary} {record.content}" for record in records]
    cards = [card_of(records[place], policy) for place in likeliest(texts, query, _MOST_READ)]
    holding = Counter(term for card in cards for term in emphasis if term in card.terms)
    length = sum(card.length for card in cards) * len(records) // max(len(cards), 1)
    statistics = TermStatistics(len(records), length, holding, emphasis)
    candidates = Candidates()
    for card, text in zip(cards, statistics.scores(cards), strict=True):
        if any(emphasis.get(term, 0) > 0.5 for term in card.terms):  # Related words are too thin.
            candidates.of(card).text = text
    if strict:
        keep_strong(candidates, query, emphasis, statistics, None)
    best_first = sorted(candidates.values(), key=lambda c: (-c.text, -c.card.created))
    found: dict[str, MemoryRecord] = {}
    for candidate in best_first:
        relevance, score = candidate.text / (best_first[0].text or 1), candidate.explained()
        for id in (candidate.card.successor, candidate.card.key):
            if id in by_id and id not in found:
                found[id] = amended(by_id[id], relevance_score=relevance, score=score)
    return tuple(found.values())
