"""The Windows build of Python, under Wine. Its pipes use the code page 1252, as on Windows."""

import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.full
NOTE = "Zahlungen: Webhooks können doppelt kommen. Вебхуки приходят дважды, 支付通知."
QUESTION = "Warum können Webhooks doppelt kommen? Вебхуки приходят дважды"


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The environment of one Windows machine."""
    if not os.environ.get("MEMP_TEST_WINDOWS"):
        pytest.skip("set MEMP_TEST_WINDOWS to a folder that scripts/windows_python.sh has filled")
    environment = {name: os.environ[name] for name in ("PATH", "HOME")} | {"LANG": "C.UTF-8"}
    environment |= {"WINEPREFIX": str(tmp_path_factory.mktemp("wine")), "WINEDEBUG": "-all"}
    environment["WINEDLLOVERRIDES"] = "mscoree,mshtml="  # Or it offers to download them.
    subprocess.run(["wine", "wineboot", "--init"], env=environment, check=True)
    yield environment
    subprocess.run(["wineserver", "--kill"], env=environment)


@pytest.fixture
def run(wine, tmp_path):
    def run(*command, stdin=""):
        done = subprocess.run(
            ["wine", *command],
            input=stdin.encode(),
            capture_output=True,
            cwd=folder,
            env=wine | {"MEMP_HOME": f"Z:{folder}/memp", "CLAUDE_CONFIG_DIR": f"Z:{folder}/claude"},
            timeout=1200,
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode()

    run.folder = folder = tmp_path / "Jürgen Иванов"
    folder.mkdir()
    return run


@pytest.fixture
def memp(run):
    python = os.path.join(os.environ["MEMP_TEST_WINDOWS"], "python.exe")
    return lambda *arguments, **more: run(python, "-m", "memory_protocol", *arguments, **more)


@pytest.mark.parametrize("store", ["Büro", "sqlite:Büro.db"])
def test_record_and_recall(memp, store):
    id = memp("record", "--type=project", "--store", store, stdin=f"{NOTE}\r\n").strip()
    memp("record", "Любит чай.", "--type=user", "--store", store)
    assert "können" in id
    assert NOTE in memp("recall", "вебхуки", "--store", store)
    assert json.loads(memp("get", id, "--json", "--store", store))["content"] == NOTE
    assert "Любит чай." in memp("context", "--store", store)


def test_the_installed_server_saves_a_note_and_the_installed_hook_finds_it(memp, run):
    def installed(file):
        return json.loads((run.folder / "claude" / file).read_bytes())

    memp("install", "claude-code", "--yes")
    server = installed(".claude.json")["mcpServers"]["memp"]
    params = {"name": "remember", "arguments": {"text": NOTE, "type": "project"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = run(server["command"], *server["args"], stdin=json.dumps(request, ensure_ascii=False))
    assert "können" in json.loads(reply)["result"]["content"][0]["text"]

    [hook] = installed("settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": QUESTION}
    command, stdin = (
        [hook["command"], *hook["args"], "--deadline=60"],
        json.dumps(event, ensure_ascii=False),
    )
    assert NOTE in json.loads(run(*command, stdin=stdin))["hookSpecificOutput"]["additionalContext"]
    assert run(*command, stdin=stdin) == ""
    memp("uninstall", "claude-code", "--yes")
    assert installed("settings.json") == installed(".claude.json") == {}


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_the_other_agents_are_installed_once_and_uninstalled(memp, agent):
    assert "Installed" in memp("install", agent, "--store", "Meine Notizen ü")
    assert "Nothing to change" in memp("install", agent, "--store", "Meine Notizen ü")
    states = {state["name"]: state for state in json.loads(memp("status", "--json"))["agents"]}
    assert [states[agent][field] for field in ("hooks", "tools", "problem")] == [True, True, ""]
    assert "Uninstalled" in memp("uninstall", agent)


@pytest.mark.parametrize("store", ["sqlite:Prüfung.db", "file:Prüfung"])
def test_certify(memp, store):
    assert "Certified: core" in memp("certify", store)
