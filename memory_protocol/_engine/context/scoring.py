"""BM25 over texts in hand: a note's passages, or the records of a provider that cannot search."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import log

from memory_protocol.rules._terms import index_terms
from memory_protocol.store._matches import TermStatistics

_STEM_CHARACTERS = 4
_SOUGHT_STEMS = 32


def scores(texts: Sequence[str], emphasis: Mapping[str, float]) -> list[float]:
    """How well each text answers the terms in `emphasis`, among these texts alone."""
    terms = [index_terms(text) for text in texts]
    counts = [Counter(filter(emphasis.__contains__, each)) for each in terms]
    holding = Counter(term for count in counts for term in count)
    statistics = TermStatistics(len(texts), sum(map(len, terms)), holding, emphasis)
    weights, (a, b) = statistics.weights(), statistics.damping()
    return [
        sum(weights.get(term, 0) * n / (n + a + b * len(each)) for term, n in count.items())
        for count, each in zip(counts, terms, strict=True)
    ]


def likeliest(texts: Sequence[str], query_words: Sequence[str], most: int) -> Sequence[int]:
    """The places of the texts worth scoring. A search for letters is far quicker than stemming."""
    if len(texts) <= most:
        return range(len(texts))
    folded = [text.casefold() for text in texts]
    stems = list(dict.fromkeys(word[:_STEM_CHARACTERS] for word in query_words))[:_SOUGHT_STEMS]
    promise = [0.0] * len(texts)
    for sought in {*stems, *query_words[:_SOUGHT_STEMS]}:
        holders = [place for place, text in enumerate(folded) if sought in text]
        for place in holders:
            promise[place] += round(8 * log(len(texts) / len(holders)))  # Whole, to sum alike.
    return sorted(nlargest(most, range(len(texts)), key=promise.__getitem__))
