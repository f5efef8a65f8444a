"""Inputs that once took time in proportion to the square of their size."""

import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memory_protocol import Memory
from memory_protocol.model import ListRecordsRequest
from memory_providers._files._document import Document
from memory_providers._files._folder import Folder
from memory_providers._files._format import edit_document, read_record
from memory_providers._files._values import read_list
from memory_providers._files._writer import Batch

# A call into C cannot be interrupted, so the system stops it. Linear work takes a tenth of the
# cap, and quadratic work many times it.
UNDER_A_CAP = """
import resource, sys
from memory_protocol import Memory

resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
text = "zebra " + sys.stdin.buffer.read().decode()
memory = Memory.open("memory:", project="shop")
id = memory.record(text, type="user", id=text).id
assert memory.get(text, as_link=True).content == text
assert [record.id for record in memory.recall(text, token_budget=10**6).records] == [id]
"""


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a method from now on."""

    def of(owner, name):
        method, made = getattr(owner, name), []
        monkeypatch.setattr(owner, name, lambda *given: made.append(1) or method(*given))
        return made

    return of


@pytest.mark.parametrize("unit", ["\u0301\u0316", "\u0f73"], ids=["marks", "decomposes-to-marks"])
def test_a_megabyte_of_combining_marks_is_stored_and_found(unit):
    pytest.importorskip("resource")
    data = unit.encode() * (1_000_000 // len(unit.encode()))
    subprocess.run([sys.executable, "-c", UNDER_A_CAP], input=data, check=True)


@pytest.mark.parametrize("line", ["tags: a\n", "metadata: {tags: a}\n", "verbatim: false\n"])
def test_a_key_that_is_repeated_is_not_edited_a_line_at_a_time(line, calls):
    now = datetime(2026, 3, 18, tzinfo=UTC)
    document = Document(f"---\nname: Note\n{line * 200}---\nOld.\n")
    old, _ = read_record(document, "note", now, now)
    parses = calls(Document, "_parse")
    edit_document(document, old, replace(old, content="New.", tags=()))
    new, _ = read_record(document, "note", now, now)
    assert (new.title, new.content, new.tags) == ("Note", "New.", ())
    assert len(parses) < 10


def test_plainly_quoted_items_need_no_yaml_parser(monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    assert read_list("- 'it''s'\n- 'a: b' # why\n") == ("it's", "a: b")


def test_bulk_changes_to_a_folder_rewrite_its_indexes_by_the_batch(tmp_path, calls):
    # Each batch rewrites MEMORY.md and the catalog, which grow with the folder.
    batches = calls(Batch, "apply")
    alike = {"type": "project", "title": "Daily log", "owner": "old-shop", "archived": True}
    with Memory.open(tmp_path / "store", project="shop") as memory:
        assert memory.load(alike | {"content": f"Day {n}."} for n in range(30)).imported == 30
        assert len(batches) == 2
        assert memory.move_project("old-shop") == 30
        assert len(batches) == 3
        assert memory.purge() == 30
        assert len(batches) == 4
        assert list(memory.list()) == []
    assert [file.name for file in (tmp_path / "store").iterdir()] == ["MEMORY.md"]


def test_a_listing_looks_over_the_folder_once_and_not_for_each_page(tmp_path, calls):
    with Memory.open(tmp_path / "store", project="shop") as memory:
        memory.load({"id": id, "content": id, "type": "user"} for id in "abc")
        scans, token, ids = calls(Folder, "scan"), "", []
        for _ in range(3):
            page = memory.provider.list_records(ListRecordsRequest(page_size=1, page_token=token))
            token = page.next_page_token
            ids += [record.id for record in page.records]
    assert (ids, len(scans)) == (["a", "b", "c"], 1)
