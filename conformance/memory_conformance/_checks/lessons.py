"""Cognition: the lessons that sleep and callers make of episodes."""

from memory_conformance._check import check
from memory_conformance._checks._cognition import DEPLOYS, scratch
from memory_conformance._probe import Probe, expect_fields, ids, refused
from memory_conformance._signals import expect, expect_equal
from memory_protocol.model import RecordStatus, Sector

_REWORDED = (
    "The payments deploy failed because the database migration timed out.",
    "Had to roll back the payments deploy: a migration locked the database.",
    "A slow database migration broke tonight's deploy of payments.",
)
_UNRELATED = (
    "Today we finally had a really long lunch with the designers.",
    "Today we finally had a really long power cut.",
    "Today we finally had a really long interview about compilers.",
)
_WRITTEN = "Run long migrations before the deploy, never during it."


@check("COG-32")
def three_related_episodes_give_a_lesson(p: Probe) -> None:
    with scratch(p) as s:
        episodes: list[str] = []
        for days, text in zip((30, 15, 1), DEPLOYS, strict=False):
            expect(not s.lessons(), f"a lesson was made of only {len(episodes)} episodes")
            episodes.append(s.aged(days, text))
            report = s.sleep()
        lesson, source = s.only_lesson(episodes), s.get(episodes[0])
        group = {"type": source.type, "scope": source.scope, "owner": source.owner}
        expect_fields(lesson, {"sector": Sector.SEMANTIC, **group}, "List")
        expect_equal(sorted(lesson.links), sorted(episodes), "the lesson's links")
        expect_equal(report.crystallized, (lesson.id,), "the new lessons, in the report")


@check("COG-33")
def episodes_are_related_by_their_subject(p: Probe) -> None:
    with scratch(p) as s:
        s.episodes(*_UNRELATED)
        episodes = s.episodes(*_REWORDED)
        s.sleep()
        s.only_lesson(episodes)


@check("COG-34")
def a_later_episode_extends_the_lesson(p: Probe) -> None:
    with scratch(p) as s:
        episodes = s.episodes(*DEPLOYS[:3])
        s.sleep()
        lesson = s.only_lesson(episodes)
        episodes.append(s.aged(0, DEPLOYS[3]))
        report = s.sleep()
        expect_equal(s.only_lesson(episodes).id, lesson.id, "the lesson's id")
        expect_equal(report.extended, (lesson.id,), "the extended lessons, in the report")


@check("COG-35")
def an_often_used_episode_gives_a_lesson(p: Probe) -> None:
    with scratch(p) as s:
        id = s.aged(9, DEPLOYS[0], usage=s.usage(48, count=s.policy.crystal_uses - 1))
        s.sleep()
        expect(not s.lessons(), "a lesson was made one use too soon")
        s.call("reinforce", id=id)
        s.sleep()
        s.only_lesson([id])


@check("COG-37")
def lessons_wait_for_review(p: Probe) -> None:
    p.needs("ratification")
    with scratch(p) as s:
        episodes = s.episodes(*DEPLOYS[:3])
        s.sleep(review=True, approve=False)
        lesson = s.only_lesson(episodes)
        expect_fields(lesson, {"status": RecordStatus.PENDING}, "List after a sleep under review")
        s.call("approve_record", id=lesson.id)
        s.aged(0, DEPLOYS[3])
        s.sleep(review=True, approve=False)
        approved = {"status": RecordStatus.CANONICAL, "content": lesson.content}
        expect_fields(s.get(lesson.id), approved, "Get after a second sleep under review")


@check("COG-38")
def a_discarded_lesson_stays_away(p: Probe) -> None:
    with scratch(p) as s:
        for review in (False, True) if s.capabilities.ratification else (False,):
            owner = s.stranger() if review else s
            episodes = owner.episodes(*DEPLOYS[:3])
            s.sleep(review=review, approve=not review)
            owner.call(
                "reject_record" if review else "delete_record", id=s.only_lesson(episodes).id
            )
            owner.aged(0, DEPLOYS[3])
            s.sleep()
            expect(not s.lessons(), "sleep brought back a lesson that was deleted or rejected")


@check("COG-38")
def an_edited_lesson_keeps_its_text(p: Probe) -> None:
    with scratch(p) as s:
        episodes = s.episodes(*DEPLOYS[:3])
        s.sleep()
        id = s.rewrite(s.only_lesson(episodes).id, _WRITTEN)
        s.aged(0, DEPLOYS[3])
        s.sleep()
        expect_fields(s.get(id), {"content": _WRITTEN}, "Get after a sleep")


@check("COG-39")
def clusters_await_a_written_lesson(p: Probe) -> None:
    with scratch(p) as s:
        episodes = sorted(s.episodes(*DEPLOYS[:3]))
        s.stranger().episodes(*DEPLOYS[:3])
        before = s.everything()
        clusters = s.call("list_clusters").clusters
        s.expect_unchanged(before, "ListClusters")
        found = [(sorted(ids(cluster.episodes)), cluster.lesson) for cluster in clusters]
        expect_equal(found, [(episodes, None)], "the (episodes, lesson) of the clusters")
        s.sleep()
        for cluster in s.call("list_clusters").clusters:  # A summarizer's lesson is a written one.
            sources = sorted(cluster.lesson.sources) if cluster.lesson else None
            expect_equal(sources, episodes, "after a sleep, the sources of a cluster's lesson")
        s.settle(s.call("crystallize", sources=episodes, content=_WRITTEN))
        expect(not s.call("list_clusters").clusters, "a cluster with a written lesson is listed")


@check("COG-40")
def a_written_lesson_replaces_the_extracted_one(p: Probe) -> None:
    with scratch(p) as s:
        episodes = s.episodes(*DEPLOYS[:3])
        s.sleep()
        id = s.settle(s.call("crystallize", sources=episodes, content=_WRITTEN))
        lesson = s.only_lesson(episodes)
        expect(lesson.id == id and _WRITTEN in lesson.content, "the lesson lacks the given text")
        expect_equal(sorted(lesson.links), sorted(episodes), "the lesson's links")


@check("COG-40")
def a_lessons_sources_are_of_one_visible_group(p: Probe) -> None:
    with scratch(p) as s:
        own = s.write()
        with refused("Crystallize from another project's record", "not_found"):
            s.call("crystallize", sources=[own, s.stranger().write()], content=_WRITTEN)
        s.needs_scope("global")
        with refused("Crystallize from two scopes", "INVALID_ARGUMENT"):
            s.call("crystallize", sources=[own, s.write(scope="global")], content=_WRITTEN)
