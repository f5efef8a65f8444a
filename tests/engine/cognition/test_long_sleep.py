"""A long backlog: workers, a real kill, and the bound on what is held."""

import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from memory_protocol import Memory
from memory_protocol._engine.cognition import carrying, matching, sleeping, survey
from memory_protocol.errors import NotFound
from memory_protocol.model import Policy, SleepRequest

NOW = datetime(2026, 1, 1, tzinfo=UTC)
RECORDS, A_STEP = 480, 40
KILLED = """
import os, signal, sys
from datetime import datetime
from memory_protocol import Memory
from memory_protocol._engine.cognition import survey
from memory_providers import SqliteStore

def replace_many(store, changes, real=SqliteStore.replace_many):
    is_the_moment = len(changes) == 40 and changes[0][0].key == "e240"
    done = None if is_the_moment and sys.argv[3] == "before" else real(store, changes)
    return os.kill(os.getpid(), signal.SIGKILL) if is_the_moment else done

SqliteStore.replace_many, survey.usable_cores = replace_many, lambda: 2
survey._BACKLOG_FOR_WORKERS = 0
Memory.open(sys.argv[1], project="shop", clock=lambda: datetime.fromisoformat(sys.argv[2])).sleep()
"""
AT_EXIT = """
import atexit
from memory_protocol import Memory

@atexit.register
def work():
    with Memory.open("memory:") as memory:
        memory.load({"content": f"n{n}x", "type": "user"} for n in range(4100))
        print(memory.sleep().examined)
"""


def opened(path):
    return Memory.open(f"sqlite:{path}", project="shop", clock=lambda: NOW)


def episodes():
    """Thirty topics, each told loosely enough that some tellings only just belong."""
    chance = random.Random(0)
    for number in range(RECORDS):
        topic = chance.randrange(30)
        words = [f"t{topic}w{n}x" for n in chance.sample(range(6), chance.randint(2, 5))]
        words += (f"n{chance.randrange(400)}x" for _ in range(chance.randrange(5)))
        yield {
            "id": f"e{number}",
            "content": " ".join(words),
            "type": "project",
            "sector": "episodic",
            "created_at": NOW - timedelta(hours=RECORDS - number),
        }


@pytest.fixture(scope="module")
def on_one_core(tmp_path_factory):
    """A database before any sleep, and a plain sleep's report and records."""
    folder = tmp_path_factory.mktemp("backlog")
    with opened(folder / "before") as memory:
        memory.set_policy(Policy(partition_size=A_STEP))
        memory.load(episodes())
    with opened(shutil.copy(folder / "before", folder / "after")) as memory:
        report = memory.sleep()
        assert len(report.crystallized) > 20
        assert report.waypoints > 100
        return folder / "before", report, list(memory.list())


@pytest.fixture
def path(on_one_core, tmp_path):
    return shutil.copy(on_one_core[0], tmp_path / "db")


@pytest.fixture
def started(monkeypatch):
    """The processes that a sleep starts, on a machine of three cores."""
    processes, start = [], subprocess.Popen

    def noted(*arguments, **options):
        processes.append(process := start(*arguments, **options))
        return process

    monkeypatch.setattr(subprocess, "Popen", noted)
    monkeypatch.setattr(survey, "usable_cores", lambda: 3)
    monkeypatch.setattr(survey, "_BACKLOG_FOR_WORKERS", RECORDS)
    return processes


def test_workers_give_the_result_of_one_core(on_one_core, path, started, monkeypatch):
    monkeypatch.setattr(matching.Matcher, "match", lambda *_: pytest.fail("no worker did it"))
    with opened(path) as memory:
        assert (memory.sleep(), list(memory.list())) == on_one_core[1:]
    assert [process.poll() is None for process in started] == [False, False]


def test_a_short_backlog_starts_no_worker(path, started):
    with opened(path) as memory:
        memory.delete("e0")
        assert memory.sleep().examined == RECORDS - 1
    assert not started


def test_a_worker_that_dies_costs_only_time(on_one_core, path, started):
    with opened(path) as memory:
        report = memory.sleep(progress=lambda done, _: done == 3 * A_STEP and started[0].kill())
        assert (report, list(memory.list())) == on_one_core[1:]
    assert [process.poll() is None for process in started] == [False, False]


def test_an_abandoned_sleep_ends_its_workers(path, started, monkeypatch):
    monkeypatch.setattr(carrying, "_KEPT_SECONDS", 0.01)
    with opened(path) as memory:
        assert memory.provider.sleep(SleepRequest()).next_page_token
        assert started
        for _ in range(3000):
            if all(process.returncode is not None for process in started):
                return
            time.sleep(0.01)
        pytest.fail("a worker is still there")


def test_closing_ends_the_workers_of_an_unfinished_sleep(path, started):
    with opened(path) as memory:
        assert memory.provider.sleep(SleepRequest()).next_page_token
    assert [process.poll() is None for process in started] == [False, False]


@pytest.mark.parametrize("early", ["", "import concurrent.futures.thread"])
def test_a_load_and_a_sleep_work_as_the_interpreter_shuts_down(early):
    done = subprocess.run([sys.executable, "-c", early + AT_EXIT], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("4100\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
@pytest.mark.parametrize(("moment", "done"), [("before", 240), ("after", 280)])
def test_after_a_kill_the_next_sleep_does_the_rest_and_ends_alike(on_one_core, path, moment, done):
    command = [sys.executable, "-c", KILLED, f"sqlite:{path}", NOW.isoformat(), moment]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    with opened(path) as memory:
        assert memory.sleep().examined == RECORDS - done
        assert list(memory.list()) == on_one_core[2]


@pytest.mark.parametrize("done", [5 * A_STEP, 7 * A_STEP], ids=["read ahead", "dealt with"])
def test_a_record_that_is_erased_meanwhile_is_named_nowhere(on_one_core, path, started, done):
    waypoints = {record.id: {*record.waypoints} for record in on_one_core[2]}
    later = {f"e{number}" for number in range(7 * A_STEP, RECORDS)}
    id = next(f"e{n}" for n in range(5 * A_STEP, 6 * A_STEP) if waypoints[f"e{n}"] & later)

    def erase(so_far, total):
        if so_far == done:
            with suppress(NotFound):
                memory.delete(id)

    with opened(path) as memory:
        memory.sleep(progress=erase)
        assert not [r.id for r in memory.list() if id in (r.id, *r.waypoints, *r.sources)]


def note(id, content, hour, **more):
    at = NOW - timedelta(hours=RECORDS - hour)
    return {"id": id, "content": content, "type": "project", "created_at": at, **more}


def sleep_and_erase(memory, id):
    """Erase it after the first step, and give the records that name it in the end."""
    ids = [id]
    memory.sleep(progress=lambda *_: ids and memory.delete(ids.pop()))
    return [repr(record) for record in memory.list() if id in repr(record)]


def test_an_erased_record_is_not_written_back_along_its_old_waypoint(path, started):
    text = "The staging password is rotated monthly through the vault"
    with opened(path) as memory:
        memory.load([note("kept", text, -1, consolidated=True)])
        memory.load([note("secret", text, 1.5 * A_STEP, waypoints=["kept"])])
        assert not sleep_and_erase(memory, "secret")


def test_no_lesson_is_named_after_an_erased_record(path):
    told = "Deploy failed: postgres migration lock timeout on billing "
    with opened(path) as memory:
        for id, hour, rest in (
            ("secret", 0.1, "alpha bravo charlie delta echo"),
            ("b", 0.2, "foxtrot golf hotel india juliet"),
            ("c", 100.1, "kilo lima mike november oscar"),
            ("d", 100.2, "papa quebec romeo sierra tango"),
        ):
            memory.load([note(id, told + rest, hour, sector="episodic")])
        assert not sleep_and_erase(memory, "secret")
        assert ("b", "c", "d") in [tuple(record.sources) for record in memory.list()]


def test_a_sleep_ends_even_if_its_records_never_seem_to_exist(on_one_core, path, monkeypatch):
    with opened(path) as memory:
        with monkeypatch.context() as patch:
            patch.setattr(sleeping.Step, "_all_exist", lambda *_: False)
            assert memory.sleep().examined == 0
        assert memory.sleep() == on_one_core[1]


def test_only_the_latest_records_are_held(path, monkeypatch):
    monkeypatch.setattr(matching, "REACH", 100)
    with opened(path) as memory:
        memory.sleep()
        spans = [
            abs(int(record.id[1:]) - int(end[1:]))
            for record in memory.list()
            for end in record.waypoints
        ]
    assert 90 < max(spans) <= 100
