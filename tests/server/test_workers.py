"""`memp serve --workers N`, as real processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from memory_protocol import Memory, errors, model
from memory_protocol._cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Each Recall answers with its process's id, once as many as the query says are under way.
PROVIDER = """
import os, pathlib, time
from memory_protocol import StoreProvider, model
from memory_providers import SqliteStore

class Telling(StoreProvider):
    def recall(self, request):
        if request.query == "die":
            os._exit(1)
        pathlib.Path(f"{request.turn_id}.{os.getpid()}").touch()
        while len(list(pathlib.Path().glob(f"{request.turn_id}.*"))) < int(request.query):
            time.sleep(0.01)
        return model.RecallResult(left_out_count=os.getpid())

    def sleep(self, request):
        return model.SleepReport(examined=os.getpid())

def open():
    return Telling(SqliteStore("db"))
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "telling.py").write_text(PROVIDER)
    command = "-m memory_protocol serve --store telling:open --grpc :0 --workers 2"
    with subprocess.Popen(
        [sys.executable, *command.split()], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with Memory.open(url, project="shop", session="s1") as memory:
                yield server, memory
        finally:
            server.kill()


def worker_of(memory, turn, together=1):
    request = model.RecallRequest(query=str(together), turn_id=turn, caller=memory.caller)
    return memory.provider.recall(request).left_out_count


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_one_connection_reaches_several_processes(served):
    server, memory = served
    with ThreadPoolExecutor() as pool:
        pids = set(pool.map(lambda _: worker_of(memory, "both", 2), range(2)))
    assert len(pids - {server.pid}) == 2


def test_the_steps_of_a_sleep_stay_in_one_process_among_other_calls(served):
    _, memory = served
    first = memory.sleep().examined
    with ThreadPoolExecutor() as pool:
        pids = set(pool.map(lambda _: worker_of(memory, "between", 2), range(2)))
    assert first not in pids
    assert memory.sleep().examined == first


def test_writes_errors_and_working_memory_are_those_of_one_server(served):
    _, memory = served
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: memory.record("Tea", type="user").id, range(16)))
        list(pool.map(memory.hold, "abcdefgh"))
    assert {record.id for record in memory.list()} == ids
    assert len(ids) == 16
    assert len(memory.held()) == 8
    assert memory.get(memory.promote(memory.held()[0].id, type="user").id)
    with pytest.raises(errors.NotFound, match="nothing"):
        memory.get("nothing")


def test_erasing_a_user_empties_their_working_memory(served):
    ann = served[1].for_user("ann")
    ann.hold("Her address")
    ann.erase()
    assert not ann.held()


def test_a_dead_worker_fails_only_its_own_call(served):
    _, memory = served
    with pytest.raises(errors.SourceUnavailable, match="worker"):
        memory.recall("die")
    os.kill(pid := worker_of(memory, "replaced"), signal.SIGKILL)
    while is_running(pid):
        time.sleep(0.01)
    assert worker_of(memory, "again") != pid


def test_workers_end_with_a_killed_server(served):
    server, memory = served
    pid = worker_of(memory, "last")
    server.kill()
    deadline = time.monotonic() + 30
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_store_in_memory_cannot_be_shared():
    result = CliRunner().invoke(main, ["serve", "--store=memory:", "--workers=2"])
    assert result.exit_code == 2
    assert "processes can share" in result.output
