"""Generated calls of the methods that read."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from memory_conformance._store import entries as made
from memory_conformance._store.calls import Call, PlainStore
from memory_conformance._store.entries import NAMESPACES, Dice
from memory_protocol.model import MemoryScope, MemoryType, Sector
from memory_protocol.rules._terms import index_terms
from memory_protocol.store import RECORD, Selection, State

CROWD = 1100
"""Past the longest list that the SDK asks for, and past the usual caps of 999, 1,000 and 1,024."""
HOME = NAMESPACES[0]
AUDIENCES = tuple(f"{scope}:{owner}" for scope, owner in made.OWNERS)
TERMS = tuple(dict.fromkeys(index_terms(" ".join(made.WORDS))))
_NOW = made.NOW.timestamp()
_SEARCH_FILTERS = ("types", "scopes", "sectors", "labels", "since", "until")


class Asker:
    """Asks about what `store` holds."""

    def __init__(self, seed: int) -> None:
        self.dice = Dice(seed)
        self.store = PlainStore()

    def questions(self, count: int) -> Iterator[Call]:
        for _ in range(count):
            for _ in range(4):
                yield from listings(self._selection())
            for _ in range(2):
                yield from self.searches(self._search_selection(), self._terms())

    def sweep(self) -> Iterator[Call]:
        """Each condition alone and each order, so that no seed can miss one."""
        dice, seen = self.dice, Selection(HOME, audiences=AUDIENCES, states=tuple(State), limit=5)
        cards = self.store.cards(Selection(HOME))
        for name, value in (*self._conditions().items(), *self._conditions().items()):
            for limit in (None, 2):
                yield from listings(Selection(HOME, limit=limit, **{name: value}))
            if name in (*_SEARCH_FILTERS, "audiences", "states"):
                terms = dict.fromkeys(TERMS[:8], 1.0)
                yield from self.searches(seen._replace(**{name: value}), terms)
        yield from listings(Selection(HOME, keys=()))
        yield from listings(Selection(HOME, any_label=()))
        for card in dice.some([card for card in cards if len(card.labels) > 1], 3, least=3):
            yield from listings(Selection(HOME, labels=card.labels[:2]))
            yield from listings(Selection(HOME, any_label=card.labels))
            yield from self.searches(seen._replace(labels=card.labels[:2]), self._terms())
        for kind, prefix in product((RECORD, *made.SIDE_KINDS), ("a", "A", "a_", "a%", "a/")):
            yield from listings(Selection(HOME, kind, prefix))
        for by_time, descending, card in product((False, True), (False, True), cards[::7]):
            after = card.created, card.key
            order = Selection(HOME, by_time=by_time, descending=descending, after=after)
            yield from listings(order._replace(limit=dice.choice((None, 3, 3))))

    def broad_questions(self) -> Iterator[Call]:
        for namespace in NAMESPACES:
            for kind in (RECORD, *made.SIDE_KINDS):
                yield from listings(Selection(namespace, kind))
            seen = Selection(namespace, audiences=AUDIENCES, states=tuple(State), limit=120)
            yield from self.searches(seen, dict.fromkeys(TERMS[:40], 1.0))

    def searches(self, selection: Selection, terms: dict[str, float]) -> Iterator[Call]:
        dice = self.dice
        yield Call("search_text", (selection, terms))
        embedder = dice.choice((*made.EMBEDDERS, made.EMBEDDERS[0]))
        yield Call("search_vectors", (selection, embedder, dice.vector()))
        few = (
            selection._replace(limit=dice.choice((1, 2, 3))) if selection.limit == 5 else selection
        )
        yield Call("heaviest", (few, _NOW + dice.choice((0, 3e7))))
        seeds = dice.some(self.store.cards(selection._replace(limit=40)), 6, least=1)
        yield Call("around", (selection, list(seeds), dice.randint(1, 4)))

    def _terms(self) -> dict[str, float]:
        dice = self.dice
        terms = dice.some(TERMS[:12], 3) + dice.some((*TERMS, "absent"), dice.choice((3, 90)))
        return {term: dice.choice((1.0, 1.0, 0.2)) for term in terms}

    def _search_selection(self) -> Selection:
        """A search is always given audiences, states and a limit."""
        dice, conditions = self.dice, self._conditions()
        return Selection(
            dice.choice((*NAMESPACES, HOME, HOME, HOME)),
            audiences=dice.some(AUDIENCES, 8, least=2),
            states=dice.choice(((State.CANONICAL,), dice.some(State, 3, least=1))),
            limit=dice.choice((5, 5, 120) if len(self.store.held[HOME, RECORD]) < CROWD else (40,)),
            **{name: conditions[name] for name in dice.some(_SEARCH_FILTERS, dice.choice((1, 2)))},
        )

    def _selection(self) -> Selection:
        dice = self.dice
        is_side = dice.random() < 0.2
        keys = made.SIDE_KEYS if is_side else made.KEYS
        key, time = dice.choice(keys), dice.choice(made.TIMES).timestamp()
        conditions = {
            "prefix": dice.choice(("a/" if is_side else "a-", "a", "a_", "a%", "B", key)),
            "keys": (*dice.some(keys, 14), *dice.some((key, key, "absent"), 3)),
        } | ({} if is_side else self._conditions())
        order = {
            "descending": True,
            "after": (time, key),
            "limit": dice.choice((1, 2, 3, 7)),
        } | ({} if is_side else {"by_time": True})
        given = dict(dice.some(conditions.items(), dice.choice((1, 1, 3)), least=1))
        given = given if dice.random() < 0.85 else {}
        given |= {name: value for name, value in order.items() if dice.random() < 0.35}
        namespace = dice.choice((*NAMESPACES, *[HOME] * 9))
        return Selection(namespace, dice.choice(made.SIDE_KINDS) if is_side else RECORD, **given)

    def _conditions(self) -> dict[str, Any]:
        dice = self.dice
        cards = [entry.card for entry in self.store.held[HOME, RECORD].values() if entry.card]
        labels = (*(f"tag:{tag}" for tag in made.TAGS), "link:a", "in-review", "unconsolidated")
        # A real card's labels go together, and its time and standing lie on the boundary.
        card = dice.choice(cards) if cards else None
        own = card.labels if card and card.labels and dice.random() < 0.7 else labels
        return {
            "lacking_vector": dice.choice(made.EMBEDDERS),
            "audiences": dice.some(AUDIENCES, 4, least=1),
            "states": dice.some(State, 2, least=1),
            "types": dice.some(MemoryType, 3, least=1),
            "scopes": dice.some(MemoryScope, 2, least=1),
            "sectors": dice.some(Sector, 4, least=1),
            "any_label": dice.some(labels, 6),
            "labels": dice.some(own, 2, least=1),
            "since": dice.choice(made.TIMES).timestamp(),
            "until": dice.choice(made.TIMES).timestamp(),
            "lighter_than": (dice.uniform(-4, 0), _NOW),
        }


def listings(selection: Selection) -> Iterator[Call]:
    yield from (Call(method, (selection,)) for method in ("scan", "count"))
    if selection.kind == RECORD:
        yield Call("cards", (selection,))
