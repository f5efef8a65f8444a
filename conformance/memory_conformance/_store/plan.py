"""The calls of one trial: rounds of writes and questions on a few entries, then on a crowd."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

from memory_conformance._store import entries as made
from memory_conformance._store.calls import WRITES, Call, PlainStore
from memory_conformance._store.entries import NAMESPACES, Dice, entry_of
from memory_protocol.model import MemoryScope, MemoryType, Policy, RecordStatus, Sector
from memory_protocol.rules._terms import index_terms
from memory_protocol.store import RECORD, Entry, Selection, State, decode_record, policy_of
from memory_protocol.store._settings import SETTINGS, change_settings

CROWD = 1100
"""Past the longest list that the SDK asks for, and past the usual caps of 999, 1,000 and 1,024."""
_ROUNDS = 6
_HOME = NAMESPACES[0]
_AUDIENCES = tuple(f"{scope}:{owner}" for scope, owner in made.OWNERS)
_TERMS = tuple(dict.fromkeys(index_terms(" ".join(made.WORDS))))
_NOW = made.NOW.timestamp()
_SEARCH_FILTERS = ("types", "scopes", "sectors", "labels", "since", "until")


@lru_cache(maxsize=1)
def plan(seed: int) -> Sequence[Call]:
    planner, calls = _Planner(seed), []
    for call in planner.calls():
        calls.append(call)
        if call.method in WRITES:
            getattr(planner.store, call.method)(*call.arguments)
    return calls


def broad_questions(seed: int) -> Sequence[Call]:
    """A call of each reading method in each namespace."""
    return list(_Planner(seed).broad_questions())


class _Planner:
    """`store` holds what the calls so far have left."""

    def __init__(self, seed: int) -> None:
        self.dice = Dice(seed)
        self.store = PlainStore()
        self.past: list[Entry] = []
        """Every entry that was ever written, so that some writes come too late."""

    def calls(self) -> Iterator[Call]:
        yield from self._questions(1)
        yield from (Call(method, ([],)) for method in WRITES if method.endswith("_many"))
        first = [self._record(_HOME, key) for key in made.KEYS]
        first += [self._side(_HOME, made.SIDE_KINDS[0], key) for key in made.SIDE_KEYS]
        yield Call("insert_many", ([*first, *(self._fresh() for _ in range(50))],))
        yield from self._sweep()
        # Asked in every round, so that a cache which a write fails to clear shows.
        standing = [*self._questions(1), *self.broad_questions()]
        for round in range(_ROUNDS):
            yield from self._reindex() if round == _ROUNDS // 2 else self._writes()
            yield from standing
            yield from self._sweep() if round == _ROUNDS - 2 else self._questions(3)
            if round in (1, _ROUNDS - 1):
                yield from (call._replace(reopened=True) for call in standing)
        yield from self._one_at_a_time()
        yield from self._giant()
        yield from self._crowd()
        yield from standing

    # Writes.

    def _fresh(self) -> Entry:
        dice = self.dice
        namespace = dice.choice((*NAMESPACES, _HOME, _HOME, _HOME))
        if dice.random() < 0.2:
            return self._side(namespace, dice.choice(made.SIDE_KINDS), dice.choice(made.SIDE_KEYS))
        key = dice.choice(made.KEYS) if dice.random() < 0.5 else f"a-{dice.randrange(40)}"
        return self._record(namespace, key)

    def _record(self, namespace: str, key: str) -> Entry:
        entry = entry_of(self.dice.record(key), namespace, self._policy(namespace))
        self.past.append(self.dice.embedded(entry))
        return self.past[-1]

    def _side(self, namespace: str, kind: str, key: str) -> Entry:
        self.past.append(Entry.of(namespace, kind, key, self._side_body()))
        return self.past[-1]

    def _side_body(self) -> str:
        return json.dumps({"text": self.dice.text(), "n": self.dice.random()}, ensure_ascii=False)

    def _policy(self, namespace: str) -> Policy:
        return policy_of(self.store, namespace)

    def _victim(self) -> Entry:
        """Mostly an entry as it is held, and sometimes one that is out of date or gone."""
        past = self.dice.choice(self.past)
        return past if self.dice.random() < 0.2 else self.store.get(*past[:3]) or past

    def _change(self) -> tuple[Entry, str]:
        dice, old = self.dice, self._victim()
        if old.kind != RECORD:
            new = Entry.of(*old[:3], self._side_body())
        else:
            # Giving a record its vector keeps the body, and so the version.
            record = decode_record(old)
            is_revised = dice.random() < 0.8
            record = dice.revised(record) if is_revised else record
            new = entry_of(record, old.namespace, self._policy(old.namespace))
            new = new._replace(embedder=old.embedder, vector=old.vector)
            new = new if is_revised and dice.random() < 0.5 else dice.embedded(new)
        self.past.append(new)
        return new, old.version

    def _writes(self) -> Iterator[Call]:
        for _ in range(3):
            yield Call("insert", (self._fresh(),))
            yield from (Call("replace", self._change()) for _ in range(3))
            yield Call("remove", (self._victim(),))
        # Each batch names an entry twice: the second write must see the first.
        fresh = [self._fresh() for _ in range(8)]
        yield Call("insert_many", ([*fresh[:5], _twin(fresh[0]), *fresh[5:]],))
        changes = [self._change() for _ in range(10)]
        again = [(_twin(changes[0][0]), changes[0][1]), changes[1]]
        yield Call("replace_many", ([*changes[:5], *again, *changes[5:]],))
        victims = [self._victim() for _ in range(4)]
        yield Call("remove_many", ([*victims[:2], victims[0], *victims[2:]],))

    def _reindex(self) -> Iterator[Call]:
        """A new policy changes the cards, and no body or version."""
        policy, scratch = Policy(lasting_factor=2, superseded_factor=0.9), PlainStore()
        change_settings(scratch, _HOME, lambda settings: settings._replace(policy=policy))
        yield Call("insert", (scratch.get(_HOME, SETTINGS, SETTINGS),))
        changes = [
            (old._replace(card=entry_of(decode_record(old), _HOME, policy).card), old.version)
            for old in self.store.scan(Selection(_HOME))
        ]
        yield Call("replace_many", (changes,))

    def _one_at_a_time(self) -> Iterator[Call]:
        """The same questions after each kind of write alone, as each must clear a cache."""
        policy, namespace = self._policy(NAMESPACES[1]), NAMESPACES[1]
        record = self.dice.record("lone", archived=False, status=RecordStatus.CANONICAL)
        live, archived = (
            entry_of(replace(record, archived=is_archived), namespace, policy)
            for is_archived in (False, True)
        )
        live = live._replace(embedder=made.EMBEDDERS[0], vector=self.dice.vector())
        assert live.card
        seen = Selection(namespace, audiences=_AUDIENCES, states=(State.CANONICAL,), limit=120)
        questions = [*_listings(seen), *self._searches(seen, dict.fromkeys(live.card.terms, 1.0))]
        for write in (
            Call("insert", (live,)),
            Call("replace", (archived, live.version)),
            Call("replace_many", ([(live, archived.version)],)),
            Call("remove", (live,)),
            Call("insert_many", ([live],)),
            Call("remove_many", ([live],)),
        ):
            yield from (*questions, write)
        yield from questions

    def _giant(self) -> Iterator[Call]:
        """A record, and questions, past the sizes at which an index might stop reading."""
        words = [f"w{n}x" for n in range(3000)]
        links = "".join(f"[[l{n}]]" for n in range(300))
        content = " ".join((*words, *[words[1]] * 300, "z" * 60, links, "é" * 40_000))
        tags = tuple(f"t{n}" for n in range(64))
        record = self.dice.record("giant", content=content, tags=tags)
        entry = self.dice.embedded(entry_of(record, _HOME, self._policy(_HOME)))
        assert entry.card
        yield Call("insert", (entry,))
        audiences = (*(f"session:{n}" for n in range(64)), *_AUDIENCES)
        seen = Selection(_HOME, audiences=audiences, states=tuple(State), limit=120)
        terms, labels = list(entry.card.terms), entry.card.labels
        for some in (terms[:3], terms[::15], terms[-70:], sorted(terms)[-3:]):
            yield from self._searches(seen, dict.fromkeys(some, 1.0))
        for label in (labels[63], labels[-2]):
            yield from _listings(seen._replace(labels=(label,)))
            yield from _listings(seen._replace(any_label=(*words[:1050], label)))
        yield from _listings(seen._replace(labels=labels[:64]))
        yield Call("remove", (entry,))

    def _crowd(self) -> Iterator[Call]:
        """They are alike in all that a selection names, so they hide the others from a limit."""
        dice, policy = self.dice, self._policy(_HOME)
        alike: dict[str, Any] = {"type": MemoryType.USER, "scope": MemoryScope.GLOBAL, "owner": ""}
        alike |= {"status": RecordStatus.CANONICAL, "archived": False, "sector": Sector.SEMANTIC}
        records = (dice.record(f"a-{n}x", tags=(), **alike) for n in range(CROWD))
        crowd = [
            entry_of(replace(record, content=f"{made.WORDS[0]} {record.content}"), _HOME, policy)
            for record in records
        ]
        yield Call("insert_many", ([*crowd, _twin(crowd[0])],))
        vectors = [e._replace(embedder=made.EMBEDDERS[0], vector=dice.vector()) for e in crowd]
        yield Call("replace_many", ([(entry, entry.version) for entry in vectors],))
        keys = tuple(entry.key for entry in crowd)
        wide: tuple[dict[str, Any], ...] = (
            {},
            {"keys": keys[::-1]},
            {"by_time": True, "descending": True, "limit": CROWD - 50},
            {"after": (0, sorted(keys)[20]), "limit": CROWD - 50},
            {"types": (MemoryType.PROJECT,), "descending": True, "limit": 3},
        )
        for fields in wide:
            yield from _listings(Selection(_HOME, **fields))
        # The crowd is in sight, of another audience, in another state, and in another namespace.
        seen = Selection(_HOME, audiences=_AUDIENCES, states=tuple(State), limit=5)
        for selection in (
            seen._replace(limit=CROWD - 50),
            seen._replace(limit=120),
            seen._replace(audiences=_AUDIENCES[1:]),
            seen._replace(states=(State.PENDING, State.ARCHIVED)),
            seen._replace(namespace=NAMESPACES[1]),
            seen._replace(types=tuple(MemoryType)[1:]),
            seen._replace(scopes=(MemoryScope.PROJECT, MemoryScope.SESSION)),
            seen._replace(sectors=tuple(s for s in Sector if s != Sector.SEMANTIC)),
            seen._replace(labels=(f"tag:{made.TAGS[0]}",)),
            seen._replace(since=made.TIMES[0].timestamp()),
        ):
            yield from self._searches(selection, dict.fromkeys((_TERMS[0], _TERMS[30]), 1.0))
        for emphases in ((1.0, 0.1), (0.1, 1.0)):
            terms = dict(zip(_TERMS[40:42], emphases, strict=True))
            yield Call("search_text", (seen._replace(limit=12), terms))
        yield Call("around", (seen, [entry.card for entry in crowd[::9]], 12))
        yield from self._questions(2)
        yield Call("remove_many", (vectors,))

    # Questions.

    def _questions(self, count: int) -> Iterator[Call]:
        for _ in range(count):
            for _ in range(4):
                yield from _listings(self._selection())
            for _ in range(2):
                yield from self._searches(self._search_selection(), self._terms())

    def _sweep(self) -> Iterator[Call]:
        """Each condition alone and each order, so that no seed can miss one."""
        dice, seen = self.dice, Selection(_HOME, audiences=_AUDIENCES, states=tuple(State), limit=5)
        cards = self.store.cards(Selection(_HOME))
        for name, value in (*self._conditions().items(), *self._conditions().items()):
            for limit in (None, 2):
                yield from _listings(Selection(_HOME, limit=limit, **{name: value}))
            if name in (*_SEARCH_FILTERS, "audiences", "states"):
                terms = dict.fromkeys(_TERMS[:8], 1.0)
                yield from self._searches(seen._replace(**{name: value}), terms)
        yield from _listings(Selection(_HOME, keys=()))
        yield from _listings(Selection(_HOME, any_label=()))
        for card in dice.some([card for card in cards if len(card.labels) > 1], 3, least=3):
            yield from _listings(Selection(_HOME, labels=card.labels[:2]))
            yield from _listings(Selection(_HOME, any_label=card.labels))
            yield from self._searches(seen._replace(labels=card.labels[:2]), self._terms())
        for kind, prefix in product((RECORD, *made.SIDE_KINDS), ("a", "A", "a_", "a%", "a/")):
            yield from _listings(Selection(_HOME, kind, prefix))
        for by_time, descending, card in product((False, True), (False, True), cards[::7]):
            after = card.created, card.key
            order = Selection(_HOME, by_time=by_time, descending=descending, after=after)
            yield from _listings(order._replace(limit=dice.choice((None, 3, 3))))

    def broad_questions(self) -> Iterator[Call]:
        for namespace in NAMESPACES:
            for kind in (RECORD, *made.SIDE_KINDS):
                yield from _listings(Selection(namespace, kind))
            seen = Selection(namespace, audiences=_AUDIENCES, states=tuple(State), limit=120)
            yield from self._searches(seen, dict.fromkeys(_TERMS[:40], 1.0))

    def _searches(self, selection: Selection, terms: dict[str, float]) -> Iterator[Call]:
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
        terms = dice.some(_TERMS[:12], 3) + dice.some((*_TERMS, "absent"), dice.choice((3, 90)))
        return {term: dice.choice((1.0, 1.0, 0.2)) for term in terms}

    def _search_selection(self) -> Selection:
        """A search is always given audiences, states and a limit."""
        dice, conditions = self.dice, self._conditions()
        return Selection(
            dice.choice((*NAMESPACES, _HOME, _HOME, _HOME)),
            audiences=dice.some(_AUDIENCES, 8, least=2),
            states=dice.choice(((State.CANONICAL,), dice.some(State, 3, least=1))),
            limit=dice.choice(
                (5, 5, 120) if len(self.store.held[_HOME, RECORD]) < CROWD else (40,)
            ),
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
        namespace = dice.choice((*NAMESPACES, *[_HOME] * 9))
        return Selection(namespace, dice.choice(made.SIDE_KINDS) if is_side else RECORD, **given)

    def _conditions(self) -> dict[str, Any]:
        dice = self.dice
        cards = [entry.card for entry in self.store.held[_HOME, RECORD].values() if entry.card]
        labels = (*(f"tag:{tag}" for tag in made.TAGS), "link:a", "in-review", "unconsolidated")
        # A real card's labels go together, and its time and standing lie on the boundary.
        card = dice.choice(cards) if cards else None
        own = card.labels if card and card.labels and dice.random() < 0.7 else labels
        return {
            "lacking_vector": dice.choice(made.EMBEDDERS),
            "audiences": dice.some(_AUDIENCES, 4, least=1),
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


def _listings(selection: Selection) -> Iterator[Call]:
    yield from (Call(method, (selection,)) for method in ("scan", "count"))
    if selection.kind == RECORD:
        yield Call("cards", (selection,))


def _twin(entry: Entry) -> Entry:
    """Another entry at the same address."""
    if entry.kind != RECORD:
        return Entry.of(*entry[:3], '{"twin":true}')
    twin = entry_of(replace(decode_record(entry), payload="twin"), entry.namespace, Policy())
    return twin._replace(card=entry.card)
