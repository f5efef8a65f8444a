"""The same operations give the same answers, in the same order, as on the in-memory store."""

import sqlite3
from contextlib import closing
from math import inf
from operator import attrgetter
from pathlib import Path
from random import Random

import pytest

from memory_protocol.model import MemoryScope, MemoryType, Sector
from memory_protocol.store import RECORD, Entry, Selection, SqlQuery, State
from memory_providers import InMemoryStore, PostgresStore, SqliteStore

NAMESPACES = ["n", "n", "n", "\x01access"]
LETTERS = [*"aaaB_%'\\é\0\1\2\ud7ff\ue000\uffff😀\U0010ffff"]
AUDIENCES = ["global:", "project:shop", "project:Shop", "session:\0", "session:" + "é" * 4000]
LABELS = ["tag:a", "tag:A", "tag:{a,b}", "link:\0", 'name:"', "link:" + "long" * 3000]
TERMS = [f"t{number}" for number in range(70)] + ["記憶", "NULL"]
TIMES = [-86_400.5, 0.0, 1.7e9, 1.7e9 + 1e-6, 1.8e9]
NOW = 1.9e9
COUNTS = attrgetter("records", "total_length", "frequencies")
GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "team-server.md"


class Dice(Random):
    def __init__(self, seed, *, only_valid_text=False):
        """No valid name has a NUL or half a surrogate pair, but PostgreSQL takes them."""
        super().__init__(seed)
        self.spell = (lambda text: text.replace("\0", "0")) if only_valid_text else str
        self.halves = "??" if only_valid_text else "\ud800\udc00"

    def names(self, values, most):
        return tuple(map(self.spell, self.some(values, most)))

    def some(self, values, most=3):
        return tuple(self.sample(list(values), self.randint(0, most)))

    def key(self):
        return self.spell("".join(self.choices(LETTERS, k=self.randint(1, 2))))

    def entry(self, record):
        namespace, key = self.choice(NAMESPACES), self.key()
        body = f'{{"text":"{self.key()} \\u0000 {self.random()}"}}'
        if self.random() < 0.15:
            return Entry.of(namespace, "change", key, body)
        entry = record(key, body, namespace, **self.card_fields())
        return entry._replace(card=consistent(entry.card), **self.vector_fields())

    def card_fields(self):
        decay = self.choice([0.0, 2.0**-20, 2.0**-23])
        return {
            "audience": self.spell(self.choice(AUDIENCES)),
            "expires": self.choice([inf, inf, *TIMES]),
            "state": self.choice([*State, State.CANONICAL, State.CANONICAL]).value,
            "type": self.choice(list(MemoryType)).value,
            "sector": self.choice(list(Sector)).value,
            "created": self.choice(TIMES),
            "labels": self.names(LABELS, 4),
            "decay": decay,
            "rank": decay * NOW - self.choice([0, 1, 2, self.random()]),
            "terms": {term: self.randint(1, 3) for term in self.some(TERMS, 6)},
        }

    def vector_fields(self):
        embedder = self.choice(["", "wide", "wide", "narrow"])
        size = {"": 0, "wide": 24, "narrow": 3}[embedder]
        vector = bytes(size) if self.random() < 0.05 else self.randbytes(size)
        return {"embedder": embedder, "vector": vector}

    def selection(self, keys):
        conditions = {
            "kind": "change",
            "prefix": self.choice(keys)[: self.randint(1, 2)],
            "keys": (*self.some(keys, 30), *self.some([self.halves[0], "absent"], 1)),
            "lacking_vector": "wide",
            "types": self.some(MemoryType),
            "scopes": self.some(MemoryScope),
            "sectors": self.some(Sector, 5),
            "any_label": self.names(LABELS, 3),
            "labels": self.names(LABELS, 2),
            "since": self.choice([*TIMES, -inf]),
            "until": self.choice([*TIMES, inf]),
            "live_at": self.choice(TIMES),
            "lighter_than": (self.choice([0, -0.5, -1]), NOW),
            "after": (self.choice(TIMES), self.choice([*keys, self.halves[1]])),
        }
        common = {
            "audiences": self.names(AUDIENCES, 5),
            "states": self.some(State),
            "by_time": True,
            "descending": True,
            "limit": self.choice([0, 1, 3, 10, 1000]),
        }
        return Selection(
            self.choice(NAMESPACES),
            **{name: value for name, value in conditions.items() if self.random() < 0.12},
            **{name: value for name, value in common.items() if self.random() < 0.5},
        )


def consistent(card):
    return card._replace(length=sum(card.terms.values()), scope=card.audience.partition(":")[0])


def write(dice, record, stores, known):
    def changed():
        old = dice.choice(known)
        new = dice.entry(record)._replace(namespace=old.namespace, kind=old.kind, key=old.key)
        card = old.card and old.card._replace(**dict(dice.some(dice.card_fields().items(), 4)))
        new = new._replace(card=card and consistent(card))
        new = new if card else Entry.of(*new[:3], new.body)
        if dice.random() < 0.3:  # A reindex keeps the body, and so the version.
            new = new._replace(version=old.version, body=old.body)
        known.append(new)
        return new, old.version

    fresh = [dice.entry(record) for _ in range(40)]
    known += fresh
    calls = [("insert_many", fresh[1:]), ("insert", fresh[0]), ("replace", *changed())]
    calls += [("replace_many", [changed() for _ in range(40)])]
    calls += [("remove", dice.choice(known)) for _ in range(10)]
    calls += [("get", *dice.choice(known)[:3]) for _ in range(10)]
    for method, *arguments in calls:
        ours, theirs = (getattr(store, method)(*arguments) for store in stores)
        assert ours == theirs, method


def compare(dice, stores, selection, seeds):
    """Returns the names of the calls that found something."""
    calls = {"scan": (), "cards": (), "count": ()}
    answers = {name: [getattr(s, name)(selection) for s in stores] for name in calls}
    searched = selection._replace(
        kind=RECORD, prefix="", lacking_vector="", after=None, by_time=False, descending=False
    )
    sought, reach = dice.names([*TERMS, "\0"], dice.choice([3, 70])), dice.randint(0, 3)
    terms = {term: dice.choice([1.0, 0.3]) for term in sought}
    answers["around"] = [s.around(searched, seeds, reach) for s in stores]
    answers["heaviest"] = [
        sorted(s.heaviest(searched, NOW), key=lambda card: card.type) for s in stores
    ]
    matches = [s.search_text(searched, terms) for s in stores]
    answers["statistics"] = [COUNTS(found.statistics) for found in matches]
    answers["search_text"] = [found.cards for found in matches]
    for name, (ours, theirs) in answers.items():
        assert ours == theirs, (name, selection)
    return {name for name, (ours, _) in answers.items() if ours}


def filled(dice, record, store, rounds):
    stores, known = (store, InMemoryStore()), []
    for _ in range(rounds):
        write(dice, record, stores, known)
    return stores, known


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr("memory_providers._sqlite.writer._MOST_UNPOSTED_TERMS", 100)
    if request.param == "sqlite":
        opened = SqliteStore(tmp_path / "db", durable=False)
    else:
        opened = PostgresStore(request.getfixturevalue("url"))
    with closing(opened):
        yield opened


def churn(dice, record, stores, known):
    fruitful = []
    for turn in range(100):
        if turn % 25 == 0:
            write(dice, record, stores, known)
        if turn == 60:
            for store in stores:
                store.erase_namespace(NAMESPACES[-1], [RECORD, "change"])
        seeds = [entry.card for entry in dice.sample(known, 4) if entry.card]
        fruitful += compare(dice, stores, dice.selection([e.key for e in known]), seeds)
    assert min(map(fruitful.count, ("scan", "cards", "heaviest", "search_text"))) > 15


@pytest.mark.parametrize("seed", [0, 1])
def test_writes_scans_and_searches(store, record, seed):
    dice = Dice(seed, only_valid_text=store.name == "sqlite")
    churn(dice, record, *filled(dice, record, store, rounds=8))


def test_tables_that_are_partitioned_as_the_guide_says(url, sql, record):
    with closing(PostgresStore(url)) as store:
        stores, known = filled(dice := Dice(2), record, store, rounds=8)
        sql(url, GUIDE.read_text().split("```sql")[1].split("```")[0])
        churn(dice, record, stores, known)


def test_the_sql_helper_on_a_plain_table(record):
    dice = Dice(3, only_valid_text=True)
    entries = list({e[:3]: e for e in (dice.entry(record) for _ in range(400))}.values())
    selections = [dice.selection([entry.key for entry in entries]) for _ in range(400)]
    selections.append(Selection("n", any_label=(*map(str, range(3000)), "tag:a")))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE entries (entry, {', '.join(SqlQuery.COLUMNS)})")
        connection.executemany(
            f"INSERT INTO entries VALUES (:entry, :{', :'.join(SqlQuery.COLUMNS)})",
            [{"entry": n, **SqlQuery.row(entry)} for n, entry in enumerate(entries)],
        )
        for selection in selections:
            q = SqlQuery(selection)
            sql = f"SELECT entry FROM entries WHERE {q.where()} {q.order_by()} {q.limit()}"
            found = [entries[n] for (n,) in connection.execute(sql, q.values)]
            assert found == selection.apply(entries), selection
    assert found


def test_vectors(store, record):
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    compare_vectors(store, record)


def test_vectors_without_pgvector(url, sql, record):
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    PostgresStore(url).close()
    sql(url, "DROP EXTENSION IF EXISTS vector")
    with closing(PostgresStore(url)) as store:
        compare_vectors(store, record)


def compare_vectors(store, record):
    dice = Dice(7, only_valid_text=store.name == "sqlite")
    stores, known = filled(dice, record, store, rounds=8)
    found = 0
    for turn in range(60):
        if turn % 20 == 10:
            write(dice, record, stores, known)
        selection = dice.selection([e.key for e in known])
        selection = selection._replace(kind=RECORD, prefix="", lacking_vector="")
        embedder, size = dice.choice([("wide", 24), ("narrow", 3), ("unused", 5)])
        vector = dice.randbytes(size)
        ours, theirs = (s.search_vectors(selection, embedder, vector) for s in stores)
        assert (ours.cards, ours.missing) == (theirs.cards, theirs.missing)
        assert [*ours.cosines, ours.mean] == pytest.approx([*theirs.cosines, theirs.mean], abs=1e-5)
        found += bool(ours.cards)
    assert found > 10


@pytest.mark.parametrize("size", [1, 3072, 16_000, 16_001])
def test_a_vector_may_have_any_dimension(store, record, size):
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    for key, byte in (("along", b"\x7f"), ("against", b"\x81")):
        store.insert(record(key)._replace(embedder="e", vector=byte * size))
    found = store.search_vectors(Selection("n", limit=5), "e", b"\x05" * size)
    assert [card.key for card in found.cards] == ["along", "against"]
    assert found.cosines == pytest.approx([1, -1], abs=1e-3)


def test_keys_keep_code_point_order_whatever_the_database_s_collation(new_database, sql, psycopg):
    try:
        url = new_database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    except psycopg.Error:
        pytest.skip("the server has no ICU")
    assert sql(url, "SELECT 'a' < 'B'") == [(True,)]
    store, keys = PostgresStore(url), ["B", "a", "a-c", "ab", "z", "é"]
    store.insert_many([Entry.of("n", "k", key, "{}") for key in keys])
    assert [entry.key for entry in store.scan(Selection("n", "k"))] == keys
    assert [entry.key for entry in store.scan(Selection("n", "k", after=(0, "B")))] == keys[1:]
    store.close()
