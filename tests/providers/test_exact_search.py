"""A text search gives the plain scan's records in its order, at sizes past every limit."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from memory_protocol import Caller, Memory, StoreProvider
from memory_protocol.rules._terms import query_terms
from memory_protocol.store import Selection
from memory_providers import FileStore, InMemoryStore, PostgresStore, SqliteStore

WORDS = [f"w{n}" for n in range(150)]
COMMONNESS = [1 / rank for rank in range(1, len(WORDS) + 1)]
NOW = datetime(2026, 3, 18, tzinfo=UTC)


@pytest.fixture(params=["sqlite", "sqlite, pruning", "sqlite without numpy", "files", "postgresql"])
def store(request, tmp_path, monkeypatch):
    if request.param == "sqlite without numpy":
        monkeypatch.setattr("memory_providers._sqlite.scoring._has_numpy", lambda: False)
    elif request.param.startswith("sqlite"):
        pytest.importorskip("numpy")
    if request.param == "sqlite, pruning":
        monkeypatch.setattr("memory_providers._sqlite.arrays.FEWEST_PRUNED", 0)
    if request.param == "postgresql":
        opened = PostgresStore(request.getfixturevalue("url"))
    else:
        opened = (FileStore if request.param == "files" else SqliteStore)(tmp_path / "store")
    with closing(opened):
        yield opened


def note(dice, number):
    """Short and of common words, so that many tie."""
    return {
        "id": f"r{dice.randrange(10**6)}-{number}",
        "content": " ".join(dice.choices(WORDS, COMMONNESS, k=dice.choice([1, 2, 2, 5, 12]))),
        "type": dice.choices(["project", "user"], [9, 1])[0],
        "tags": ["rare"] * (number % 101 == 0),
        "created_at": NOW - timedelta(minutes=number),
    }


@pytest.mark.parametrize("size", [600, pytest.param(12_000, marks=pytest.mark.full)])
def test_the_best_are_exactly_the_best(store, size):
    dice, plain = Random(size), InMemoryStore()
    memories = [
        Memory(StoreProvider(s, clock=lambda: NOW), Caller(project="p")) for s in (store, plain)
    ]
    for start in range(0, size, size // 3):
        notes = [note(dice, number) for number in range(start, start + size // 3)]
        for memory in memories:
            memory.load(notes)
            memory.delete(notes[0]["id"])
            memory.update(notes[1]["id"], notes[2]["content"])
        for _ in range(25):
            words = dice.choices(WORDS, COMMONNESS, k=dice.choice([1, 2, 4, 400]))
            terms = {term: dice.choice([1, 1, 0.3]) for term in query_terms(" ".join(words))}
            narrowing = dice.choice([{}, {}, {"types": ("user",)}, {"labels": ("tag:rare",)}])
            selection = Selection("default", limit=dice.choice([1, 10, 120, 1000]), **narrowing)
            ours, theirs = (s.search_text(selection, terms) for s in (store, plain))
            assert [card.key for card in ours.cards] == [card.key for card in theirs.cards]
            assert ours.statistics.weights() == theirs.statistics.weights()


def test_an_old_record_of_common_words_is_found_by_them(tmp_path, record):
    dice = Random(0)
    with closing(SqliteStore(tmp_path / "db", durable=False)) as store:
        store.insert(record("old", terms=dict.fromkeys(WORDS[:4], 1)))
        later = (dict.fromkeys(dice.sample(WORDS[:6], 3), 1) for _ in range(8000))
        store.insert_many([record(f"r{n}", terms=terms) for n, terms in enumerate(later)])
        found = store.search_text(Selection("n", limit=1), dict.fromkeys(WORDS[:4], 1))
    assert [card.key for card in found.cards] == ["old"]


def test_counts_and_lengths_are_not_clipped(tmp_path, record):
    with closing(SqliteStore(tmp_path / "db")) as store:
        store.insert(record("longer", terms={"word": 1, "filler": 200_000}))
        store.insert(record("long", terms={"word": 1, "filler": 70_000}, created=1.0))
        store.insert(
            record(
                "a", terms={"word": 1, "filler": 300_000} | dict.fromkeys(map(str, range(5000)), 1)
            )
        )
        found = store.search_text(Selection("n", limit=1), {"word": 1})
    assert [card.key for card in found.cards] == ["long"]
