import pytest


@pytest.fixture
def slept(memory, clock):
    memory.record("Visited the lighthouse on Skye with Ana", type="project", id="trip")
    clock.advance(days=4000)
    memory.record("Ana reviews the invoices", type="project", id="live")
    assert memory.sleep().archived == 1
    return memory


def recalled(memory, query, **options):
    result = memory.recall(query, **options)
    return [record.id for record in result.records], [record.id for record in result.archived]


def test_a_strong_match_outlasts_sleep(slept):
    assert recalled(slept, "the lighthouse on Skye") == (["trip"], [])
    assert slept.recall("the lighthouse on Skye").records[0].archived
    assert recalled(slept, "Ana") == recalled(slept, None) == (["live"], [])


def test_when_the_only_match_is_archived_the_result_says_so(slept):
    assert recalled(slept, "lighthouse") == ([], ["trip"])
    assert recalled(slept, "lighthouse", strict=True) == ([], [])
    assert recalled(slept, "lighthouse", types="user") == ([], [])
    assert recalled(slept, "lighthouse", include_archived=True) == (["trip"], [])


def test_what_a_person_archived_is_only_named(slept):
    slept.adjust("trip", archived=True)
    assert recalled(slept, "the lighthouse on Skye with Ana") == (["live"], ["trip"])


def test_what_faded_is_counted_listed_and_purged(slept):
    assert slept.status().archived == 1
    assert [record.id for record in slept.list(status="canonical")] == ["live", "trip"]
    assert slept.purge() == 1
