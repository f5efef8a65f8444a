"""The calls of one trial: rounds of writes and questions on a few entries, then on a crowd."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from memory_conformance._store import entries as made
from memory_conformance._store.calls import WRITES, Call, PlainStore
from memory_conformance._store.entries import NAMESPACES, entry_of
from memory_conformance._store.questions import AUDIENCES, CROWD, HOME, TERMS, Asker, listings
from memory_protocol.model import MemoryScope, MemoryType, Policy, RecordStatus, Sector
from memory_protocol.store import RECORD, Entry, Selection, State, decode_record, policy_of
from memory_protocol.store._settings import SETTINGS, change_settings

_ROUNDS = 6


@lru_cache(maxsize=1)
def plan(seed: int) -> Sequence[Call]:
    planner, calls = _Planner(seed), []
    for call in planner.calls():
        calls.append(call)
        if call.method in WRITES:
            getattr(planner.store, call.method)(*call.arguments)
    return calls


class _Planner(Asker):
    """`store` holds what the calls so far have left."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.past: list[Entry] = []
        """Every entry that was ever written, so that some writes come too late."""

    def calls(self) -> Iterator[Call]:
        yield from self.questions(1)
        yield from (Call(method, ([],)) for method in WRITES if method.endswith("_many"))
        first = [self._record(HOME, key) for key in made.KEYS]
        first += [self._side(HOME, made.SIDE_KINDS[0], key) for key in made.SIDE_KEYS]
        yield Call("insert_many", ([*first, *(self._fresh() for _ in range(50))],))
        yield from self.sweep()
        # Asked in every round, so that a cache which a write fails to clear shows.
        standing = [*self.questions(1), *self.broad_questions()]
        for round in range(_ROUNDS):
            yield from self._reindex() if round == _ROUNDS // 2 else self._writes()
            yield from standing
            yield from self.sweep() if round == _ROUNDS - 2 else self.questions(3)
            if round in (1, _ROUNDS - 1):
                yield from (call._replace(reopened=True) for call in standing)
        yield from self._one_at_a_time()
        yield from self._giant()
        yield from self._crowd()
        yield from standing

    def _fresh(self) -> Entry:
        dice = self.dice
        namespace = dice.choice((*NAMESPACES, HOME, HOME, HOME))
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
        change_settings(scratch, HOME, lambda settings: settings._replace(policy=policy))
        yield Call("insert", (scratch.get(HOME, SETTINGS, SETTINGS),))
        changes = [
            (old._replace(card=entry_of(decode_record(old), HOME, policy).card), old.version)
            for old in self.store.scan(Selection(HOME))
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
        seen = Selection(namespace, audiences=AUDIENCES, states=(State.CANONICAL,), limit=120)
        questions = [*listings(seen), *self.searches(seen, dict.fromkeys(live.card.terms, 1.0))]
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
        entry = self.dice.embedded(entry_of(record, HOME, self._policy(HOME)))
        assert entry.card
        yield Call("insert", (entry,))
        audiences = (*(f"session:{n}" for n in range(64)), *AUDIENCES)
        seen = Selection(HOME, audiences=audiences, states=tuple(State), limit=120)
        terms, labels = list(entry.card.terms), entry.card.labels
        for some in (terms[:3], terms[::15], terms[-70:], sorted(terms)[-3:]):
            yield from self.searches(seen, dict.fromkeys(some, 1.0))
        for label in (labels[63], labels[-2]):
            yield from listings(seen._replace(labels=(label,)))
            yield from listings(seen._replace(any_label=(*words[:1050], label)))
        yield from listings(seen._replace(labels=labels[:64]))
        yield Call("remove", (entry,))

    def _crowd(self) -> Iterator[Call]:
        """They are alike in all that a selection names, so they hide the others from a limit."""
        dice, policy = self.dice, self._policy(HOME)
        alike: dict[str, Any] = {"type": MemoryType.USER, "scope": MemoryScope.GLOBAL, "owner": ""}
        alike |= {"status": RecordStatus.CANONICAL, "archived": False, "sector": Sector.SEMANTIC}
        records = (dice.record(f"a-{n}x", tags=(), **alike) for n in range(CROWD))
        crowd = [
            entry_of(replace(record, content=f"{made.WORDS[0]} {record.content}"), HOME, policy)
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
            yield from listings(Selection(HOME, **fields))
        # The crowd is in sight, of another audience, in another state, and in another namespace.
        seen = Selection(HOME, audiences=AUDIENCES, states=tuple(State), limit=5)
        for selection in (
            seen._replace(limit=CROWD - 50),
            seen._replace(limit=120),
            seen._replace(audiences=AUDIENCES[1:]),
            seen._replace(states=(State.PENDING, State.ARCHIVED)),
            seen._replace(namespace=NAMESPACES[1]),
            seen._replace(types=tuple(MemoryType)[1:]),
            seen._replace(scopes=(MemoryScope.PROJECT, MemoryScope.SESSION)),
            seen._replace(sectors=tuple(s for s in Sector if s != Sector.SEMANTIC)),
            seen._replace(labels=(f"tag:{made.TAGS[0]}",)),
            seen._replace(since=made.TIMES[0].timestamp()),
        ):
            yield from self.searches(selection, dict.fromkeys((TERMS[0], TERMS[30]), 1.0))
        for emphases in ((1.0, 0.1), (0.1, 1.0)):
            terms = dict(zip(TERMS[40:42], emphases, strict=True))
            yield Call("search_text", (seen._replace(limit=12), terms))
        yield Call("around", (seen, [entry.card for entry in crowd[::9]], 12))
        yield from self.questions(2)
        yield Call("remove_many", (vectors,))


def _twin(entry: Entry) -> Entry:
    """Another entry at the same address."""
    if entry.kind != RECORD:
        return Entry.of(*entry[:3], '{"twin":true}')
    twin = entry_of(replace(decode_record(entry), payload="twin"), entry.namespace, Policy())
    return twin._replace(card=entry.card)
