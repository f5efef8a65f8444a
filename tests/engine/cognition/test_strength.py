from dataclasses import replace
from datetime import timedelta

import pytest

from memory_protocol import Memory
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import Caller, GetPolicyRequest, HalfLives, Policy

HALF_LIVES = {"episodic": 46, "semantic": 139, "procedural": 87, "emotional": 35, "reflective": 693}
MODIFIERS = {"episodic": 0.1, "semantic": 0, "procedural": -0.1, "emotional": 0, "reflective": 0}
KINDS = {
    "insight": 0.9,
    "decision": 0.85,
    "goal": 0.8,
    "experience": 0.75,
    "learning": 0.7,
    "relationship": 0.7,
    "preference": 0.6,
    "observation": 0.4,
}


def note(memory, text="The cache is warmed at six", **fields):
    return memory.record(text, **{"type": "project", "sector": "episodic", **fields}).id


def test_salience_halves_in_a_sectors_half_life_and_other_types_last_four_times(memory, clock):
    start = clock.now
    for sector, days in HALF_LIVES.items():
        for type, factor in {"project": 1, "user": 4, "feedback": 4, "reference": 4}.items():
            clock.now = start
            id = note(memory, type=type, sector=sector)
            assert memory.get(id).salience == 1
            clock.advance(days=days * factor)
            assert memory.get(id).salience == pytest.approx(0.5)


def test_importance_is_the_kinds_plus_the_sectors(clock):
    memory = Memory.open("memory:", project="shop", clock=clock)
    for kind, base in KINDS.items():
        for sector, modifier in MODIFIERS.items():
            id = note(memory, kind=kind, sector=sector)
            assert memory.get(id).importance == pytest.approx(base + modifier)
    assert memory.get(note(memory)).importance == 0.75
    assert memory.get(note(memory, kind="insight", importance=0.2)).importance == 0.2


def test_the_sector_is_classified_unless_it_is_named(memory):
    text = "Yesterday's deploy failed at noon and we rolled it back"
    assert memory.get(note(memory, text, sector="auto")).sector == "episodic"
    named = note(memory, text, sector="reflective")
    memory.update(named, text + " twice")
    assert memory.get(named).sector == "reflective"


def test_a_pinned_record_does_not_fade(memory, clock):
    id = note(memory, pinned=True)
    clock.advance(days=5000)
    told = memory.explain(id)
    assert (told.salience, told.half_life_days, told.archives_at) == (1, None, None)
    assert {point.salience for point in told.curve} == {1}


def test_use_closes_half_the_gap_and_keeps_the_version(memory, clock):
    before = memory.get(id := note(memory))
    clock.advance(days=46)
    after = memory.reinforce(id)
    assert after.salience == memory.get(id).salience == pytest.approx(0.75)
    assert (after.version, after.updated_at) == (before.version, before.updated_at)
    assert memory.explain(id).anchor == clock.now


def test_repeats_within_an_hour_count_once(memory, clock):
    id = note(memory)
    clock.advance(days=46)
    first = memory.reinforce(id).usage
    clock.advance(minutes=59)
    assert memory.reinforce(id).usage == first
    clock.advance(minutes=1)
    assert memory.reinforce(id).usage.count == 2
    assert memory.explain(id).half_life_days == 87  # The second use was not spaced.


@pytest.mark.parametrize(
    ("sector", "rungs"),
    [("episodic", [87, 139, 184, 346]), ("procedural", [184, 556, 1386, 2772, 2772])],
)
def test_spaced_use_climbs_the_ladder(memory, clock, sector, rungs):
    id = note(memory, sector=sector)
    for days in rungs:
        clock.advance(days=1)
        memory.reinforce(id)
        assert memory.explain(id).half_life_days == days


def test_the_factors_of_weight_are_kept_apart(memory, clock):
    old = note(memory, "The API is at /v1/users", importance=0.8)
    everywhere = note(memory, "Prefers tabs", scope="global")
    new = note(memory, "The API is at /v2/users", supersedes=old)
    memory.archive_project()
    clock.advance(days=46)
    assert memory.explain(old).weight == pytest.approx(0.8 * 0.5 * 0.3 * 0.5)
    assert memory.explain(everywhere).project_factor == 1
    recalled = {r.id: r.score.weight for r in memory.recall(explain=True).records}
    assert recalled == pytest.approx(
        {id: memory.explain(id).weight for id in (old, new, everywhere)}
    )
    assert memory.provider.get_policy(GetPolicyRequest()).archived_projects == ("shop",)

    memory.reinforce(old)
    assert memory.explain(old).weight == pytest.approx(0.8 * 0.75 * 0.3 * 0.5)
    memory.archive_project(archived=False)
    memory.adjust(old, superseded_by="")
    assert memory.explain(old).weight == pytest.approx(0.8 * 0.75)


def test_a_superseded_record_never_outranks_its_successor(memory):
    old = note(memory, "The users API is at /v1/users", importance=1)
    offer = memory.record("The users API is at /v2/users", type="project", suggest=True)
    assert offer.may_supersede == (old,)
    assert memory.get(old).superseded_by == ""
    memory.adjust(offer.id, importance=0.01)
    memory.adjust(old, superseded_by=offer.id)
    for query in ("", "users API v1"):
        assert [r.id for r in memory.recall(query).records] == [offer.id, old]
    with pytest.raises(InvalidArgument, match="supersede itself"):
        memory.adjust(offer.id, superseded_by=old, pinned=True)
    assert not memory.get(offer.id).pinned


def test_explain_foretells_the_curve_and_the_archiving(memory, clock):
    told = memory.explain(id := note(memory))
    assert (told.archives_at - clock.now).days == 198
    for point in told.curve[::10]:
        clock.now = point.at
        assert memory.get(id).salience == pytest.approx(point.salience)
    clock.now = told.archives_at - timedelta(seconds=1)
    assert memory.sleep().archived == 0
    clock.advance(seconds=2)
    assert memory.sleep().archived == 1


def test_adjust_moves_only_an_importance_that_nobody_chose(memory):
    following, chosen = note(memory, kind="decision"), note(memory, importance=0.3)
    before = memory.get(following)
    after = memory.adjust(following, sector="procedural")
    assert (after.importance, after.version) == (0.75, before.version)
    assert memory.adjust(chosen, sector="procedural").importance == 0.3
    assert memory.adjust(chosen, kind="insight").importance == pytest.approx(0.8)
    with pytest.raises(InvalidArgument, match="pinned"):
        memory.adjust(chosen, pinned="no")


def test_another_projects_record_cannot_be_touched(memory):
    id, other = note(memory), Memory(memory.provider, Caller(project="blog"))
    for call in (other.reinforce, other.explain, other.adjust):
        with pytest.raises(NotFound):
            call(id)


def test_a_new_policy_reweighs_old_records_in_its_namespace_only(memory, clock):
    event, fact = note(memory), note(memory, "Port 80 is open", sector="semantic")
    clock.advance(days=46)
    assert memory.recall().records[0].id == fact
    memory.set_policy(Policy(half_life_days=HalfLives(semantic=23)))
    assert memory.get(fact).salience == pytest.approx(0.25)
    assert memory.recall().records[0].id == event
    assert Memory(memory.provider, memory.caller, namespace="other").policy() == Policy()
    with pytest.raises(InvalidArgument, match="use_gain"):
        memory.set_policy(replace(memory.policy(), use_gain=2))
    assert memory.policy().use_gain == 0.5


def test_sleep_archives_only_faded_project_records(memory, clock):
    faded = [note(memory), note(memory, "Port 80 is the proxy's port", sector="auto")]
    spared = [
        note(memory, "one", pinned=True),
        note(memory, "two", sector="semantic"),
        note(memory, "three", sector="procedural"),
        note(memory, "four", type="feedback"),
        note(Memory(memory.provider, memory.caller, review=True), "five"),
    ]
    clock.advance(days=4000)
    spared.append(note(memory, "Unimportant, yet fresh", importance=0))
    assert memory.sleep(dry_run=True).archived == memory.sleep().archived == 2
    assert {r.id: r.archived for r in memory.list()} == {id: id in faded for id in faded + spared}
    assert not memory.recall("cache").records
    assert memory.recall("cache", include_archived=True).records[0].id == faded[0]


def test_a_restored_record_stays_and_only_purge_deletes(memory, clock):
    other = Memory(memory.provider, Caller(project="blog"))
    restored, purged, theirs = note(memory), note(memory, "Lunch was late"), note(other, "Rain")
    clock.advance(days=400)
    memory.sleep()
    assert memory.adjust(restored, archived=False).salience > 0.5
    assert memory.sleep().archived == 0
    assert memory.purge(dry_run=True) == 1
    assert memory.get(purged).archived
    assert memory.purge() == 1
    assert [r.id for r in memory.list()] == [restored]
    assert other.get(theirs).archived
