"""A store is compared with the plain one, and every answer is held to the invariants."""

import signal
import threading
import time

import pytest
from specimens import broken_stores, certified, unusual
from specimens.broken_search import ByMeaning
from specimens.plain import Plain, copy_of

from memory_conformance import Outcome, certify
from memory_protocol.store import Selection
from memory_providers import InMemoryStore, SqliteStore


def failures(report):
    return [(result.requirement, result.message) for result in report.having(Outcome.FAILED)]


def test_a_failure_names_the_method_and_is_shrunk(monkeypatch):
    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 120)
    [result] = certified(broken_stores.KeepsOldWords(), only=["STORE-06"]).results
    assert result.message.startswith("search_text is wrong")
    methods = [line.partition("(")[0].removesuffix("_many") for line in result.script]
    assert methods == ["store.insert", "store.replace", "store.search_text"]
    assert [line.count("<") for line in result.script] == [1, 1, 0]


@pytest.mark.parametrize("specimen", [InMemoryStore, broken_stores.ScansAtMostAThousand])
def test_the_comparison_leaves_a_store_as_it_was(specimen, monkeypatch):
    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 0)
    store = specimen()
    certified(store, only=["store"])
    assert not any(store._shelves.values())


def test_the_freedoms_of_a_push_down_are_allowed():
    report = certified(unusual.TakesEveryFreedom(), only=["store"], strict=True)
    assert failures(report) == []
    assert {f"STORE-0{n}" for n in (3, 5, 6, 8, 9)} <= {
        r.requirement for r in report.having("passed")
    }


class CachesItsOwnWrites(SqliteStore):
    def __init__(self, path):
        super().__init__(path)
        self.counts = {}

    def _writing(self):
        self.counts = {}
        return super()._writing()

    def count(self, selection: Selection):
        return self.counts.setdefault(selection, super().count(selection))


def test_a_durable_store_must_see_the_writes_of_another(tmp_path, monkeypatch):
    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 0)
    monkeypatch.setattr(unusual, "made", lambda: CachesItsOwnWrites(tmp_path / "db"), raising=False)
    [result] = certify("specimens.unusual:made", only=["STORE-05"], durable=True, seed=1).results
    assert result.script[-1].startswith("reopened.count(")
    assert result.message.startswith("count is wrong in a second store on the same data:")


def test_semantic_compares_even_an_inherited_vector_search():
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    reports = (certified(InMemoryStore(), only=["STORE-07"], semantic=on) for on in (False, True))
    assert [report.results[0].outcome for report in reports] == [Outcome.SKIPPED, Outcome.PASSED]


def test_a_provider_that_matches_by_meaning_passes():
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    report = certified(ByMeaning(), only=["semantic"], semantic=True)
    assert {result.outcome for result in report.results} == {Outcome.PASSED}, failures(report)


class OverratesTitledRecords(Plain):
    """No check of scores writes a title."""

    def pack(self, records, budget):
        taken = [copy_of(record) for record in super().pack(records, budget)]
        for record in taken:
            record.relevance_score = 1.2 if record.title else 1
        return taken


def test_a_fault_that_another_check_comes_upon_fails_its_own_requirement():
    report = certified(OverratesTitledRecords(), only=["RCL-07", "TXT-04"])
    [failed] = report.having(Outcome.FAILED)
    assert (failed.requirement, failed.seen_in) == ("RCL-07", "TXT-04")
    assert failed.script[-1].startswith("provider.recall(")
    excused = certified(
        OverratesTitledRecords(), only=["RCL-07", "TXT-04"], known_failures=["RCL-07"]
    )
    assert excused.exit_code == 0


def test_half_a_write_is_seen():
    class Tears(InMemoryStore):
        def get(self, namespace, kind, key):
            entry = super().get(namespace, kind, key)
            return entry and entry._replace(body=entry.body[:9])

    [(_, message)] = failures(certified(Tears(), only=["STORE-02"]))
    assert "get gives half of a write" in message


def test_an_interrupted_batch_leaves_nothing():
    class Interrupts(InMemoryStore):
        def insert_many(self, entries):
            if len(entries) > 100:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
                time.sleep(0.5)
            try:
                return super().insert_many(entries)
            finally:
                if len(entries) > 100:
                    written.set()

    store, written = Interrupts(), threading.Event()
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            certified(store, only=["STORE-01"])
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert written.wait(60)
    assert not any(store._shelves.values())
