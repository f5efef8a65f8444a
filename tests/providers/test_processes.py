"""Real processes on one store."""

import subprocess
import sys

import pytest

from memory_protocol import Memory

WRITER = """
import sys
from memory_protocol import Memory
url, name, count = sys.argv[1:]
with Memory.open(url, project="shop") as memory:
    for n in range(int(count)):
        text = f"{name}x{n} was written"
        print(memory.record(text, type="project", id="note").id, text, flush=True)
"""


@pytest.fixture(params=["file", "sqlite"])
def url(request, tmp_path):
    return f"{request.param}:{tmp_path / 'store'}"


def start_writer(url, name, count):
    command = [sys.executable, "-c", WRITER, url, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def acknowledged(output):
    lines = output.splitlines(keepends=True)
    return dict(line[:-1].split(" ", 1) for line in lines if line.endswith("\n"))


def test_four_writers_lose_nothing_and_an_open_reader_finds_it_all(url):
    with Memory.open(url, project="shop") as reader:
        reader.record("there before", type="project", id="before")
        assert reader.recall("before").records
        writers = [start_writer(url, name, 200) for name in "abcd"]
        written = {}
        for writer in writers:
            written |= acknowledged(writer.communicate()[0])
            assert writer.returncode == 0
        assert len(written) == 800
        assert {r.id: r.content for r in reader.list()} == written | {"before": "there before"}
        for id, text in written.items():
            assert reader.recall(text.split()[0], token_budget=5).records[0].id == id


def test_processes_can_create_a_store_at_the_same_moment(url):
    writers = [start_writer(url, name, 3) for name in "abcd"]
    assert [len(acknowledged(writer.communicate()[0])) for writer in writers] == [3] * 4


def test_every_acknowledged_write_survives_a_kill(url):
    written = {}
    for round, writes in enumerate((1, 7, 30)):
        with start_writer(url, f"w{round}", 100_000) as writer:
            output = "".join(writer.stdout.readline() for _ in range(writes))
            writer.kill()
            written |= acknowledged(output + writer.stdout.read())
        with Memory.open(url, project="shop") as memory:
            stored = {record.id: record.content for record in memory.list()}
            assert stored.items() >= written.items()
            assert all(text.endswith(" was written") for text in stored.values())
    assert len(written) >= 38
