"""Cognition: what any sleep must keep to, and archiving. Sleep runs only in a scratch namespace."""

from memory_conformance._check import check
from memory_conformance._checks._cognition import DEPLOYS, Sleeper, Subject, expect_near, scratch
from memory_conformance._probe import Probe, by_id, expect_fields, ids, refused, together
from memory_conformance._signals import expect, expect_equal
from memory_protocol.model import MemoryType, RecordStatus, Sector, SleepReport

_FADED_DAYS = 5000
"""Long enough for any sector of a `project` record, and for an episode of any type."""


def _leave_work(s: Sleeper) -> list[str]:
    """Something to join, to crystallize and to archive."""
    return [*s.episodes(*DEPLOYS[:3]), s.aged(250)]


@check("COG-25")
def a_dry_run_only_foretells(p: Probe) -> None:
    with scratch(p) as s:
        _leave_work(s)
        before = s.everything()
        foretold = s.sleep(dry_run=True)
        s.expect_unchanged(before, "a dry run")
        dry, real = ((r.waypoints, len(r.crystallized), r.archived) for r in (foretold, s.sleep()))
        expect_equal(dry, real, "the dry run's (waypoints, lessons, archived)")


@check("COG-26")
def a_second_sleep_does_nothing(p: Probe) -> None:
    with scratch(p) as s:
        _leave_work(s)
        s.sleep(approve=False)
        before = s.everything()
        expect_equal(s.sleep(), SleepReport(), "the second sleep's report")
        s.expect_unchanged(before, "a second sleep")


@check("COG-27")
def an_abandoned_sleep_is_completed(p: Probe) -> None:
    with scratch(p) as s:
        s.use_policy(partition_size=2)  # So that even this little takes several steps.
        episodes = s.episodes(*DEPLOYS)
        for _ in range(2):
            s.call("sleep")
        s.sleep()
        s.only_lesson(episodes)


@check("COG-27")
def sleeps_at_once_make_one_lesson(p: Probe) -> None:
    with scratch(p) as s:
        episodes = s.episodes(*DEPLOYS[:3])
        together([lambda: s.sleep(approve=False)] * 3)
        s.only_lesson(episodes)


@check("COG-28")
def sleep_loses_nothing(p: Probe) -> None:
    with scratch(p) as s:
        _leave_work(s)
        before = s.listed()
        s.sleep()
        after = by_id(s.listed())
        for record in before:
            expect(record.id in after, f"sleep deleted {record.id!r}")
            kept = {name: getattr(record, name) for name in ("content", "version", "updated_at")}
            expect_fields(after[record.id], kept, "List after a sleep")
            expect_near(after[record.id].salience, record.salience, "salience after a sleep")


@check("COG-29")
def sleep_leaves_what_is_pending(p: Probe) -> None:
    p.needs("ratification", "safe_writes")
    with scratch(p) as s:
        pending = s.episodes(*DEPLOYS[:3], status=RecordStatus.PENDING)
        pending.append(s.aged(_FADED_DAYS, status=RecordStatus.PENDING))
        s.call("update_record", id=(revised := s.aged(1)), content=DEPLOYS[0], review=True)
        s.episodes(*DEPLOYS[:2])
        before = s.everything()
        s.sleep()
        after = s.everything()
        for id in pending:
            expect(after.get(id) == before[id], f"sleep changed the pending record {id!r}")
        expect(after[revised].revision == before[revised].revision, "sleep changed a revision")
        expect(not s.lessons(), "sleep made a lesson of pending text")


@check("COG-30")
def sleep_joins_nothing_across_groups(p: Probe) -> None:
    with scratch(p) as s, scratch(p) as abroad:
        abroad.caller = s.caller
        groups = [s.episodes(*DEPLOYS[:2]), s.stranger().episodes(*DEPLOYS[:2])]
        groups.append(abroad.episodes(*DEPLOYS[:2]))
        if "global" in s.scopes:
            groups.append(s.episodes(*DEPLOYS[:2], scope="global"))
        if others := [type for type in s.types if type != s.type]:
            groups.append(s.episodes(*DEPLOYS[:2], type=others[0]))
        s.sleep()
        after = s.everything() | abroad.everything()
        expect(not any(r.sources for r in after.values()), "a lesson joins different groups")
        for group in groups:
            joined = {other for id in group for other in after[id].waypoints}
            expect(joined <= set(group), "a waypoint joins different groups")


@check("COG-31")
def similar_records_are_joined(p: Probe) -> None:
    with scratch(p) as s:
        one, twin = s.aged(3, DEPLOYS[0]), s.aged(2, DEPLOYS[0], sector=Sector.REFLECTIVE)
        apart = s.aged(1, "Lunch was lentil soup, eaten on the roof.")
        s.sleep()
        for id, waypoints in {one: (twin,), twin: (one,), apart: ()}.items():
            expect_fields(s.get(id), {"waypoints": waypoints}, "Get after a sleep")


@check("COG-41")
def a_made_up_page_token_is_refused(p: Probe) -> None:
    with scratch(p) as s, refused("Sleep with a made-up page token", "INVALID_ARGUMENT"):
        s.call("sleep", page_token="not-a-token")


@check("COG-43")
def sleep_archives_only_what_has_faded(p: Probe) -> None:
    with scratch(p) as s:
        source = s.aged(190)
        spared = {
            source: "a record with a salience of 0.057",
            s.aged(9, importance=0.01): "a fresh but unimportant record",
            s.aged(_FADED_DAYS, pinned=True): "a pinned record",
            s.aged(_FADED_DAYS, sources=(source,), sector=Sector.REFLECTIVE): "a lesson",
            s.aged(_FADED_DAYS, sector=Sector.SEMANTIC): "a record chosen to be semantic",
            s.aged(_FADED_DAYS, sector=Sector.PROCEDURAL): "a record chosen to be procedural",
        }
        for type in set(s.types) - {MemoryType.PROJECT}:
            spared[s.aged(_FADED_DAYS, type=type)] = f"a {type} record"
        faded = [s.aged(210, importance=1), s.aged(_FADED_DAYS, sector=Sector.REFLECTIVE)]
        report, after = s.sleep(), s.everything()
        for id, what in spared.items():
            expect(not after[id].archived, f"sleep archived {what}")
        expect(all(after[id].archived for id in faded), "sleep left a faded record unarchived")
        expect_equal(report.archived, len(faded), "the number archived, in the report")


@check("COG-44")
def an_archived_record_leaves_recall(p: Probe) -> None:
    s, word = Subject(p), p.word()
    id = s.adjust(s.write(word), archived=True).id
    near = {"types": [s.type], "scopes": [s.scope]}
    expect(id in ids(s.listed(**near)), "List leaves out an archived record")
    expect(id not in s.recalled(None, **near), "Recall returns an archived record")
    s.needs("search")
    expect(id not in s.recalled(query=word), "a query finds an archived record")
    expect(id in s.recalled(query=word, include_archived=True), "include_archived leaves it out")


@check("COG-45")
def adjust_archives_and_restores(p: Probe) -> None:
    s = Subject(p)
    id = s.write()
    for archived in (True, False):
        expect_fields(s.adjust(id, archived=archived), {"archived": archived}, "Get after Adjust")


@check("COG-45")
def a_restored_record_outlasts_the_next_sleep(p: Probe) -> None:
    with scratch(p) as s:
        id = s.aged(_FADED_DAYS, archived=True)
        s.adjust(id, archived=False)
        s.sleep()
        expect(not s.get(id).archived, "the next sleep archived a restored record")
        expect_equal(s.explain(id).uses, 1, "the number of uses after restoring")


@check("COG-46")
def purge_deletes_only_the_callers_archived_records(p: Probe) -> None:
    with scratch(p) as s:
        doomed = [s.aged(9, archived=True), s.aged(8, archived=True)]
        s.aged(_FADED_DAYS)
        s.stranger().aged(9, archived=True)
        before = s.everything()
        expect_equal(s.call("purge", dry_run=True).count, 2, "the count of a dry run")
        s.expect_unchanged(before, "a dry run")
        expect_equal(s.call("purge").count, 2, "the number purged")
        gone = sorted(before.keys() - s.everything().keys())
        expect_equal(gone, sorted(doomed), "what Purge deleted")
