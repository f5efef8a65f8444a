"""Export and import between every pair of providers."""

import json
from dataclasses import fields, replace
from datetime import timedelta
from itertools import permutations

import pytest

from memory_protocol import Memory, model
from memory_protocol.model._record import NEVER_STORED

PROVIDERS = ("memory", "file", "sqlite", "postgresql")
AWKWARD = "  ---\r\nNUL \0 and \1, \ud7ff 記憶 😀 '%s' \\x00 [[deploys]] [[nowhere]]\n\n"


def fill(memory, clock):
    memory.set_policy(replace(memory.policy(), max_hops=1))
    memory.archive_project("old shop")
    described = {"title": "Deploys: how", "summary": "In short", "tags": ["ops", "é, b"]}
    memory.record("Deploy on Monday.", type="project", id="deploys", payload="{}", **described)
    clock.advance(days=1, microseconds=7)
    memory.update("deploys", "Deploy on Tuesday.")
    memory.reinforce("deploys")
    memory.record("Deploy daily.", type="project", supersedes="deploys", idempotency_key="once")
    memory.record(AWKWARD, type="user", sector="emotional", importance=0.123, pinned=True)
    later = {"metadata": {"team": "é"}, "expires_at": clock.now + timedelta(days=9)}
    memory.load([{"content": "Faded.", "type": "project", "archived": True, "faded": True}])
    memory.load([{"content": "Misdated.", "type": "project", "created_at": "2062-01-01"}])
    memory.record("For a while.", type="project", **later)
    memory.record("Just now.", type="feedback", scope="session", kind=next(iter(model.Kind)))
    memory.adjust(memory.record("Stale.", type="reference").id, archived=True)
    joined = {"sources": ["deploys"], "waypoints": ["deploys"], "consolidated": True}
    memory.load([{"content": "Undated.", "type": "project", "alias": "Old name", **joined}])
    caller = model.Caller(project="another", session="s2", turn="t1", writer="bot")
    Memory(memory.provider, caller).record("Theirs.", type="project")
    reviewed = Memory(memory.provider, memory.caller, review=True)
    reviewed.record("Not yet approved.", type="project")
    reviewed.update("deploys", "Deploy on Wednesday.")


@pytest.mark.parametrize(("source", "target"), list(permutations(PROVIDERS, 2)))
def test_every_field_survives(source, target, request, tmp_path, clock):
    def opened(provider):
        url = "memory:" if provider == "memory" else f"{provider}:{tmp_path / provider}"
        url = request.getfixturevalue("url") if provider == "postgresql" else url
        return Memory.open(url, project="shop", session="s1", undoable=True, clock=clock)

    with opened(source) as old, opened(target) as new:
        fill(old, clock)
        exported = json.loads(json.dumps(list(old.export())))
        assert new.load(exported) == model.ImportResult(imported=11)
        assert json.loads(json.dumps(list(new.export()))) == exported
        records = list(new.list())
        assert records == list(old.list())
        assert AWKWARD in [record.content for record in records]
        assert (new.policy(), new.changes()) == (old.policy(), old.changes())
    unset = {
        field.name
        for field in fields(model.MemoryRecord)
        if all(getattr(record, field.name) == field.default for record in records)
    }
    assert unset <= set(NEVER_STORED), "fill() must use every stored field"
