"""Waypoints, recall along them, the timeline, tags and working memory."""

from datetime import timedelta

import pytest

from memory_protocol import Memory
from memory_protocol.errors import NotFound
from memory_protocol.model import Caller

MINUTES = timedelta(minutes=10)
REFACTOR = ["Started the auth refactor", "Moved auth tokens into cookies", "Green at last"]


def test_sleep_joins_similar_records_of_any_sector_both_ways(memory, happen, noise):
    [fact] = happen(memory, ["The billing service stores invoices in Postgres"], sector="semantic")
    memory.sleep()
    [event] = happen(memory, ["Billing service now stores its invoices in Postgres replicas"])
    happen(memory, ["The billing service stores invoices in Postgres"], type="reference")
    happen(memory, noise)
    assert memory.sleep().waypoints == 1
    assert {r.id: r.waypoints for r in memory.list() if r.waypoints} == {
        fact: (event,),
        event: (fact,),
    }
    reached = memory.recall("replicas", explain=True).records
    assert (reached[1].id, reached[1].score.via) == (fact, event)


def test_an_edit_drops_the_waypoints_of_the_old_text(memory, happen):
    _, second = happen(memory, ["The billing service stores invoices in Postgres"] * 2)
    memory.sleep()
    memory.update(second, "Lunch is at noon")
    memory.sleep()
    assert memory.get(second).waypoints == ()


def test_waypoints_are_bounded(memory, happen):
    happen(memory, ["The billing service stores invoices in Postgres"] * 30, sector="semantic")
    memory.sleep()
    assert all(1 <= len(record.waypoints) <= 8 for record in memory.list())


def test_recall_loses_a_fifth_a_hop_for_three_hops(memory, happen):
    for at, text in enumerate(["zebra", "kettle", "violin", "harbour", "pencil"]):
        happen(memory, [f"{text} [[n{at + 1}]]"], id=f"n{at}")
    scores = {r.id: r.score for r in memory.recall("zebra", explain=True).records}
    assert list(scores) == ["n0", "n1", "n2", "n3"]
    assert [scores[f"n{hop}"].link / scores["n0"].text for hop in (1, 2, 3)] == pytest.approx(
        [0.8, 0.64, 0.512]
    )


def test_a_link_does_not_lead_into_another_project(memory, happen):
    happen(Memory(memory.provider, Caller(project="blog")), ["theirs"], id="theirs")
    ours = happen(memory, ["zebra [[theirs]]"])
    assert [r.id for r in memory.recall("zebra").records] == ours


def test_bursts_of_related_events_become_markers(memory, clock, happen):
    auth = happen(memory, REFACTOR, MINUTES)
    when = clock.now
    clock.advance(days=30)
    happen(memory, ["Watered the plants", "Paid the rent"], MINUTES)
    clock.advance(minutes=21)
    search = happen(memory, ["Search index rebuilt", "Search is quick again"], MINUTES)
    happen(Memory(memory.provider, Caller(project="blog")), ["Search broke"], MINUTES)
    happen(Memory(memory.provider, memory.caller, review=True), ["Search unsure"], MINUTES)

    assert [list(marker.record_ids) for marker in memory.timeline()] == [search, auth]
    assert [list(marker.record_ids) for marker in memory.timeline(limit=1)] == [search]
    assert [list(m.record_ids) for m in memory.timeline(until=when + MINUTES)] == [auth]
    marker = memory.timeline("When did we refactor auth?")[0]
    assert (marker.label, list(marker.record_ids)) == ("Started the auth refactor", auth)
    assert (marker.start, marker.end) == (when - 2 * MINUTES, when)
    assert memory.timeline("zeppelin") == ()


def test_a_date_in_the_query_favours_that_time(memory, clock, happen):
    march = happen(memory, REFACTOR, MINUTES)
    clock.advance(days=60)
    may = happen(memory, REFACTOR, MINUTES)
    assert list(memory.timeline("auth")[0].record_ids) == may
    for query in ("auth in March", "what happened in March?"):
        assert list(memory.timeline(query)[0].record_ids) == march
        assert memory.recall(query).records[0].id in march


def test_records_with_no_date_make_no_marker(memory):
    memory.load({"content": text, "type": "project"} for text in REFACTOR)
    assert memory.timeline() == memory.timeline("auth") == ()


def test_tags_filter_exactly(memory, happen):
    tagged = happen(memory, ["auth one"], tags=["auth", "api"])
    happen(memory, ["auth two"], tags=["authz", "api"])
    assert [r.id for r in memory.recall("auth", tags=["auth", "api"]).records] == tagged


def test_working_memory_is_a_ring_of_100_that_never_reaches_the_store(memory):
    items = [memory.hold(f"thought {number}") for number in range(101)]
    assert list(memory.held()) == items[1:]
    assert Memory(memory.provider, Caller(project="shop", session="s2")).held() == ()
    assert list(memory.export()) == []
    with pytest.raises(NotFound):
        memory.promote(items[0].id, type="project")
    memory.release(items[1].id)
    promoted = memory.promote(items[2].id, type="project")
    assert memory.get(promoted.id).content == "thought 2"
    assert list(memory.held()) == items[3:]
