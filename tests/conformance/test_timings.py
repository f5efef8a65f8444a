"""The advice names the method in which a store spends its time."""

import itertools

import pytest

from memory_conformance._session import Session
from memory_conformance._targets import target_for
from memory_conformance._timings import measure
from memory_providers import InMemoryStore


class Metered(InMemoryStore):
    """Its clock counts the entries that it reads, so the test does not depend on the machine."""

    read = 0

    def scan(self, selection):
        found = super().scan(selection)
        self.read += len(found)
        return found


class ScansEverything(Metered):
    def scan(self, selection):
        return selection.apply(super().scan(type(selection)(selection.namespace, selection.kind)))


class LacksOnlySearch(Metered):
    def heaviest(self, selection, now):
        return self.cards(selection)

    def around(self, selection, cards, reach):
        return [[card] for card in cards]


class LacksNothing(LacksOnlySearch):
    def search_text(self, selection, terms):
        return super().search_text(selection, terms)


@pytest.mark.parametrize(
    ("specimen", "words"),
    [(ScansEverything, "is scan,"), (LacksOnlySearch, "is search_text,"), (LacksNothing, "No fu")],
)
def test_the_advice(specimen, words, monkeypatch):
    store, ticks = specimen(), itertools.count()
    clock = type("Clock", (), {"perf_counter": lambda: store.read + next(ticks)})
    monkeypatch.setattr("memory_conformance._timings.time", clock)
    with Session(target_for(lambda: store), config={}, seed=1, timeout=60) as session:
        timings, advice = measure(session)
    assert words in advice
    assert [timing.call for timing in timings][-1] == "Recall with a query"
    assert not any(store._shelves.values())


class Unchanging(InMemoryStore):
    def replace_many(self, changes):
        raise AssertionError(f"{len(changes)} entries were rewritten")


def test_the_records_to_be_timed_are_written_once():
    """Rewriting them all inside the first timed call would take a slow store past its timeout."""
    with Session(target_for(Unchanging), config={}, seed=1, timeout=60) as session:
        timings, advice = measure(session)
    assert timings, advice
