"""The guides to conversations and mounts do what they say."""

import re
from pathlib import Path

from memory_protocol import Memory

GUIDES = Path(__file__).parents[2] / "docs/guides"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (GUIDES / page).read_text("utf-8"), re.M | re.S
    )


def test_the_python_on_conversations_checks_itself():
    script = "\n".join(blocks("conversations.md", "python"))
    assert "assert " in script
    exec(script, {})


def test_the_two_configurations_mount_what_they_name(tmp_path, memp_home, monkeypatch):
    mine, the_teams = blocks("mounts.md", "toml")
    (memp_home / "config.toml").write_text(mine)
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    (tmp_path / "shop" / ".memp.toml").write_text(the_teams)
    (tmp_path / "Documents" / "vault").mkdir(parents=True)
    (tmp_path / "Documents" / "vault" / "tea.md").write_text("Tea is at four.")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    with Memory.open(project=tmp_path / "shop") as memory:
        memory.record("I like tea.", type="user")
        memory.record("Tea breaks are paid.", type="project")
        assert {record.mount for record in memory.recall("tea").records} == {"own", "team", "vault"}
    assert (tmp_path / "memory.db").exists()
