"""A long load uses the other cores, and stores just what it would without them."""

import sys
from dataclasses import replace

import pytest

from memory_protocol import Memory, errors
from memory_protocol._client import loading
from memory_protocol._engine import ahead, workspace

NOTES = [
    {"type": "project", "content": f"Deploy {n % 150} failed yesterday.", "title": f"Day {n % 7}"}
    for n in range(200)
]


@pytest.fixture
def loaded(monkeypatch, clock):
    """Gives the outcome, the stored entries, and how many of them this process made."""
    monkeypatch.setattr(loading, "MAX_PAGE_RECORDS", 10)
    encode, made = workspace.encode_record, []
    monkeypatch.setattr(workspace, "encode_record", lambda *a: made.append(1) or encode(*a))

    def load(items, cores, progress=lambda memory, done: None):
        monkeypatch.setattr(ahead, "usable_cores", lambda: cores)
        made.clear()
        with Memory.open("memory:", project="shop", session="s", clock=clock) as memory:
            try:
                outcome = memory.load(items, progress=lambda done: progress(memory, done))
            except errors.InvalidArgument as error:
                outcome = str(error)
            return outcome, memory.provider.store.scan(workspace.Selection("default")), len(made)

    return load


def test_workers_make_the_same_entries(loaded):
    notes = [note | {"id": f"n{n}"} for n, note in enumerate(NOTES)]
    *alone, made_alone = loaded(notes, 1)
    *helped, made_here = loaded(notes, 2)
    assert helped == alone
    assert (made_alone, made_here) == (200, 40)


def test_ids_that_collide_and_a_policy_that_changes_meanwhile(loaded):
    def change_policy(memory, done):
        if done == 100:
            memory.set_policy(replace(memory.policy(), default_importance=0.123))

    assert loaded(NOTES, 2, change_policy)[:2] == loaded(NOTES, 1, change_policy)[:2]


def test_what_came_before_a_bad_item_is_stored(loaded):
    notes = [*NOTES[:125], {"type": "project"}, *NOTES[125:]]
    outcome, entries, _ = loaded(notes, 2)
    assert "item 126" in outcome
    assert (outcome, entries) == loaded(notes, 1)[:2]
    assert len(entries) == 120


def test_a_worker_that_cannot_start_is_done_without(loaded, monkeypatch, tmp_path):
    expected = loaded(NOTES, 1)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert loaded(NOTES, 2) == expected
