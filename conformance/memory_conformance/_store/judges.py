"""For each method that reads: whether its answer is one that the plain store's would allow."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import isclose
from typing import Any

from memory_conformance._signals import Violation, expect, expect_equal, shown
from memory_protocol.store import Card, Entry, Selection, Store, TextMatches, VectorMatches

_COSINE_ERROR = 0.01
_NEARLY_AS_NEAR = 0.1
_NEARLY_AS_GOOD = 2
# A store that keeps a card in columns knows only the fields that it was written for.
_CARD_FIELDS = Card._fields[: Card._fields.index("asks") + 1]


def expect_entry(found: Entry | None, wanted: Entry | None) -> None:
    if found == wanted:
        return
    expect(found, "it finds no entry")
    expect(wanted, "it finds an entry that is not there")
    assert found
    assert wanted
    for name in ("namespace", "kind", "key", "version", "embedder"):
        expect_equal(getattr(found, name), getattr(wanted, name), f"{name} of {wanted.key!a}")
    expect(json.loads(found.body) == json.loads(wanted.body), f"{wanted.key!a} has another body")
    expect(bytes(found.vector) == wanted.vector, f"{wanted.key!a} has another vector")
    expect(bool(found.card) == bool(wanted.card), f"{wanted.key!a} has lost or gained a card")
    if found.card and wanted.card:
        _expect_card(found.card, wanted.card)


def _expect_card(found: Card, wanted: Card) -> None:
    for name in _CARD_FIELDS if found != wanted else ():
        values = getattr(found, name), getattr(wanted, name)
        if name in ("labels", "links"):
            values = sorted(values[0]), sorted(values[1])
        expect_equal(*values, f"card.{name} of {wanted.key!a}")


def _expect_keys(found: Sequence[Any], allowed: Sequence[Any], needed: Sequence[Any]) -> None:
    counts, known = Counter(item.key for item in found), {item.key for item in allowed}
    for key, times in counts.items():
        if key not in known:
            raise Violation(f"it gives {shown(key)}, which does not belong")
        if times > 1:
            raise Violation(f"it gives {shown(key)} {times} times")
    if missing := [item.key for item in needed if item.key not in counts]:
        raise Violation(f"it gives {len(found):,} and leaves out {shown(missing[0])}")


def _expect_list(found: Sequence[Any], wanted: Sequence[Any], same: Callable[..., None]) -> None:
    if found != wanted:
        _expect_keys(found, wanted, wanted)
        expect_equal([item.key for item in found], [item.key for item in wanted], "the order")
        for pair in zip(found, wanted, strict=True):
            same(*pair)


def _expect_among(found: Sequence[Card], allowed: Sequence[Card], needed: Sequence[Card]) -> None:
    _expect_keys(found, allowed, needed)
    by_key = {card.key: card for card in allowed}
    for card in found:
        _expect_card(card, by_key[card.key])


def _expect_best(
    found: Sequence[Card], scores: Mapping[str, float], limit: int, bar: Callable[[float], float]
) -> None:
    """`bar` gives the most that one left out may score, from the last score within the limit."""
    given = {card.key for card in found} & scores.keys()
    left_out = max(scores.keys() - given, key=lambda key: (scores[key], key), default=None)
    if left_out is None:
        return
    expect(
        len(given) >= limit,
        f"it gives {len(given):,} of {len(scores):,} matches under a limit of {limit:,}, "
        f"and leaves out {shown(left_out)}",
    )
    last = sorted(given, key=lambda key: (-scores[key], key))[limit - 1]
    expect(
        scores[left_out] <= bar(scores[last]),
        f"it leaves out {shown(left_out)}, which scores {scores[left_out]:.2f}, "
        f"for {shown(last)}, which scores {scores[last]:.2f}",
    )


def _get(found: Entry | None, plain: Store, *address: str) -> None:
    expect_entry(found, plain.get(*address))


def _scan(found: list[Entry], plain: Store, selection: Selection) -> None:
    _expect_list(found, list(plain.scan(selection)), expect_entry)


def _cards(found: list[Card], plain: Store, selection: Selection) -> None:
    _expect_list(list(found), plain.cards(selection), _expect_card)


def _count(found: int, plain: Store, selection: Selection) -> None:
    expect_equal(found, plain.count(selection), "the count")


def _search_text(
    found: TextMatches, plain: Store, selection: Selection, terms: Mapping[str, float]
) -> None:
    holders, wanted = plain.search_text(selection._replace(limit=None), terms)
    cards, statistics = found
    _expect_among(cards, holders, ())
    scored = zip(holders, wanted.scores(holders), strict=True)
    scores = {card.key: score for card, score in scored if score}
    _expect_best(cards, scores, selection.limit or 0, lambda last: last * _NEARLY_AS_GOOD)
    for name in ("records", "total_length"):
        expect_equal(getattr(statistics, name), getattr(wanted, name), f"statistics.{name}")
    for term in terms:
        counts = (of.frequencies.get(term, 0) for of in (statistics, wanted))
        expect_equal(next(counts), next(counts), f"the frequency of {term!a}")
    for term, weight in wanted.weights().items():
        given = statistics.weights().get(term, 0)
        expect(isclose(given, weight), f"{term!a} weighs {given:.3g}; expected {weight:.3g}")


def _search_vectors(
    found: VectorMatches, plain: Store, selection: Selection, embedder: str, vector: bytes
) -> None:
    wanted = plain.search_vectors(selection._replace(limit=None), embedder, vector)
    _expect_among(found.cards, wanted.cards, ())
    scores = {card.key: cosine for card, cosine in zip(wanted.cards, wanted.cosines, strict=True)}
    expect_equal(len(found.cosines), len(found.cards), "the number of cosines")
    for card, cosine in zip(found.cards, found.cosines, strict=True):
        _expect_cosine(cosine, scores[card.key], f"the cosine of {shown(card.key)}")
    _expect_best(found.cards, scores, selection.limit or 0, lambda last: last + _NEARLY_AS_NEAR)
    _expect_cosine(found.mean, wanted.mean, "mean")
    expect_equal(found.missing, wanted.missing, "missing")


def _expect_cosine(found: float, wanted: float, what: str) -> None:
    expect(abs(found - wanted) <= _COSINE_ERROR, f"{what} is {found:.3f}; expected {wanted:.3f}")


def _heaviest(found: list[Card], plain: Store, selection: Selection, now: float) -> None:
    selected = plain.cards(selection._replace(limit=None))
    _expect_among(list(found), selected, plain.heaviest(selection, now))


def _around(
    found: list[list[Card]], plain: Store, selection: Selection, cards: list[Card], reach: int
) -> None:
    expect_equal(len(found), len(cards), "the number of windows")
    for card, *windows in zip(cards, found, plain.around(selection, cards, reach), strict=True):
        try:
            _expect_list(list(windows[0]), windows[1], _expect_card)
        except Violation as violation:
            raise Violation(f"around {shown(card.key)}, {violation}") from None


JUDGES: dict[str, Callable[..., None]] = {
    "get": _get,
    "scan": _scan,
    "cards": _cards,
    "count": _count,
    "search_text": _search_text,
    "search_vectors": _search_vectors,
    "heaviest": _heaviest,
    "around": _around,
}
"""Each takes the answer, the plain store and the call's arguments, and raises `Violation`."""
