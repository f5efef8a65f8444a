from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol._engine.recall.dates import periods_in

NOW = datetime(2026, 3, 18, 12, tzinfo=UTC)  # A Wednesday.


def days(query):
    periods, _ = periods_in(query, NOW)
    return [" ".join(str(datetime.fromtimestamp(t, UTC).date()) for t in p) for p in periods]


@pytest.mark.parametrize(
    ("query", "period"),
    [
        ("on 2023-05-08", "2023-05-08 2023-05-09"),
        ("8th of May, 2023", "2023-05-08 2023-05-09"),
        ("May 8, 2023", "2023-05-08 2023-05-09"),
        ("on 8 May", "2025-05-08 2025-05-09"),
        ("Dec 2023", "2023-12-01 2024-01-01"),
        ("in March", "2026-03-01 2026-04-01"),
        ("in June", "2025-06-01 2025-07-01"),
        ("in 2024", "2024-01-01 2025-01-01"),
        ("last summer", "2025-06-01 2025-09-01"),
        ("yesterday", "2026-03-17 2026-03-18"),
        ("last week", "2026-03-09 2026-03-16"),
        ("this month", "2026-03-01 2026-04-01"),
        ("three months ago", "2025-12-01 2026-01-01"),
        ("the past 2 days", "2026-03-16 2026-03-19"),
        ("last Friday", "2026-03-13 2026-03-14"),
    ],
)
def test_a_named_time(query, period):
    assert days(f"What broke {query}?") == [period]


@pytest.mark.parametrize(
    "query",
    ["it may fail", "port 2023", "march on", "2023-02-31", "step 2 may be slow", "this may fail"],
)
def test_no_time_is_named(query):
    assert days(query) == []


words = "in last this may feb 31 0 29 999 2024 2024-13-01 years ago past week of , - winter".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(words)).map(" ".join))
def test_any_query_gives_a_few_real_periods(query):
    periods, _ = periods_in(query, NOW)
    assert len(periods) <= 3
    assert all(period.start < period.end for period in periods)
