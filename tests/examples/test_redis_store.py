import runpy
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from memory_protocol import Memory
from memory_protocol.errors import SourceUnavailable
from memory_protocol.store import Entry

EXAMPLE = Path(__file__).parents[2] / "examples" / "redis_store"
URL = "redis_store:RedisStore"


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    # A socket's path must be short, which tmp_path is not everywhere.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "redis.sock")
        command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                while not socket.exists():
                    assert process.poll() is None, "redis-server did not start"
                    time.sleep(0.02)
                monkeypatch.setenv("REDIS_URL", f"unix://{socket}")
                monkeypatch.syspath_prepend(EXAMPLE)
                yield process
            finally:
                process.kill()


def test_it_has_at_most_50_lines():
    assert sum(len(path.read_text().splitlines()) for path in EXAMPLE.glob("*.py")) <= 50


@pytest.mark.parametrize(
    ("only", "verdict"),
    [(["store", "WRT-02"], "passed"), pytest.param([], "certified", marks=pytest.mark.full)],
)
def test_it_certifies_strictly(server, only, verdict):
    report = pytest.importorskip("memory_conformance").certify(URL, strict=True, only=only)
    assert report.verdict == verdict, [r for r in report.results if r.outcome == "failed"]


def test_a_stale_version_changes_nothing(server):
    store = runpy.run_path(EXAMPLE / "redis_store.py")["RedisStore"]()
    first, second, third = (Entry.of("n", "k", "key", body) for body in "123")
    assert store.insert(first)
    assert store.replace(second, first.version)
    assert not store.insert(third)
    assert not store.replace(third, first.version)
    assert not store.remove(first)
    assert store.get("n", "k", "key") == second


def test_reinforce_and_sleep_work_unchanged(server, clock):
    with Memory.open(URL, project="shop", clock=clock) as memory:
        episodes = set()
        for day in ("Monday", "Tuesday", "Wednesday", "Thursday"):
            text = f"On {day} the deploy failed because the payment migration timed out."
            episodes.add(memory.record(text, type="project", sector="episodic").id)
            clock.advance(days=1)
        (lesson,) = memory.sleep().crystallized
        clock.advance(days=60)
        faded = memory.get(lesson).salience
        memory.reinforce(lesson)
    with Memory.open(URL, project="shop", clock=clock) as reopened:
        assert set(reopened.get(lesson).sources) == episodes
        assert reopened.get(lesson).salience > faded


def test_a_dead_server_is_source_unavailable(server):
    with Memory.open(URL, project="shop") as memory:
        server.kill()
        server.wait()
        with pytest.raises(SourceUnavailable, match="Redis"):
            memory.recall("deploy")
