import os
from datetime import timedelta
from itertools import permutations

import pytest

from memory_protocol import Memory, StoreProvider
from memory_protocol.errors import (
    FailedPrecondition,
    InvalidArgument,
    NotFound,
)
from memory_protocol.model import Caller, Policy, SleepReport

MODEL = os.environ.get("MEMP_TEST_MODEL")
RECURRING = [
    [
        "Stripe sent the payment webhook twice and we charged a customer double",
        "A duplicate payment webhook created two orders this morning",
        "Got the same webhook for one payment three times; had to refund",
    ],
    [
        "The checkout test was flaky again in CI",
        "CI went red on the flaky checkout spec, and passed on a rerun",
        "Reran CI twice because the checkout test failed at random",
    ],
    [
        "The deploy failed as the disk was full",
        "Deployment crashed on a missing variable",
        "Last night's deploy broke, expired certificate",
    ],
    [
        "Der Datenbankserver hatte heute keinen Speicher mehr",
        "Speicher auf dem Datenbankserver war wieder voll",
        "Gestern ging dem Datenbankserver der Speicher aus",
    ],
    ["数据库迁移超时导致部署失败", "周五部署失败因为数据库迁移被锁", "数据库迁移卡住后回滚了部署"],
]


def reviewed(memory):
    return Memory(memory.provider, memory.caller, review=True)


def test_three_deploy_failures_give_one_lesson_and_a_fourth_extends_it(memory, happen, deploys):
    ids = happen(memory, deploys[:2], sector="auto", tags=["ops"])
    assert memory.sleep().crystallized == ()
    ids += happen(memory, deploys[2:3], sector="auto", tags=["ops", "friday"])
    [id] = memory.sleep().crystallized
    lesson = memory.get(id)
    assert (lesson.type, lesson.scope, lesson.owner) == ("project", "project", "shop")
    assert (lesson.sector, lesson.status, lesson.tags) == ("semantic", "canonical", ("ops",))
    assert lesson.sources == lesson.links == tuple(ids)
    assert all(text in lesson.content for text in deploys[:3])

    ids += happen(memory, deploys[3:])
    report = memory.sleep()
    assert (report.crystallized, report.extended) == ((), (id,))
    assert memory.get(id).sources == memory.get(id).links == tuple(ids)


def test_weeks_apart_with_a_sleep_every_night_and_noise(memory, happen, deploys, noise, lessons):
    ids = []
    for week, failure in enumerate(deploys):
        ids += happen(memory, [failure], timedelta(weeks=2))
        memory.sleep()
        for text in noise[week::4]:
            happen(memory, [text], timedelta(days=1))
            memory.sleep()
    assert [lesson.sources for lesson in lessons(memory)] == [tuple(ids)]


def test_a_few_new_episodes_are_searched_for_in_a_large_store(memory, happen, deploys, lessons):
    ids = happen(memory, deploys[:2])
    parcels = (f"Parcel p{n}x left depot{n}" for n in range(120))
    memory.load({"content": text, "type": "project", "scope": "project"} for text in parcels)
    memory.sleep()
    for text in deploys[2:]:
        ids += happen(memory, [text])
        assert memory.sleep().examined == 1
    assert [lesson.sources for lesson in lessons(memory)] == [tuple(ids)]


@pytest.mark.parametrize("texts", RECURRING, ids=["webhook", "flaky", "causes", "de", "zh"])
def test_other_recurring_events_in_any_order(texts, clock, happen, noise, lessons):
    for order in permutations(texts):
        memory = Memory.open("memory:", project="shop", clock=clock)
        happen(memory, noise[:12])
        ids = happen(memory, order)
        memory.sleep()
        assert [lesson.sources for lesson in lessons(memory)] == [tuple(ids)]


def test_filler_and_tags_relate_nothing(memory, happen, noise):
    happen(memory, noise, tags=["daily-log", "imported"])
    assert memory.sleep() == SleepReport(examined=len(noise))


def test_the_local_model_relates_events_that_share_no_words(
    monkeypatch, clock, happen, deploys, noise, lessons
):
    if not MODEL:
        pytest.skip("set MEMP_TEST_MODEL to the folder of the local model")
    monkeypatch.setenv("MEMP_MODEL", MODEL)
    memory = Memory.open("memory:", project="shop", clock=clock, semantic=True)
    reworded = [
        "My car would not start",
        "The car failed to turn on",
        "My vehicle didn't start up",
    ]
    expected = {tuple(happen(memory, texts)) for texts in (deploys, reworded)}
    happen(memory, noise[:14])
    memory.sleep()
    assert {lesson.sources for lesson in lessons(memory)} == expected


class Compass:
    """Puts a text at the angle, in degrees, that it starts with."""

    name = "compass"

    def embed(self, texts):
        np = pytest.importorskip("numpy")
        angles = np.radians([float(t.split()[0]) if t[0].isdigit() else 0 for t in texts])
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def test_vectors_decide_when_there_are_some(store_url, clock, happen, lessons):
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    with Memory.open(store_url, project="shop", clock=clock) as plain:
        memory = Memory(
            StoreProvider(plain.provider.store, clock=clock, semantic=Compass()), plain.caller
        )
        # Written with no vectors, so sleep has to make them. A cosine of 0.75 is 41.4 degrees.
        near = happen(plain, ["0 red fox", "40 blue whale", "50 green frog"])
        happen(plain, ["93 tall tree"])
        happen(plain, [f"{angle} deploy migration lock" for angle in (150, 225, 300)])
        memory.sleep()
        assert {r.id: set(r.waypoints) for r in memory.list() if r.waypoints} == {
            near[0]: {near[1]},
            near[1]: {near[0], near[2]},
            near[2]: {near[1]},
        }
        assert [lesson.sources[:3] for lesson in lessons(memory)] == [tuple(near)]


def test_an_often_used_episode_crystallizes_alone_and_later_ones_join_it(
    memory, clock, happen, deploys
):
    ids = happen(memory, deploys[:1])
    for _ in range(5):
        assert memory.sleep().crystallized == ()
        clock.advance(hours=2)
        memory.reinforce(ids[0])
    [id] = memory.sleep().crystallized
    assert memory.get(id).sources == tuple(ids)
    clock.advance(hours=2)
    memory.reinforce(ids[0])
    ids += happen(memory, deploys[1:])
    assert memory.sleep().crystallized == ()
    assert memory.get(id).sources == tuple(ids)


def test_the_policy_says_how_many_make_a_lesson(memory, happen, deploys):
    memory.set_policy(Policy(crystal_episodes=16))
    happen(memory, deploys[:3] * 5)
    assert not memory.sleep().crystallized
    happen(memory, deploys[3:])
    assert len(memory.sleep().crystallized) == 1


def test_a_lesson_stays_small_and_is_never_archived(memory, clock, happen, deploys, lessons):
    happen(memory, [f"{text} {'zzz ' * 200}{n}" for n in range(15) for text in deploys])
    memory.sleep()
    clock.advance(days=5000)
    assert memory.sleep().archived == 60
    [lesson] = lessons(memory)
    assert (len(lesson.sources), len(lesson.links), lesson.archived) == (60, 12, False)
    assert len(lesson.content) < 2500


def test_markup_in_an_episode_hides_no_link(memory, happen, deploys):
    ids = happen(memory, [f"```\n{deploys[0]}", f"{deploys[1]} `", f"` {deploys[2]} [["])
    [id] = memory.sleep().crystallized
    assert memory.get(id).links == tuple(ids)


def test_pending_records_are_left_until_approved(memory, happen, deploys):
    ids = happen(memory, deploys[:2]) + happen(reviewed(memory), deploys[2:3])
    reviewed(memory).update(ids[1], deploys[1] + " again")
    before = [memory.get(id) for id in ids[1:]]
    assert memory.sleep() == SleepReport(examined=1)
    assert [memory.get(id) for id in ids[1:]] == before
    for id in ids[1:]:
        memory.approve(id)
    assert len(memory.sleep().crystallized) == 1


def test_under_review_a_lesson_and_its_extension_wait(memory, happen, deploys):
    happen(memory, deploys[:3])
    [id] = reviewed(memory).sleep().crystallized
    assert memory.get(id).status == "pending"
    assert id not in [record.id for record in memory.recall("deploy").records]
    memory.approve(id)
    happen(memory, deploys[3:])
    assert reviewed(memory).sleep().extended == (id,)
    assert deploys[3] not in memory.get(id).content
    memory.approve(id)
    assert deploys[3] in memory.get(id).content
    happen(memory, deploys[:1])
    assert memory.sleep().extended == (id,)


@pytest.mark.parametrize("refuse", [Memory.delete, Memory.reject])
def test_a_refused_lesson_stays_away_even_in_a_copy(
    memory, clock, happen, deploys, lessons, refuse
):
    ids = happen(memory, deploys[:3])
    [id] = reviewed(memory).sleep().crystallized
    refuse(memory, id)
    copy = Memory.open("memory:", project="shop", clock=clock)
    copy.load(memory.export())
    for store in (memory, copy):
        store.update(ids[0], deploys[0] + " again")
        for text in deploys:
            happen(store, [text])
            store.sleep()
        assert lessons(store) == []


def test_an_edited_lesson_is_not_overwritten_or_doubled(memory, happen, deploys, lessons):
    happen(memory, deploys[:3])
    [id] = memory.sleep().crystallized
    version = memory.update(id, "Run migrations before the deploy.").version
    happen(memory, deploys)
    memory.sleep()
    assert [(lesson.id, lesson.version) for lesson in lessons(memory)] == [(id, version)]


def test_a_summarizer_writes_the_text_and_its_failure_loses_nothing(
    store_url, clock, happen, deploys, caplog
):
    answers = [RuntimeError(deploys[0]), "Migrate first.", None]

    def summarizer(episodes):
        assert [episode.content for episode in episodes[:3]] == deploys[:3]
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    with Memory.open(store_url, project="shop", clock=clock, summarizer=summarizer) as memory:
        ids = happen(memory, deploys[:3])
        assert memory.sleep(dry_run=True).crystallized
        [id] = memory.sleep().crystallized
        assert deploys[0] in memory.get(id).content
        assert "RuntimeError" in caplog.text
        assert deploys[0] not in caplog.text
        for _ in range(2):
            ids += happen(memory, deploys[3:])
            memory.sleep()
            assert memory.get(id).content.startswith("Migrate first.\n\nSources: ")
            assert memory.get(id).links == tuple(ids)
        assert answers == []


@pytest.mark.parametrize("slept", [False, True])
def test_an_agent_writes_the_lesson_of_a_cluster(memory, happen, deploys, lessons, slept):
    small, large = happen(memory, RECURRING[0]), happen(memory, deploys)
    if slept:
        memory.sleep()
    assert Memory(memory.provider, Caller(project="blog")).clusters() == ()
    first, second = memory.clusters()
    assert [[e.id for e in cluster.episodes] for cluster in (first, second)] == [large, small]
    assert bool(first.lesson) == slept

    written = memory.crystallize("Migrate first.", sources=large, title="Migrations")
    assert not slept or written.id == first.lesson.id
    assert [cluster.episodes[0].id for cluster in memory.clusters()] == small[:1]
    happen(memory, deploys[:1])
    memory.sleep()
    lesson = memory.get(written.id)
    assert (lesson.version, lesson.sector) == (written.version, "semantic")
    assert lesson.links == lesson.sources == tuple(large)
    assert len(lessons(memory)) == 2


def test_a_written_lesson_can_be_reviewed_and_undone(memory, happen, deploys):
    ids = happen(memory, deploys)
    [id] = memory.sleep().crystallized
    extracted = memory.get(id).content
    careful = Memory(memory.provider, memory.caller, undoable=True)
    careful.crystallize("Migrate first.", sources=ids)
    careful.undo()
    assert reviewed(memory).crystallize("Lock less.", sources=ids).status == "pending"
    assert memory.get(id).content == extracted
    memory.approve(id)
    assert memory.get(id).content.startswith("Lock less.")


def test_crystallize_refuses_bad_sources(memory, happen, lessons):
    ours, other_type = happen(memory, ["one"]), happen(memory, ["two"], type="feedback")
    for sources, error in [
        ([], InvalidArgument),
        (ours + other_type, InvalidArgument),
        (happen(reviewed(memory), ["three"]), FailedPrecondition),
        (happen(Memory(memory.provider, Caller(project="blog")), ["four"]), NotFound),
    ]:
        with pytest.raises(error):
            memory.crystallize("A lesson", sources=sources)
    with pytest.raises(InvalidArgument, match="content"):
        memory.crystallize(" ", sources=ours)
    assert lessons(memory) == []
