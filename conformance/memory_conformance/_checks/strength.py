"""Cognition: sectors, importance, decay and use. The figures come from the namespace's policy."""

from dataclasses import replace
from datetime import timedelta
from itertools import cycle, pairwise

from memory_conformance._check import check
from memory_conformance._checks._cognition import Subject, expect_near, scratch, timeless
from memory_conformance._probe import Probe, expect_fields, refused
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import HalfLives, Kind, MemoryType, Sector


@check("COG-01")
def a_named_sector_is_kept(p: Probe) -> None:
    steps = "To release: first tag the commit, then run the script, and last check the canary."
    named = p.write(steps, sector="emotional")
    wanted = {"sector": Sector.EMOTIONAL, "sector_chosen": True}
    expect_fields(p.get(named), wanted, "Get")
    p.rewrite(named, "The server listens on port 8080.")
    expect_fields(p.get(named), wanted, "Get after an update")
    classified = p.get(p.write(steps))
    expect(classified.sector in list(Sector), "a record has no sector")
    expect_fields(classified, {"sector_chosen": False}, "Get")


@check("COG-02")
def importance_is_given_or_follows_from_the_kind(p: Probe) -> None:
    s = Subject(p)
    for given in (0, 0.3, 1):
        id = s.write(importance=given, kind="insight")
        expect_near(s.get(id).importance, given, "a given importance")
    for kind, sector in zip(Kind, cycle(Sector)):
        total = getattr(s.policy.kind_importance, kind) + getattr(s.policy.sector_modifiers, sector)
        importance = s.get(s.write(kind=kind, sector=sector)).importance
        expect_near(importance, min(1, max(0, total)), f"the importance of a {sector} {kind}")
    importance = s.get(s.write(sector="episodic")).importance
    expect_near(importance, s.policy.default_importance, "the importance with no kind")


@check("COG-03")
def salience_halves_from_the_anchor(p: Probe) -> None:
    s = Subject(p)
    long_ago = s.now - timedelta(400)
    for what, id, strength, days in (
        ("an unused record", s.aged(60), 1, 60),
        ("a used record", s.aged(300, usage=s.usage(20 * 24, strength=0.6)), 0.6, 20),
        ("one updated since its use", s.aged(9, created_at=long_ago, usage=s.usage(2400)), 1, 9),
        ("one dated ahead", s.aged(-30), 1, 0),
    ):
        explained = s.explain(id)
        wanted = strength * 0.5 ** (days / (explained.half_life_days or 1))
        expect_near(explained.salience, wanted, f"in Explain, the salience of {what}")
        expect_near(s.get(id).salience, wanted, f"in Get, the salience of {what}")


@check("COG-04")
def the_half_life_follows_sector_and_type(p: Probe) -> None:
    s = Subject(p)
    lasting = [type for type in s.types if type != MemoryType.PROJECT]
    for type, sector in (*zip(cycle([s.type]), Sector), *zip(lasting, cycle(Sector))):
        days = getattr(s.policy.half_life_days, sector)
        days *= s.policy.lasting_factor if type in lasting else 1
        half_life = s.explain(s.write(type=type, sector=sector)).half_life_days
        expect_near(half_life, days, f"the half-life of a {sector} {type} record")


@check("COG-05")
def a_pinned_record_does_not_fade(p: Probe) -> None:
    s = Subject(p)
    expect_near(s.get(s.aged(500, pinned=True)).salience, 1, "a pinned record's salience")
    expect_near(s.adjust(s.aged(500), pinned=True).salience, 1, "salience after pinning")


@check("COG-06")
def reading_is_not_use(p: Probe) -> None:
    s, word = Subject(p), p.word()
    before = s.get(id := s.aged(60, word))
    query = word if s.has("search") else ""
    s.listed(types=[s.type], scopes=[s.scope])
    s.recall(types=[s.type], scopes=[s.scope], query=query)
    s.explain(id)
    s.call("timeline", query=word)
    expect_equal((after := s.get(id)).usage, None, "the usage after reading")
    expect_near(after.salience, before.salience, "the salience after reading")


@check("COG-07")
def weight_is_the_product_of_its_factors(p: Probe) -> None:
    s = Subject(p)
    id = s.aged(30, importance=0.6)
    salience = s.get(id).salience
    for factor in (1, s.policy.superseded_factor):
        explained = s.explain(id)
        factors = {"importance": 0.6, "salience": salience, "superseded_factor": factor}
        factors |= {"project_factor": 1, "weight": 0.6 * salience * factor}
        for name, wanted in factors.items():
            expect_near(getattr(explained, name), wanted, f"in Explain, {name}")
        expect(len(explained.curve) > 1, "Explain gives no curve")
        falls = (a.at < b.at and a.salience >= b.salience for a, b in pairwise(explained.curve))
        expect(all(falls), "the curve rises, or is not in time order")
        s.adjust(id, superseded_by=s.write())


@check("COG-08")
def archiving_a_project_lowers_only_weights(p: Probe) -> None:
    with scratch(p) as s:
        other = s.stranger()
        assert s.caller
        project = s.caller.project
        factors = {(s, s.write()): s.policy.archived_project_factor, (other, other.write()): 1}
        if "global" in s.scopes:
            factors[s, s.write(scope="global")] = 1
        before = s.everything()
        for archived in (True, False):
            try:
                s.call("archive_project", project=project, archived=archived)
                is_listed = project in s.call("get_policy").archived_projects
                expect_equal(is_listed, archived, "whether GetPolicy lists the project")
                for (owner, id), factor in factors.items():
                    wanted = before[id].importance * (factor if archived else 1)
                    expect_near(owner.explain(id).weight, wanted, f"the weight of {id!r}")
                s.expect_unchanged(before, "ArchiveProject")
            except BaseException:
                s.call("archive_project", project=project, archived=False)
                raise


@check("COG-09")
def adjust_changes_only_what_is_given(p: Probe) -> None:
    s = Subject(p)
    record = timeless(s.get(s.aged(30, title="Kept", sector=Sector.SEMANTIC, importance=0.2)))
    goal = s.policy.kind_importance.goal + s.policy.sector_modifiers.semantic
    for given in ({"pinned": True}, {"importance": 0.0}, {"kind": Kind.GOAL}, {"pinned": False}):
        after = timeless(s.adjust(record.id, **given))
        wanted = vars(record) | given
        if "kind" in given:
            expect_near(after.importance, min(1, max(0, goal)), "the importance of a goal")
            del wanted["importance"]
        expect_fields(after, wanted, f"Get after adjusting {min(given)}")
        record = after


@check("COG-10")
def a_policy_governs_all_of_one_namespace(p: Probe) -> None:
    outside = p.call("get_policy").policy
    with scratch(p) as s:
        old = s.aged(20)
        s.use_policy(half_life_days=HalfLives(episodic=10))
        expect_near(s.get(old).salience, 0.25, "salience after two of the new half-lives")
        expect_near(s.explain(s.write(sector="episodic")).half_life_days, 10, "a new half-life")
        expect(p.call("get_policy").policy == outside, "another namespace's policy changed")
        for bad in (
            replace(s.policy, use_gain=1.5),
            replace(s.policy, half_life_days=HalfLives(episodic=-1)),
        ):
            with refused("SetPolicy with a figure out of range", "INVALID_ARGUMENT"):
                s.call("set_policy", policy=bad)
        expect(s.call("get_policy").policy == s.policy, "GetPolicy does not give what was set")


@check("COG-11")
def use_closes_part_of_the_gap(p: Probe) -> None:
    s = Subject(p)
    id = s.aged(60, importance=0.6)
    before = s.adjust(id, superseded_by=s.write())
    s.call("reinforce", id=id)
    after = s.explain(id)
    wanted = before.salience + s.policy.use_gain * (1 - before.salience)
    expect_near(after.salience, wanted, "the salience after a use")
    expect(after.anchor >= s.now - timedelta(seconds=1), "the anchor did not move to now")
    expect_equal(after.uses, 1, "the number of uses")
    kept = ("version", "updated_at", "importance", "superseded_by")
    expect_fields(s.get(id), {name: getattr(before, name) for name in kept}, "Get after a use")


@check("COG-12")
def a_quick_repeat_counts_once(p: Probe) -> None:
    s = Subject(p)
    if (hours := s.policy.repeat_hours) < 0.1:
        raise Skip("the policy counts nearly every use")
    for ago, uses in ((hours / 2, 1), (hours * 1.5, 2)):
        before = s.get(id := s.aged(60 + hours, usage=s.usage(ago)))
        s.call("reinforce", id=id)
        expect_equal(s.explain(id).uses, uses, f"the number of uses, {ago:g} hours apart")
        expect(uses == 2 or s.get(id).usage == before.usage, "a quick repeat changed the usage")


@check("COG-13")
def spaced_use_climbs_the_ladder(p: Probe) -> None:
    s = Subject(p)
    if (spacing := s.policy.spacing_hours) < 0.1:
        raise Skip("the policy takes nearly every use as spaced")
    days = spacing / 24
    for what, id, rungs in (
        ("a spaced use", s.aged(days * 1.5), s.policy.rungs_per_use),
        ("a use soon after the write", s.aged(days / 2), 0),
        ("a use soon after another", s.aged(days * 9, usage=s.usage(spacing / 2)), 0),
        (
            "a spaced use of a procedure",
            s.aged(days * 1.5, sector=Sector.PROCEDURAL),
            s.policy.procedural_rungs_per_use,
        ),
    ):
        start = s.explain(id).half_life_days or 0
        climbed = [start, *(rung for rung in s.policy.ladder_days if rung > start)][: rungs + 1]
        s.call("reinforce", id=id)
        expect_near(s.explain(id).half_life_days, climbed[-1], f"the half-life after {what}")
