from datetime import UTC, datetime, timedelta, timezone

import pytest


def found(memory, query):
    return [record.id for record in memory.recall(query).records]


def test_what_changed_yesterday_finds_edits_too(memory, clock):
    memory.record("We changed the logo yesterday", type="project", id="wordy")
    memory.record("Port 80", type="project", id="edited")
    memory.record("Lunch at noon", type="project", id="untouched")
    clock.advance(days=30)
    memory.update("edited", "Port 81")
    memory.record("Tea at four", type="project", id="written")
    clock.advance(days=1)
    *from_then, last = found(memory, "What changed yesterday?")
    assert (sorted(from_then), last) == (["edited", "written"], "wordy")


@pytest.mark.parametrize("hours", [-12, -8, 0, 5.5, 14])
def test_a_date_with_no_time_is_that_day_in_every_zone(memory, clock, hours):
    clock.now = datetime(2026, 3, 15, 9, tzinfo=timezone(timedelta(hours=hours)))
    days = (datetime(2026, 3, day, tzinfo=UTC) for day in (13, 14, 15))
    memory.load(
        {"type": "project", "id": f"d{at.day}", "content": "Standup", "created_at": at.isoformat()}
        for at in days
    )
    assert found(memory, "what happened yesterday?") == ["d14"]
    assert found(memory, "standup on 13 March")[0] == "d13"
