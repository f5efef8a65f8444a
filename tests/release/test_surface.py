"""A program written against a release keeps working."""

import runpy
from pathlib import Path

import pytest

from memory_protocol import Memory


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "record_surface.py"))


def test_every_recorded_promise_still_holds(script):
    assert not script["broken"]()


def test_nothing_became_public_unrecorded(script):
    new = sorted(script["surface"]() - script["recorded"]())
    assert not new, "if these are meant to be promises, run scripts/record_surface.py"


def test_a_changed_signature_is_noticed(script, monkeypatch):
    monkeypatch.setattr(Memory, "delete", lambda self, record_id: None)
    monkeypatch.setattr(Memory, "get", lambda self, id, as_link: None)
    monkeypatch.delattr(Memory.__base__, "reinforce")
    assert {
        "memory_protocol.Memory.delete(id at 0)",
        "memory_protocol.Memory.get() requires exactly ['id']",
        "memory_protocol.Memory.reinforce is called",
    } <= set(script["broken"]())
