from concurrent.futures import ThreadPoolExecutor

import pytest

from memory_protocol import Caller, Memory, StoreProvider, errors
from memory_protocol.model import ListRecordsRequest, RecallRequest, RecordRequest
from memory_providers import InMemoryStore

MIB = 1 << 20


def ids(records):
    return [record.id for record in records]


def test_scope_defaults_by_type(memory):
    scopes = [memory.get(memory.record("x", type=t).id).scope for t in ("user", "feedback")]
    assert scopes == ["global", "project"]


def test_recording_never_overwrites_or_deletes(memory):
    texts = ["likes tea", "likes tea", "dislikes tea"]
    written = [memory.record(text, type="user").id for text in texts]
    assert written == ["likes-tea", "likes-tea-2", "dislikes-tea"]
    assert [memory.get(id).content for id in written] == texts


def test_a_title_in_another_style_gets_its_own_id(memory):
    memory.record("old", type="project", id="site-roadmap")
    assert memory.record("new", type="project", title="Site Roadmap").id == "site-roadmap-2"
    assert memory.get("site-roadmap").content == "old"


def test_racing_writers_each_get_an_id(memory):
    with ThreadPoolExecutor(8) as pool:
        written = list(pool.map(lambda n: memory.record(f"{n}", type="user", id="n").id, range(40)))
    assert set(written) == {"n", *(f"n-{n}" for n in range(2, 41))}
    assert [memory.get(id).content for id in written] == [str(n) for n in range(40)]


def test_update_keeps_all_that_it_does_not_name(memory, clock):
    id = memory.record("[[a]]", type="feedback", title="T", summary="S", tags=["t"]).id
    before = memory.get(id)
    clock.advance(hours=1)
    memory.update(id, "[[b]] longer")
    after = memory.get(id)
    assert (after.title, after.summary, after.tags, after.links) == ("T", "S", ("t",), ("b",))
    assert (after.created_at, after.provenance) == (before.created_at, before.provenance)
    assert (after.updated_at, after.tokens) == (clock.now, 3)
    memory.update(id, "x", title="")
    assert memory.get(id).title == ""


def test_a_stale_update_is_a_conflict(memory):
    read = memory.get(memory.record("one", type="project").id)
    current = memory.update(read.id, "two", expected_version=read.version)
    with pytest.raises(errors.Conflict):
        memory.update(read.id, "three", expected_version=read.version)
    assert (memory.get(read.id).content, memory.get(read.id).version) == ("two", current.version)


@pytest.mark.parametrize("id", ["", "nothing", "../x", "a\0b", "x" * 999])
def test_an_unknown_id_is_not_found(memory, id):
    memory.record("x", type="user", id="x")
    for call in (memory.get, memory.delete, memory.approve, memory.reject):
        with pytest.raises(errors.NotFound):
            call(id)
    with pytest.raises(errors.NotFound):
        memory.update(id, "x")


@pytest.mark.parametrize(
    ("arguments", "error", "field"),
    [
        ({"type": "decision"}, errors.InvalidType, "type"),
        ({"type": None}, errors.InvalidType, "type"),
        ({"scope": "team"}, errors.InvalidScope, "scope"),
        ({"text": ""}, errors.InvalidArgument, "content"),
        ({"text": None}, errors.InvalidArgument, "content"),
        ({"text": "\ud800"}, errors.InvalidArgument, "content"),
        ({"importance": float("nan")}, errors.InvalidArgument, "importance"),
        ({"tags": ["a\0"]}, errors.InvalidArgument, "tags"),
    ],
)
def test_a_bad_write_names_its_field_and_stores_nothing(memory, arguments, error, field):
    with pytest.raises(error, match=field):
        memory.record(**{"text": "x", "type": "user"} | arguments)
    assert not list(memory.list())


@pytest.mark.parametrize(
    ("field", "most", "too_much"),
    [
        pytest.param("content", "é" * (MIB // 2), "é" * (MIB // 2) + "x", id="content"),
        pytest.param("title", "語" * 1000, "語" * 1001, id="title"),
        pytest.param("summary", "s" * 4000, "s" * 4001, id="summary"),
        pytest.param("tags", tuple(map(str, range(64))), tuple(map(str, range(65))), id="tags"),
    ],
)
def test_one_limit_on_every_write_path(memory, field, most, too_much):
    def writes(value):
        fields = {"content": "x", field: value}
        rest = {name: fields[name] for name in fields if name != "content"}
        yield lambda: memory.record(fields["content"], type="user", id="a", **rest)
        yield lambda: memory.update("a", fields["content"], **rest)
        yield lambda: memory.load([{"type": "user", "id": "b", **fields}])

    for write in writes(most):
        write()
    for write in writes(too_much):
        with pytest.raises(errors.InvalidArgument, match=field):
            write()
    assert [getattr(record, field) for record in memory.list()] == [most, most]


def test_pages_of_large_records_fit_one_message(memory):
    memory.load({"type": "user", "id": f"r{n}", "content": "x" * MIB} for n in range(5))
    page = memory.provider.list_records(ListRecordsRequest(page_size=1000))
    recalled = memory.recall(token_budget=10 * MIB)
    assert len(page.records) == len(recalled.records) == 3
    assert recalled.left_out_count == 2
    assert len(list(memory.list())) == 5


def test_a_page_is_not_shifted_by_writes(memory):
    memory.load({"type": "user", "id": id, "content": id} for id in "bcde")
    first = memory.provider.list_records(ListRecordsRequest(page_size=2))
    memory.delete("b")
    memory.record("a", type="user", id="a")
    rest = ListRecordsRequest(page_size=2, page_token=first.next_page_token)
    second = memory.provider.list_records(rest)
    assert ids(first.records + second.records) == list("bcde")
    assert not second.next_page_token


def test_an_idempotency_key_stores_one_record(memory):
    def write(_=None, text="paid"):
        return memory.record(text, type="project", idempotency_key="k").id

    memory.record("paid", type="project")
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(write, range(12))) == {"paid-2"}
    with pytest.raises(errors.InvalidArgument, match="idempotency_key"):
        write(text="something else")
    memory.delete("paid-2")
    assert write() == "paid-2"
    assert ids(memory.list()) == ["paid"]


@pytest.mark.parametrize("writes_before_the_crash", [0, 1, 2])
def test_a_retry_completes_an_idempotent_write_that_crashed(writes_before_the_crash):
    class Crashing(InMemoryStore):
        left = writes_before_the_crash

        def count_down(self):
            self.left -= 1
            if self.left == -1:
                raise errors.SourceUnavailable("crash")

        def insert(self, entry):
            return self.count_down() or super().insert(entry)

        def replace(self, entry, expected_version):
            return self.count_down() or super().replace(entry, expected_version)

    memory = Memory(StoreProvider(Crashing()), Caller(project="p"))
    with pytest.raises(errors.SourceUnavailable):
        memory.record("ours", type="user", id="n", idempotency_key="k")
    memory.record("theirs", type="user", id="n")
    id = memory.record("ours", type="user", id="n", idempotency_key="k").id
    assert memory.get(id).content == "ours"
    assert sorted(record.content for record in memory.list()) == ["ours", "theirs"]


def test_a_core_client_recalls_what_it_wrote():
    write = RecordRequest(type="project", scope="session", content="x")
    any_session = StoreProvider(InMemoryStore())
    any_session.record(write)
    assert ids(any_session.recall(RecallRequest(session_id="whichever")).records) == ["x"]
    one_session = StoreProvider(InMemoryStore(), session="s1")
    one_session.record(write)
    assert ids(one_session.recall(RecallRequest(session_id="s1")).records) == ["x"]
    assert ids(one_session.recall(RecallRequest(session_id="s2")).records) == []


def test_a_hosts_token_counter_is_used(store_url):
    with Memory.open(store_url, count_tokens=lambda text: len(text.split())) as memory:
        assert memory.get(memory.record("considerably long words", type="user").id).tokens == 3
        assert len(memory.recall(token_budget=3).records) == 1


def test_two_sessions_may_choose_the_same_idempotency_key(memory):
    other = Memory(memory.provider, Caller(project="shop", session="s2"))
    for writer in (memory, other):
        id = writer.record("step done", type="project", scope="session", idempotency_key="1").id
        assert writer.get(id).content == "step done"


@pytest.mark.parametrize("field", ["summary", "tags", "payload"])
def test_a_reused_idempotency_key_drops_no_field_in_silence(memory, field):
    memory.record("x", type="user", idempotency_key="k", **{field: "one"})
    with pytest.raises(errors.InvalidArgument, match="idempotency_key"):
        memory.record("x", type="user", idempotency_key="k", **{field: "two"})


def test_one_ancestor_may_be_given_as_text():
    with Memory.open("memory:", ancestors="parent") as memory:
        assert memory.caller.ancestors == ("parent",)
