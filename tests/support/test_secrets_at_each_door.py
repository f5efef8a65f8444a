"""A door that has always stored a secret still does, but says so and keeps it out of names."""

import pytest
from click.testing import CliRunner

from memory_protocol._cli import main

RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Jf5Gs0PaYe7Ui"
KEY = f"ghp_{RANDOM}"


@pytest.mark.parametrize("field", ["text", "title", "id"])
def test_a_write_warns_and_no_id_holds_the_key(memory, caplog, field):
    given = {"text": "For uploads.", field: f"Use {KEY} for CI"}
    assert memory.record(**given, type="project").id == "use-for-ci"
    assert ("a GitHub or GitLab token" in caplog.text, RANDOM in caplog.text) == (True, False)


def test_an_update_and_an_import_warn_and_prose_does_not(memory, caplog):
    id = memory.record("The password is base64-encoded in the config", type="project").id
    assert not caplog.records
    memory.update(id, KEY)
    memory.load([{"content": f"The password is hunter{n}.", "type": "project"} for n in (1, 2)])
    assert len(caplog.records) == 2
    assert not any("hunter" in record.id for record in memory.list())


def test_the_command_warns_and_no_file_is_named_after_the_key(tmp_path):
    done = CliRunner().invoke(main, ["record", KEY, "--type=project", "--store", str(tmp_path)])
    assert (done.exit_code, done.stdout) == (0, "note\n")
    assert "content holds what looks like" in done.stderr
    assert KEY in (tmp_path / "note.md").read_text()
