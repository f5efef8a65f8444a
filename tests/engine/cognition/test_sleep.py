"""Sleep as a process: dry runs, steps, kills, rivals and cost."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from memory_protocol import Memory, StoreProvider
from memory_protocol._engine.cognition import carrying, sleeping
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Caller, ListRecordsRequest, Policy, SleepReport, SleepRequest
from memory_protocol.store import Selection, decode_record, encode_record
from memory_providers import InMemoryStore, SqliteStore

CALLER = Caller(project="shop")
WEBHOOKS = [f"The payment webhook arrived twice from {name}" for name in ("Ada", "Bo", "Cy", "Di")]


class Killed(BaseException):
    pass


class Interrupted(InMemoryStore):
    """Calls `interruption` once, just before its write number `at`."""

    at, interruption = -1, None

    def insert(self, entry):
        self._tick()
        return super().insert(entry)

    def replace(self, entry, expected_version):
        self._tick()
        return super().replace(entry, expected_version)

    def _tick(self):
        self.at -= 1
        if self.at == -1:
            self.interruption()


@pytest.fixture
def busy(clock, happen, deploys, noise):
    """Fill a store with two recurring events, noise and a faded record. Returns the two groups."""

    def busy(memory, partition_size=3):
        memory.set_policy(Policy(partition_size=partition_size))
        happen(memory, ["Long forgotten"])
        clock.advance(days=300)
        rounds = [happen(memory, texts) for texts in zip(deploys, WEBHOOKS, noise, strict=False)]
        return sorted(list(zip(*rounds, strict=True))[:2])

    return busy


def at_every_write(clock, busy, interruption):
    """For each write of a sleep, a store whose sleep is interrupted there."""
    for at in count():
        memory = Memory(StoreProvider(store := Interrupted(), clock=clock), CALLER)
        groups = busy(memory)
        store.at, store.interruption = at, lambda memory=memory: interruption(memory)
        try:
            memory.sleep()
        except Killed:
            assert store.at == -1
        if store.at >= 0:
            assert at > 30
            return
        yield memory, groups


def test_a_dry_run_changes_nothing_and_a_second_sleep_does_nothing(memory, busy, lessons):
    groups = busy(memory)
    before = list(memory.export())
    foretold = memory.sleep(dry_run=True)
    assert list(memory.export()) == before
    steps = []
    assert memory.sleep(progress=lambda *step: steps.append(step)) == foretold
    assert (foretold.examined, len(foretold.crystallized), foretold.archived) == (13, 2, 1)
    assert steps == [(done, 13) for done in (3, 6, 9, 12, 13)]
    assert sorted(lesson.sources for lesson in lessons(memory)) == groups
    after = list(memory.export())
    assert memory.sleep() == SleepReport()
    assert list(memory.export()) == after


def test_sleep_leaves_the_cards_that_a_write_would(memory, busy):
    busy(memory)
    memory.sleep()
    for entry in memory.provider.store.scan(Selection("default")):
        assert entry.card == encode_record(decode_record(entry), "default", Policy()).card


def test_a_kill_at_any_write_is_made_good_by_the_next_sleep(clock, busy, lessons):
    def kill(memory):
        raise Killed

    for memory, groups in at_every_write(clock, busy, kill):
        foretold = memory.sleep(dry_run=True)
        assert set(memory.sleep().crystallized) == set(foretold.crystallized)
        assert sorted(lesson.sources for lesson in lessons(memory)) == groups
        assert all(record.consolidated for record in memory.list())


def test_a_whole_sleep_in_the_middle_of_another_doubles_nothing(clock, busy, lessons):
    for memory, groups in at_every_write(clock, busy, Memory.sleep):
        assert sorted(lesson.sources for lesson in lessons(memory)) == groups


def test_an_edit_at_any_moment_is_kept(clock, busy):
    edited = {}

    def edit(memory):
        edited.clear()
        edited.update({r.id: memory.update(r.id, f"{r.content}!").version for r in memory.list()})

    for memory, _ in at_every_write(clock, busy, edit):
        assert {id: memory.get(id).version for id in edited} == edited


def test_sleeps_at_once_on_one_database(tmp_path, clock, busy, lessons):
    def opened():
        return Memory.open(f"sqlite:{tmp_path / 'db'}", project="shop", clock=clock)

    def sleep(_):
        with opened() as memory:
            return memory.sleep().crystallized

    with opened() as memory, ThreadPoolExecutor(4) as threads:
        groups = busy(memory, partition_size=2)
        assert sum(map(len, threads.map(sleep, range(4)))) == 2
        assert sorted(lesson.sources for lesson in lessons(memory)) == groups


@pytest.mark.parametrize("seconds", [2, -1], ids=["in time", "always late"])
def test_any_server_can_take_the_next_step(tmp_path, monkeypatch, clock, busy, lessons, seconds):
    monkeypatch.setattr(sleeping, "_STEP_SECONDS", seconds)
    with Memory.open(f"sqlite:{tmp_path / 'db'}", project="shop", clock=clock) as memory:
        groups, token, reports = busy(memory), "", []
        while token or not reports:
            carrying._kept.clear()
            server = StoreProvider(SqliteStore(tmp_path / "db"), clock=clock)
            reports.append(server.sleep(SleepRequest(page_token=token)))
            token = reports[-1].next_page_token
            server.close()
        assert sum(report.examined for report in reports) == 13
        assert sum(report.archived for report in reports) == 1
        assert sorted(lesson.sources for lesson in lessons(memory)) == groups


def test_a_sleep_ends_while_others_keep_writing(memory, busy, happen):
    busy(memory)
    report = memory.sleep(progress=lambda *_: happen(memory, ["tick"] * 5))
    assert 13 <= report.examined <= 15


def test_a_token_from_elsewhere_is_refused(memory, busy):
    busy(memory)
    listing = memory.provider.list_records(ListRecordsRequest(page_size=1)).next_page_token
    for token in ("nonsense", listing):
        with pytest.raises(InvalidArgument, match="page_token"):
            memory.provider.sleep(SleepRequest(page_token=token))


@pytest.mark.parametrize(
    "body",
    [
        "[]",
        '{"format": 1, "tasks": [[1, 2, 3, 4]]}',
        '{"format": 1, "tasks": [["x", [], true, false], ["gone/1", ["nobody"], true, false]]}',
        '{"format": 1, "tasks": [["long-forgotten", ["long-forgotten"], true, false]]}',
    ],
)
def test_an_imported_journal_that_makes_no_sense_does_no_harm(memory, busy, lessons, body):
    groups = busy(memory)
    memory.load([{"entry": {"kind": "sleep", "key": "journal", "body": body}}])
    memory.sleep()
    assert sorted(lesson.sources for lesson in lessons(memory)) == groups


def test_sleep_drops_expired_receipts_and_changes(memory, clock):
    def kinds():
        return {item["entry"]["kind"] for item in memory.export() if "entry" in item}

    Memory(memory.provider, memory.caller, undoable=True).record(
        "Prefers tabs", type="user", idempotency_key="once"
    )
    for days, left in [(6, {"receipt", "change"}), (2, {"change"}), (83, set())]:
        clock.advance(days=days)
        memory.sleep()
        assert kinds() == left


def test_sleep_changes_no_byte_of_a_file_that_it_did_not_write(tmp_path, clock, deploys, lessons):
    def write(name, text):
        (tmp_path / name).write_bytes(f"---\r\ntype:   project # mine\r\n---\r\n{text}".encode())

    def files():
        return {path.name: path.read_bytes() for path in tmp_path.glob("*.md")}

    for number, text in enumerate([*deploys[:3], deploys[0]]):
        write(f"Event {number}.md", text)
    with Memory.open(tmp_path, project="shop", clock=clock) as memory:
        before = files()
        [id] = memory.sleep().crystallized
        assert files().items() >= before.items()
        assert list(memory.links(id, dangling_only=True)) == []

        with (tmp_path / f"{id}.md").open("a") as lesson:
            lesson.write("\nSo migrate first.\n")
        write("Event 9.md", deploys[1])
        clock.advance(days=2000)
        before = files()
        before.pop("MEMORY.md", None)
        assert memory.sleep().archived == 5
        assert files().items() >= before.items()
        assert len(lessons(memory)) == 1


def test_the_next_sleep_reads_only_what_is_new(tmp_path, clock, happen, deploys):
    class Counting(SqliteStore):
        read = calls = 0

        def scan(self, selection):
            return self._counted(super().scan(selection))

        def cards(self, selection):
            return self._counted(super().cards(selection))

        def search_text(self, selection, terms):
            self._counted((matches := super().search_text(selection, terms)).cards)
            return matches

        def _counted(self, found):
            self.read, self.calls = self.read + len(found), self.calls + 1
            return found

    chance, store = random.Random(0), Counting(tmp_path / "db")
    texts = (" ".join(f"w{chance.randrange(3000)}" for _ in range(8)) for _ in range(1000))
    with Memory(StoreProvider(store, clock=clock), CALLER) as memory:
        memory.load({"content": text, "type": "project", "sector": "episodic"} for text in texts)
        assert memory.sleep() == SleepReport(examined=1000)
        assert store.calls < 100
        happen(memory, deploys)
        store.read = 0
        assert len(memory.sleep().crystallized) == 1
        assert store.read < 50


def test_searching_stops_when_a_step_is_out_of_time(monkeypatch, clock, happen, deploys, lessons):
    memory = Memory.open("memory:", project="shop", clock=clock)
    memory.load({"content": f"Parcel p{n}x left depot{n}", "type": "project"} for n in range(450))
    memory.sleep()
    ids, searches, store = happen(memory, deploys), [], memory.provider.store
    search = store.search_text
    monkeypatch.setattr(store, "search_text", lambda *query: searches.append(1) or search(*query))
    monkeypatch.setattr(sleeping, "_STEP_SECONDS", -1)
    assert memory.sleep().examined == len(searches) == 4
    assert [lesson.sources for lesson in lessons(memory)] == [tuple(ids)]
