"""What a release stored opens, whole, in every later one. The samples are never regenerated."""

import json
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

from memory_protocol import Caller, Memory, StoreProvider
from memory_protocol.store import Entry
from memory_protocol.store._formats import with_current_cards
from memory_providers import InMemoryStore

CALLER = {"project": "shop", "session": "s1"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def samples(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "samples")


def assert_whole(memory, samples):
    _header, *expected = map(json.loads, (samples / "export.jsonl").read_bytes().splitlines())
    with memory:
        for stored, then in zip(memory.export(), expected, strict=True):
            assert {name: stored[name] for name in then} == then
        assert memory.policy().hop_loss == 0.25
        assert [r.id for r in memory.recall("测试").records] == ["api-v2", "role"]
        assert [r.id for r in memory.recall("t17").records] == ["many-terms"]
        assert memory.recall().records[0].id == "role"
        assert not memory.sleep(dry_run=True).crystallized
        memory.approve("role")
        memory.undo("deleted")
        assert memory.get("role").content == "A principal engineer."
        assert memory.get("deleted").content == "Deleted, but can be brought back."


def test_sqlite(samples):
    assert_whole(Memory.open(f"sqlite:{samples}/sqlite.db", **CALLER), samples)


def test_a_markdown_folder_and_its_database(samples, monkeypatch):
    monkeypatch.setenv("MEMP_HOME", str(samples / "home"))
    assert_whole(Memory.open(**CALLER), samples)


def test_entries_as_any_other_store_keeps_them(samples):
    store = InMemoryStore()
    store.insert_many([*map(Entry.loads, (samples / "entries.jsonl").read_bytes().splitlines())])
    assert_whole(Memory(StoreProvider(store), Caller(**CALLER)), samples)


def test_an_export(samples):
    url = f"sqlite:{samples}/imported.db"
    memp = [sys.executable, "-m", "memory_protocol", "--store", url]
    subprocess.run([*memp, "import", samples / "export.jsonl"], check=True, capture_output=True)
    assert_whole(Memory.open(url, **CALLER), samples)


def test_postgres(samples, new_database, sql):
    sql(url := new_database(), (samples / "postgres.sql").read_text(encoding="utf-8"))
    assert_whole(Memory.open(url, **CALLER), samples)


def test_what_format_2_added(tmp_path):
    path = shutil.copy(Path(__file__).parent / "format-2" / "sqlite.db", tmp_path)
    with Memory.open(f"sqlite:{path}", **CALLER) as memory:
        assert [v.content for v in memory.history("city")] == ["Lives in Bergen.", "Lives in Oslo."]
        assert "green tea" in memory.recall("tea").records[0].content
        for query in ("кошка", "C++", "1.2.3"):
            [found] = memory.recall(query, metadata={"team": "é"}).records
            assert (found.id, found.expires_at.year) == ("words", 2200)


def test_a_change_to_cards_comes_with_a_new_format():
    lines = (Path(__file__).parent / "format-2" / "entries.jsonl").read_bytes().splitlines()
    (store := InMemoryStore()).insert_many(entries := [*map(Entry.loads, lines)])
    indexed = attrgetter("terms", "labels", "state", "audience")
    for then, now in zip(entries, with_current_cards(entries, store.get), strict=True):
        assert not then.card or indexed(now.card) == indexed(then.card)
