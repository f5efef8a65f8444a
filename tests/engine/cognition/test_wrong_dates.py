"""A date in the future, or a clock that was set back, neither pins nor buries a record."""

from datetime import timedelta

import pytest

from memory_protocol import Memory

DECADE = timedelta(days=3650)
EVENT = {"type": "project", "sector": "episodic"}


def ranked(memory, query=None, **options):
    return [record.id for record in memory.recall(query, **options).records]


def test_a_record_dated_ahead_ages_from_when_it_was_first_seen(memory, clock):
    typo = clock.now.replace(year=2062)
    memory.load([{"id": "typo", "content": "A typo.", "created_at": typo} | EVENT])
    clock.advance(days=46)
    assert memory.get("typo").salience == pytest.approx(0.5)
    memory.update("typo", "Edited.")
    assert memory.get("typo").salience == 1
    clock.now += DECADE
    memory.record("News.", id="news", **EVENT)
    assert ranked(memory) == ["news", "typo"]
    assert memory.sleep().archived == 1
    assert memory.get("typo").created_at == typo


@pytest.mark.parametrize("url", ["memory:", "sqlite:{}/db"])
@pytest.mark.parametrize("cause", ["typo", "clock"])
def test_many_such_records_crowd_out_no_other(tmp_path, clock, url, cause):
    today, clock.now = clock.now, clock.now + DECADE * (cause == "clock")
    minor = {"content": "A minor note.", "importance": 0.1, "created_at": today + DECADE} | EVENT
    with Memory.open(url.format(tmp_path), clock=clock) as memory:
        memory.load([minor | {"id": f"r{n}"} for n in range(1500)])
        clock.now = today
        memory.record("A major note.", id="major", importance=1, **EVENT)
        for query in (None, "major note"):
            assert ranked(memory, query, token_budget=50)[0] == "major"


def test_use_counts_and_fades_after_the_clock_is_set_back(memory, clock):
    clock.now += DECADE
    memory.reinforce(memory.record("A note.", id="a", **EVENT).id)
    clock.now -= DECADE
    assert memory.reinforce("a").usage.count == 2
    clock.advance(days=1000)
    assert memory.get("a").salience < 0.01
    assert memory.explain("a").anchor == clock.now - timedelta(days=1000)


def test_sleep_starts_the_ageing_of_what_was_written_under_a_fast_clock(memory, clock):
    clock.now += DECADE
    memory.record("A note.", id="a", **EVENT)
    clock.now -= DECADE
    memory.sleep()
    clock.advance(days=46)
    assert memory.get("a").salience == pytest.approx(0.5)


def test_a_sleep_under_a_slow_clock_buries_nothing(memory, clock):
    memory.record("Major.", id="major", importance=1, **EVENT)
    clock.now -= DECADE
    memory.sleep()
    clock.now += DECADE
    memory.record("Minor.", id="minor", importance=0.1, **EVENT)
    assert ranked(memory) == ["major", "minor"]
    assert memory.sleep().archived == 0
    assert memory.get("major").aged_from is None


def test_undo_takes_back_the_latest_change_whatever_the_machine_says(memory, monkeypatch):
    agent = Memory(memory.provider, memory.caller, undoable=True)
    agent.record("first", type="user")
    for n, seconds in enumerate((100, 50, 50)):
        monkeypatch.setattr("time.time_ns", lambda seconds=seconds: seconds * 10**9)
        agent.record("later", type="user", id=f"later{n}")
    assert [agent.undo().record_id for _ in range(4)] == ["later2", "later1", "later0", "first"]
