"""A large shelf's vectors are searched through an index, which no one has to look after."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from memory_protocol.store import RECORD, Selection
from memory_providers import InMemoryStore, PostgresStore, SqliteStore

np = pytest.importorskip("numpy", reason="needs the semantic extra")
pytest.importorskip("simsimd", reason="needs the semantic extra")

SEEN = Selection("n", audiences=("global:",), states=("canonical",), limit=10)
TOPICS = np.random.default_rng(0).normal(size=(40, 32))


class Subject:
    """Two stores on one database, beside the plain scan."""

    def __init__(self, reader, writer, run, record):
        self.reader, self.writer, self.plain = reader, writer, InMemoryStore()
        self.run, self._record = run, record
        self._dice = np.random.default_rng(1)

    def vector(self):
        values = TOPICS[self._dice.integers(len(TOPICS))] + 0.4 * self._dice.normal(size=32)
        return np.clip(values * 30, -127, 127).astype(np.int8).tobytes()

    def add(self, keys, vector=None, **fields):
        entries = [
            self._record(key, **fields)._replace(embedder="e", vector=vector or self.vector())
            for key in keys
        ]
        for store in (self.writer, self.plain):
            store.insert_many(entries)
        return entries

    def nearest(self, vector, selection=SEEN):
        return [card.key for card in self.reader.search_vectors(selection, "e", vector).cards]

    def share_found(self, selection=SEEN):
        shares = []
        for vector in (self.vector() for _ in range(12)):
            ours, exact = (
                s.search_vectors(selection, "e", vector) for s in (self.reader, self.plain)
            )
            assert (len(ours.cards), ours.missing) == (len(exact.cards), exact.missing)
            assert ours.mean == pytest.approx(exact.mean, abs=0.03)
            assert all(map(selection.admits, ours.cards))
            shares += [card in ours.cards for card in exact.cards]
        return sum(shares) / len(shares)

    def indexes(self):
        if self.reader.name == "sqlite":
            return self.run("SELECT min(id) FROM cells GROUP BY shelf")
        return self.run("SELECT indexname FROM pg_indexes WHERE indexname LIKE 'vectors_%'")

    def lose_index(self):
        [(name,)] = self.indexes()
        self.run("DELETE FROM cells" if self.reader.name == "sqlite" else f"DROP INDEX memp.{name}")


@pytest.fixture(params=["sqlite", "postgres"])
def subject(request, tmp_path, monkeypatch, record):
    monkeypatch.setattr(f"memory_providers._{request.param}.vectors.MOST_SCANNED", 400)
    with ExitStack() as stack:
        if request.param == "sqlite":
            stores = [SqliteStore(tmp_path / "db", durable=False) for _ in range(2)]
            raw = stack.enter_context(
                closing(sqlite3.connect(tmp_path / "db", isolation_level=None))
            )
            run = lambda statement: raw.execute(statement).fetchall()  # noqa: E731
        else:
            url, sql = map(request.getfixturevalue, ("url", "sql"))
            stores = [PostgresStore(url) for _ in range(2)]
            run = lambda statement: sql(url, statement)  # noqa: E731
        for store in stores:
            stack.callback(store.close)
        if request.param == "postgres" and not run(
            "SELECT 1 FROM pg_extension WHERE extname = 'vector'"
        ):
            pytest.skip("the server has no pgvector")
        subject = Subject(*stores, run, record)
        subject.add(f"r{n}" for n in range(1500))
        yield subject


def test_it_finds_the_nearest_that_the_caller_may_see(subject):
    vector = subject.vector()
    subject.add(map(str, range(30)), vector, audience="project:other")
    subject.add(map(str, range(30)), vector, namespace="other")
    subject.add([f"rare{n}" for n in range(25)], labels=("tag:rare",))
    assert subject.share_found() >= 0.95
    assert len(subject.indexes()) == 1
    assert not any(map(str.isdigit, subject.nearest(vector)))
    assert subject.share_found(SEEN._replace(labels=("tag:rare",))) == 1
    assert subject.share_found(SEEN._replace(audiences=None)) >= 0.95


def test_it_follows_another_writer_and_is_rebuilt_when_lost(subject):
    assert subject.share_found() >= 0.95
    subject.add(["new"], vector := subject.vector())
    first, second, third = subject.nearest(vector)[:3]
    assert first == "new"
    gone, moved = (subject.writer.get("n", RECORD, key) for key in (second, third))
    for store in (subject.writer, subject.plain):
        store.remove(gone)
        store.replace(moved._replace(vector=bytes([1] * 32)), moved.version)
    assert not {second, third} & set(subject.nearest(vector))
    assert subject.nearest(bytes([1] * 32))[0] == third

    subject.lose_index()
    assert subject.share_found() >= 0.95
    assert len(subject.indexes()) == 1
    subject.writer.erase_namespace("n", [RECORD])
    assert (subject.indexes(), subject.nearest(vector)) == ([], [])


def test_it_is_renewed_as_the_shelf_grows(subject):
    subject.nearest(subject.vector())
    before = subject.indexes()
    subject.add(f"later{n}" for n in range(4600))
    assert subject.share_found() >= 0.95
    assert len(subject.indexes()) == 1
    assert subject.indexes() != before


@pytest.mark.parametrize("subject", ["postgres"], indirect=True)
def test_it_is_built_on_a_partition(subject):
    subject.nearest(subject.vector())
    guide = Path(__file__).parents[2] / "docs" / "guides" / "team-server.md"
    subject.run(guide.read_text().split("```sql")[1].split("```")[0])
    assert subject.share_found() >= 0.95
    assert len(subject.run("SELECT 1 FROM pg_indexes WHERE indexdef ~ 'ivfflat'")) == 1
