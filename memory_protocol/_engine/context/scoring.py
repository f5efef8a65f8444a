"""BM25 over texts in hand, such as the passages of a few notes."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from math import log

from memory_protocol._engine.recall.related import widened
from memory_protocol.rules._terms import index_terms, query_families, query_terms
from memory_protocol.store._matches import TermStatistics

# Passages are cut to a size, and the longer ones are tables, so length counts for little.
_K1, _B = 1.3, 0.3
_STEM_CHARACTERS = 4
_SOUGHT_TERMS = 32


def sought(query: str) -> dict[str, float]:
    """The terms to look for, each with its emphasis."""
    return widened(query_terms(query), query_families(query))


def scores(texts: Sequence[str], query: str) -> list[float]:
    """How well each text answers `query`, among these texts alone."""
    emphasis, terms = sought(query), [index_terms(text) for text in texts]
    counts = [Counter(filter(emphasis.__contains__, each)) for each in terms]
    holding, length = Counter(term for count in counts for term in count), sum(map(len, terms))
    weights = TermStatistics(len(texts), length, holding, emphasis).weights()
    a, b = _K1 * (1 - _B), _K1 * _B * len(texts) / max(length, 1)
    return [
        sum(weights.get(term, 0) * n / (n + a + b * len(each)) for term, n in count.items())
        for count, each in zip(counts, terms, strict=True)
    ]


def likeliest(texts: Sequence[str], query: str, most: int) -> Sequence[int]:
    """The places of the texts worth scoring. A search for letters is far quicker than stemming."""
    if len(texts) <= most:
        return range(len(texts))
    terms = sorted(query_terms(query), key=len, reverse=True)[:_SOUGHT_TERMS]
    # Terms have lost their accents, which the texts still have.
    accented = [word for word in query.casefold().split() if not word.isascii()][:_SOUGHT_TERMS]
    starts = (word[:_STEM_CHARACTERS] for word in (*terms, *accented))
    folded, promise = [text.casefold() for text in texts], [0] * len(texts)
    for letters in {*terms, *starts}:
        holders = [place for place, text in enumerate(folded) if letters in text]
        for place in holders:
            promise[place] += round(8 * log(len(texts) / len(holders)))
    return sorted(nlargest(most, range(len(texts)), key=promise.__getitem__))
