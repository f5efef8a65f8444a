import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from memory_protocol._cli import main

THEIRS = {
    "autoMemoryEnabled": True,
    "greeting": "héllo",
    "hooks": {
        "SessionStart": [{"matcher": "startup", "hooks": [{"command": "echo memp hook"}]}],
        "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "memp hook | tee log"}]}],
    },
}
SERVERS = {"userID": "private-id", "mcpServers": {"other": {"command": "other"}}}


def run(command, *flags, status=0):
    result = CliRunner().invoke(main, [command, "claude-code", *flags])
    assert result.exit_code == status, result.output
    return result.output


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def files(home):
    (home / ".claude").mkdir()
    return home / ".claude" / "settings.json", home / ".claude.json"


@pytest.mark.parametrize(
    ("indent", "newline", "encoding"),
    [(2, "\n", "utf-8"), ("\t", "\r\n", "utf-8-sig"), (4, "\r\n", "utf-16")],
)
def test_only_our_entries_are_touched_and_uninstall_restores_each_byte(
    files, indent, newline, encoding
):
    def contents():
        return [path.read_bytes() for path in files]

    for path, value in zip(files, (THEIRS, SERVERS), strict=True):
        text = json.dumps(value, indent=indent, ensure_ascii=False) + "\n"
        path.write_text(text, encoding, newline=newline)
    original = contents()
    preview = run("install", "--dry-run")
    assert contents() == original
    assert (preview.count("  + "), "private-id" in preview) == (6, False)

    run("install")
    installed, settings = contents(), read(files[0])
    assert settings["autoMemoryEnabled"] is True
    theirs = [groups[:-1] for groups in settings["hooks"].values()]
    assert theirs == [*THEIRS["hooks"].values(), []]
    assert settings["permissions"] == {"allow": ["mcp__memp"]}
    assert list(read(files[1])["mcpServers"]) == ["other", "memp"]
    assert (run("install"), contents()) == ("Nothing to change.\n", installed)

    assert run("uninstall").count("  - ") == 5
    assert (run("uninstall"), contents()) == ("Nothing to change.\n", original)


def test_the_installed_command_works_from_any_directory(files, store, tmp_path, monkeypatch):
    store.record("Found it.", type="user")
    (tmp_path / "it's $HOME").symlink_to("notes")
    monkeypatch.delenv("MEMP_STORE")
    monkeypatch.chdir(tmp_path)
    run("install")
    run("install", "--store", "it's $HOME", "--review")
    [[entry]] = [group["hooks"] for group in read(files[0])["hooks"]["SessionStart"]]
    done = subprocess.run(
        [entry["command"], *entry["args"], "--deadline=60"],
        input=b'{"hook_event_name": "SessionStart"}',
        capture_output=True,
        cwd=files[0].parent,
        env=os.environ | {"PATH": ""},
    )
    assert b"Found it." in done.stdout
    arguments = read(files[1])["mcpServers"]["memp"]["args"]
    assert arguments[-4:] == ["mcp", "--store", str(tmp_path / "it's $HOME"), "--review"]


@pytest.mark.parametrize(
    ("which", "text", "cause"),
    [
        (0, '{"a": 1,\n// note\n}', "line 2"),
        (0, '{"hooks": []}', "'hooks' that is not an object"),
        (1, "[]", "does not hold a JSON object"),
        (1, '{"mcpServers": {"memp": {"command": "other"}}}', "another MCP server"),
    ],
)
def test_settings_that_it_cannot_follow_are_left_alone(files, which, text, cause):
    files[which].write_text(text)
    assert cause in run("install", status=1)
    assert (files[which].read_text(), files[1 - which].exists()) == (text, False)


def test_an_entry_of_the_first_release_is_upgraded_in_its_place(files):
    old = {"type": "command", "command": "'/old place/memp' hook --store /x", "timeout": 30}
    files[0].write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [old]}]}}))
    server = {"type": "stdio", "command": "/old/memp", "args": ["mcp"], "env": {"A": "b"}}
    files[1].write_text(json.dumps({"mcpServers": {"memp": server}}))
    run("install")
    [[entry]] = [group["hooks"] for group in read(files[0])["hooks"]["SessionStart"]]
    assert (entry["args"][-1], entry["timeout"]) == ("hook", 30)
    upgraded = read(files[1])["mcpServers"]["memp"]
    assert (upgraded["command"], upgraded["env"]) == (entry["command"], {"A": "b"})


def test_a_linked_file_keeps_its_link_and_its_mode(files, tmp_path):
    (real := tmp_path / "dotfiles.json").write_text("")
    real.chmod(0o640)
    files[0].symlink_to(real)
    run("install")
    assert "hooks" in read(real)
    assert (files[0].is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_a_moved_configuration_is_followed(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert json.loads(run("install", "--json"))["applied"]
    assert sorted(os.listdir(tmp_path)) == [".claude.json", "settings.json"]
    assert not os.listdir(home)


def test_a_projects_settings_hold_no_local_path_or_password(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = "postgresql://app:hunter2@db.example/shop"
    assert "hunter2" not in run("install", "--scope=project", "--store", url, status=1)
    assert "hunter2" not in run("install", "--store", url, "--dry-run")
    run("install", "--scope=project", "--store", "notes")
    server = read(tmp_path / ".mcp.json")["mcpServers"]["memp"]
    assert [server["command"], *server["args"]] == ["memp", "mcp", "--store", "notes"]
    assert not os.listdir(home)
    run("uninstall", "--scope=project")
    assert read(tmp_path / ".claude" / "settings.json") == read(tmp_path / ".mcp.json") == {}


def test_the_hooks_budget_and_deadline_outlast_an_install(files):
    by_hand = {"type": "command", "command": "memp hook --budget 500 --deadline=8"}
    files[0].write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [by_hand]}]}}))
    for _ in range(2):
        run("install")
        [hook] = read(files[0])["hooks"]["UserPromptSubmit"][0]["hooks"]
        assert hook["args"][-3:] == ["hook", "--budget=500", "--deadline=8"]
