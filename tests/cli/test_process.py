"""What only a real process shows: terminals, pipes, signals, locales and start-up."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

pty = pytest.importorskip("pty", reason="these tests need a POSIX system")

AWKWARD = "[bold]x[/] :smile: \x1b]0;title\x07\x1b[2J\x9b1m\r\u202e"
SHOWN = r"[bold]x[/] :smile: \x1b]0;title\x07\x1b[2J\x9b1m\r\u202e"
REFERENCE_SCRIPT = Path(__file__).parents[2] / "scripts" / "generate_cli_reference.py"


@pytest.fixture
def terminal(spawn):
    """What a command shows on a terminal of some width, without its colours."""

    def run(*args, columns=140):
        ours, theirs = pty.openpty()
        env = {"COLUMNS": str(columns), "TERM": "xterm", "PYTHONUTF8": "1"}
        with spawn(*args, env=env, stdout=theirs, stderr=theirs), open(ours, "rb", 0) as screen:
            os.close(theirs)
            shown = b""
            with suppress(OSError):  # How Linux says that the other side closed.
                while data := screen.read(4096):
                    shown += data
        return re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).replace("\r\n", "\n")

    return run


@pytest.mark.parametrize("command", ["list", "recall", "get a", "get a --text"])
def test_stored_text_is_never_markup_or_an_escape(memp, terminal, command):
    memp.add("a", AWKWARD)
    shown = terminal(*command.split())
    assert SHOWN in shown
    assert "\x1b" not in shown


def test_json_and_piped_text_are_exact(memp):
    memp.add("a", AWKWARD)
    printed = memp("get", "a", "--json")
    assert printed.strip().isprintable()
    assert json.loads(printed)["content"] == AWKWARD
    assert memp.run("get", "a", "--text").stdout_bytes.decode() == AWKWARD + "\n"


def test_warnings_and_errors_are_escaped(memp, tmp_path):
    assert SHOWN in memp.fails("import", AWKWARD)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a\x1b[2J.md").write_bytes(b"\xff\0\0binary")
    warning = memp.run("list", "--store", "notes").stderr
    assert "warning" in warning
    assert "\x1b" not in warning


def test_a_narrow_table_keeps_ids_whole(memp, terminal):
    memp.add("real-database-in-tests", "Integration tests use PostgreSQL, and never a mock")
    heading, row = terminal("list", columns=50).splitlines()
    assert heading.split() == ["ID", "SUMMARY"]
    assert row.startswith("real-database-in-tests  Integration tests")
    assert len(row) <= 50
    assert "never a mock" in terminal("list")


def test_a_closed_pipe_is_silent(memp, spawn):
    memp.add("a", "word " * 100_000)
    with spawn("export") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["export", "list", "--help"])
def test_a_full_disk_is_one_line(memp, spawn, command):
    memp.add("a", "text")
    with open("/dev/full", "wb") as full, spawn(command, stdout=full) as process:
        [line] = process.stderr.read().splitlines()
    assert b"No space left" in line
    assert process.returncode == 1


def test_ctrl_c(memp, spawn):
    memp.add("a", "text")
    memp("archive", "a")
    # A test runner in the background ignores SIGINT, and its children would inherit that.
    with spawn("purge", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert b"[y/N]" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == (b"memp: interrupted", 130)
    assert memp.ids("list") == ["a"]


def test_an_ascii_locale(memp, spawn):
    def run(*args):
        env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        output, errors = spawn(*args, env=env).communicate()
        assert errors == b""
        return output.decode("ascii")

    run("record", "Zoë 日本".encode(), "--type", "user", "--id", "a")
    assert json.loads(run("get", "a", "--json"))["content"] == "Zoë 日本"
    assert r"Zo\xeb \u65e5\u672c" in run("list")
    assert "1.0 |#" in run("explain", "a")


def test_help_is_short_and_loads_nothing_heavy(spawn):
    output, errors = spawn("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    loaded = {line.rpartition("|")[2].strip() for line in errors.decode().splitlines()}
    assert "click" in loaded
    assert not loaded & {"rich", "pydantic", "grpc", "sqlite3", "memory_protocol._client.memory"}
    assert len(output.splitlines()) < 35


def test_the_reference_page_is_current():
    run = subprocess.run([sys.executable, REFERENCE_SCRIPT, "--check"], capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
