"""`memp undo` never passes over a write that it does not cover without saying so."""

import json
import os
import re

import pytest

NEW = json.dumps({"type": "project", "content": "imported"})


@pytest.fixture
def updated(memp):
    memp.add("draft", "proposed", "--review")
    memp.add("other", "another note")
    memp.add("old", "put away")
    memp("archive", "old")
    memp.add("a", "one")
    memp("update", "a", "two")
    return memp


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("record newer --type project", "record"),
        ("reject draft", "reject"),
        ("import", "import"),
        ("purge --yes", "purge"),
        ("delete other --erase", "delete --erase"),
        ("update other new --erase", "update --erase"),
    ],
)
def test_a_script_is_told_and_shown_the_way_back(updated, line, named):
    updated(*line.split(), input=NEW)
    told = updated.run("undo").stderr
    assert f"`memp {named}` came later" in told
    assert updated("get", "a", "--text") == "one\n"
    updated("undo", re.search(r"`memp undo (\S+)`", told)[1])
    assert updated("get", "a", "--text") == "two\n"


def test_nothing_is_said_when_the_change_is_the_latest_or_is_named(updated):
    updated.add("elsewhere", "another project's", "--project", "blog")
    assert updated.run("undo").stderr == ""
    updated("update", "a", "three")
    updated.add("b", "newer")
    assert updated.run("undo", "a").stderr == ""
    assert updated("get", "a", "--text") == "one\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a terminal")
@pytest.mark.parametrize(("answer", "status", "text"), [(b"\n", 1, "two\n"), (b"y\n", 0, "one\n")])
def test_a_person_is_asked_first(updated, spawn, answer, status, text):
    updated.add("b", "newer")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    process = spawn("undo", stdin=terminal)
    asked = process.communicate(timeout=60)[1].decode()
    os.close(keyboard)
    os.close(terminal)
    assert "`memp delete ID` removes a record. Undo the update of a" in asked
    assert (process.returncode, updated("get", "a", "--text")) == (status, text)
