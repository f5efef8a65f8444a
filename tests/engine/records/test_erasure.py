"""Erased text is in no byte that we wrote, even while another connection keeps the store open."""

import pytest

from memory_protocol import Memory, errors

SECRET = "hunter2"
LEAKS = [f"{SECRET} leaked: rotation failed on host {host}" for host in "abc"]
MIXED = [
    f"{SECRET} leaked when the deploy failed: migration timed out on the orders table",
    "Friday's deploy broke because the migration lock timed out",
    "rolled back the deploy after the migration hung",
]


@pytest.fixture(params=["file", "sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("new_database")()
    return f"{request.param}:{tmp_path / 'store'}"


@pytest.fixture
def plain(url, clock):
    with Memory.open(url, clock=clock) as memory, Memory.open(url, clock=clock) as bystander:
        memory.record("Something else.", type="user", id="other")
        bystander.recall("something")
        yield memory


@pytest.fixture
def agent(plain):
    return Memory(plain.provider, plain.caller, undoable=True)


@pytest.fixture
def held(plain):
    return Memory(plain.provider, plain.caller, undoable=True, review=True)


@pytest.fixture
def copies(request, url, tmp_path, memp_home):
    """The files whose name or bytes hold the secret. PostgreSQL's are not ours, so its tables."""

    def in_files():
        files = (
            path for home in (tmp_path, memp_home) for path in home.rglob("*") if path.is_file()
        )
        return [f.name for f in files if SECRET in f.name or SECRET.encode() in f.read_bytes()]

    def in_tables():
        sql = request.getfixturevalue("sql")
        ours = "schemaname NOT IN ('pg_catalog', 'information_schema')"
        tables = sql(url, f"SELECT schemaname || '.' || tablename FROM pg_tables WHERE {ours}")
        rows = {table: str(sql(url, f"SELECT * FROM {table}")) for (table,) in tables}
        return [table for table in rows if SECRET in rows[table]]

    return in_tables if url.startswith("postgres") else in_files


def episodes(memory, texts, clock):
    ids = []
    for text in texts:
        clock.advance(minutes=1)
        ids.append(memory.record(text, type="project", sector="episodic").id)
    return ids


@pytest.mark.parametrize("deleted_first", [False, True])
def test_every_version_and_field_of_a_record(plain, agent, held, copies, deleted_first):
    fields = dict.fromkeys(("title", "summary", "tags", "payload"), SECRET)
    id = agent.record(
        f"key {SECRET}", type="user", metadata={SECRET: SECRET}, idempotency_key="k", **fields
    ).id
    agent.update(id, f"{SECRET} " * 5000)
    agent.undo()
    held.update(id, f"proposed {SECRET}")
    agent.record("A new key.", type="user", id="next", supersedes=id)
    agent.update("next", "A newer key.")
    if deleted_first:
        agent.delete(id)
    assert copies()
    plain.delete(id)
    assert not copies()
    agent.undo()
    assert [record.content for record in plain.list()] == ["A new key.", "Something else."]


def test_the_text_that_a_plain_update_replaces(plain, copies):
    plain.record(f"key {SECRET}", type="user", id="a")
    plain.update("a", "key withheld")
    assert not copies()


@pytest.mark.parametrize("is_revision", [False, True])
def test_rejected_text(plain, agent, held, copies, is_revision):
    id = "other" if is_revision else held.record(SECRET, type="user", id="a").id
    held.update(id, f"key {SECRET}")
    agent.approve(id)
    agent.undo()
    plain.reject(id)
    assert not copies()
    assert not plain.changes()


def test_a_lesson_goes_with_the_last_of_its_episodes(plain, agent, copies, clock):
    ids = episodes(agent, LEAKS, clock)
    [lesson] = plain.sleep().crystallized
    assert SECRET in lesson
    for id in ids:
        plain.delete(id)
    assert not copies()
    assert [record.id for record in plain.list()] == ["other"]


@pytest.mark.parametrize("summarize", [False, True])
def test_a_lesson_keeps_what_its_other_episodes_gave(plain, url, copies, clock, summarize):
    first, *others = episodes(plain, MIXED, clock)
    summarizer = (lambda records: " ".join(r.content for r in records)) if summarize else None
    with Memory.open(url, clock=clock, summarizer=summarizer) as sleeper:
        assert sleeper.sleep().crystallized
    plain.delete(first)
    assert not copies()
    [lesson] = (record for record in plain.list() if record.sources)
    assert lesson.sources == lesson.links == tuple(others)
    assert MIXED[1] in lesson.content
    assert lesson.title == f"Lesson: {MIXED[1]}"
    episodes(plain, ["the deploy failed again: the migration timed out"], clock)
    assert plain.sleep().extended == (lesson.id,)


@pytest.mark.parametrize("fate", ["edited", "proposed", "deleted"])
def test_a_lesson_that_someone_worked_on(plain, agent, held, copies, clock, fate):
    first, *_ = episodes(agent, MIXED, clock)
    [lesson] = plain.sleep().crystallized
    if fate == "deleted":
        agent.delete(lesson)
    else:
        (agent if fate == "edited" else held).update(lesson, f"Rotate {SECRET} at each migration.")
    plain.delete(first)
    assert not copies()
    for record in (record for record in plain.list() if record.sources):
        plain.approve(record.id)
        assert plain.get(record.id).content == "Rotate … at each migration."


def test_an_edit_that_keeps_no_copy_reaches_the_lesson(plain, copies, clock):
    plain.record(MIXED[0], type="project", sector="episodic", id="first")
    episodes(plain, MIXED[1:], clock)
    assert plain.sleep().crystallized
    plain.update("first", MIXED[0].replace(SECRET, "A key"))
    assert not copies()


def test_purge_leaves_no_version_but_keeps_lessons(plain, agent, copies, clock):
    agent.update(agent.record(SECRET, type="project", id="a").id, "withheld")
    for id in ("a", *episodes(plain, [text.replace(SECRET, "A key") for text in MIXED], clock)):
        plain.sleep()
        plain.adjust(id, archived=True)
    [lesson] = (record for record in plain.list() if record.sources)
    assert plain.purge() == 4
    assert not copies()
    assert plain.get(lesson.id) == lesson


def test_an_episode_that_was_purged_can_still_be_erased(plain, copies, clock):
    first, *_ = episodes(plain, MIXED, clock)
    plain.sleep()
    plain.adjust(first, archived=True)
    plain.purge()
    assert copies()
    plain.delete(first)
    assert not copies()


@pytest.mark.parametrize("url", ["file"], indirect=True)
def test_a_proposal_for_a_file_that_was_removed_by_hand(plain, held, copies, tmp_path):
    held.update("other", f"key {SECRET}")
    (tmp_path / "store" / "other.md").unlink()
    assert not list(plain.list())
    plain.delete("other")
    assert not copies()


def test_a_late_retry_does_not_bring_erased_text_back(plain, copies):
    request = {"type": "user", "id": "a", "idempotency_key": "k"}
    plain.delete(plain.record(SECRET, **request).id)
    plain.record(SECRET, **request)
    assert not copies()
    with pytest.raises(errors.NotFound):
        plain.delete("a")
