import json
import os
import re
import subprocess
import sys
import time

import pytest

from memory_protocol import Memory, project_key
from memory_protocol.rules import count_tokens

QUESTION = "why do payment webhooks arrive twice?"
ANSWER = "Payment webhooks can arrive twice, so each handler stores the event id."
HOOK = [sys.executable, "-m", "memory_protocol", "hook"]
START = b'{"hook_event_name": "SessionStart"}'
WITHOUT_FORK = "import os; del os.fork; from memory_protocol._main import main; main()"


def context(reply):
    assert "systemMessage" not in reply
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


def ids(reply):
    return re.findall(r"^\[(\S+) (?:by )?\d{4}-", context(reply), re.MULTILINE)


@pytest.fixture
def notes(store):
    store.record(ANSWER, type="project", id="webhooks")
    store.record("The user prefers short replies.", type="user", id="style")
    store.record("Sales charts are on the wall screen.", type="reference", id="charts")
    return store


def test_a_conversation_starts_with_standing_memory(notes, hook):
    reply = hook(source="startup")
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert sorted(ids(reply)) == ["charts", "style", "webhooks"]
    assert re.search(rf"\[webhooks \d{{4}}-\d\d-\d\d\] {ANSWER}", context(reply))
    assert hook(QUESTION) == hook(source="resume") == {}
    assert len(ids(hook(hook_event_name="SubagentStart"))) == 3


def test_a_prompt_gets_what_is_relevant_once(notes, hook):
    assert hook("write a haiku about autumn") == {}
    assert ids(hook(QUESTION)) == ["webhooks"]
    assert hook(QUESTION) == {}
    assert ids(hook(QUESTION, session_id="../two")) == ["webhooks"]
    notes.update("webhooks", ANSWER + " Or three times.")
    assert "three times" in context(hook(QUESTION))
    assert notes.get("webhooks").usage is None


@pytest.mark.parametrize("source", ["clear", "compact"])
def test_what_the_conversation_has_lost_is_shown_again(notes, hook, source):
    hook(QUESTION)
    assert "webhooks" in ids(hook(source=source))


def test_what_was_shown_takes_no_room_from_the_rest(store, hook):
    store.load({"content": f"{ANSWER} Case {n}. " * 4, "type": "project"} for n in range(8))
    store.load({"content": f"Unrelated filler {n}", "type": "project"} for n in range(100))
    replies = [hook(QUESTION, "--budget", "350") for _ in range(5)]
    shown = [id for reply in replies for id in ids(reply)]
    assert len(shown) == len(set(shown)) == 8
    assert all(count_tokens(context(reply)) <= 350 for reply in replies)
    assert replies[-1] == {}


def test_a_huge_store_gives_a_small_start_that_names_what_is_left_out(store, hook):
    store.load(
        {"content": "😀 long note. " * (20 if n % 2 else 8000), "title": f"T{n}", "type": "project"}
        for n in range(100)
    )
    text = context(hook())
    assert 1000 < count_tokens(text) <= 2000
    assert re.search(r"\n\[t\d+\] .*\n\(\d\d more not shown\)", text)
    assert hook(source="resume") == {}
    widest = context(hook(None, "--budget=99999", session_id="two"))
    assert len(text) < len(widest.encode("utf-16-le")) // 2 <= 10_000


def test_the_project_and_the_session_come_from_the_host(hook, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMP_STORE", f"sqlite:{tmp_path / 'm.db'}")
    for name in ("a", "b"):
        with Memory.open(project=tmp_path / name, session=name) as memory:
            memory.record(name, type="project", id=f"project-{name}")
            memory.record(name, type="project", scope="session", id=f"session-{name}")
    event = {"cwd": str(tmp_path / "a"), "source": "clear"}
    assert sorted(ids(hook(**event, session_id="b"))) == ["project-a", "session-b"]
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "b"))
    assert ids(hook(**event)) == ["project-b"]
    assert ids(hook(None, "--host=codex", **event)) == ["project-a"]
    monkeypatch.setenv("MEMP_PROJECT", "other")
    assert ids(hook(**event)) == []
    assert ids(hook(None, "--project", project_key(tmp_path / "a"), **event)) == ["project-a"]


def test_an_empty_store_and_an_unknown_event_are_silent(store, hook):
    assert hook() == hook(QUESTION) == hook(hook_event_name="Stop") == {}


def test_a_huge_or_broken_prompt_is_still_answered(notes, hook):
    assert ids(hook(f"\ud83d\0 {'. ' * 1_000_000}{QUESTION}")) == ["webhooks"]


@pytest.mark.parametrize(
    ("flags", "stdin", "cause"),
    [
        (["--stale"], START, "unknown flag --stale"),
        (["stray"], START, "unexpected argument"),
        (["--store"], START, "--store needs a value"),
        (["--budget", "lots"], START, "--budget must be a number"),
        (["--budget", "-1"], START, "at least 100"),
        (["--deadline", "nan"], START, "--deadline must be"),
        (["--store", "nope://x"], START, "unknown store scheme"),
        ([], b"", "not a hook event"),
        ([], b"\xff{]", "not a hook event"),
        ([], b"[1]", "not a hook event"),
        ([], b"{}", "no hook_event_name"),
        ([], b'{"hook_event_name": "UserPromptSubmit", "prompt": 3}', "prompt is not text"),
    ],
)
def test_bad_input_warns_and_exits_with_0(memp, flags, stdin, cause):
    done = memp("hook", "--deadline=60", *flags, stdin=stdin)
    assert done.returncode == 0
    assert cause in json.loads(done.stdout)["systemMessage"]


def test_options_before_the_command_work_too(notes, memp):
    done = memp("--project", "shop", "hook", "--stale", stdin=START)
    assert (done.returncode, b"unknown flag --stale" in done.stdout) == (0, True)


def test_a_failed_store_is_told_apart_from_an_empty_one(hook, tmp_path):
    (tmp_path / "m.db").write_bytes(b"not a database" * 100)
    for store in (f"sqlite:{tmp_path}/m.db", f"grpc://unix:{tmp_path}/down", f"{tmp_path}/no/x"):
        assert list(hook(QUESTION, "--store", store)) == ["systemMessage"]


@pytest.mark.parametrize(
    "code", ["raise SystemExit(2)", "import os; os._exit(2)", "import os; os.kill(os.getpid(), 9)"]
)
def test_a_crash_is_reported(plugin, hook, code):
    plugin(code)
    assert "crashed" in hook()["systemMessage"]


def test_what_a_store_prints_is_not_the_reply(plugin, memp):
    plugin("print('starting', flush=True)")
    done = memp("hook", "--deadline=60", stdin=START)
    assert (done.stdout, done.stderr) == (b"", b"starting\n")


@pytest.mark.skipif(os.name != "posix", reason="calls the C library")
def test_the_deadline_holds_in_c_code_that_keeps_the_interpreter_lock(plugin, hook):
    plugin("import ctypes; ctypes.PyDLL(None).sleep(4)")
    assert "within 1 s" in hook(None, "--deadline=1")["systemMessage"]


@pytest.mark.parametrize(
    ("sent", "deadline", "said"), [(b"{", "0.3", b"within 0.3 s"), (START, "60", b"webhooks")]
)
def test_input_that_is_never_closed_does_not_hang_it(notes, sent, deadline, said):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*HOOK, "--deadline", deadline], **pipes) as process:
        process.stdin.write(sent)
        assert process.wait(30) == 0
        assert said in process.stdout.read()


def test_a_closed_output_still_exits_with_0(notes):
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(START)
    assert process.returncode == 0


def test_a_held_lock_costs_one_deadline_and_loses_nothing(notes, hook, tmp_path, memp_home):
    fcntl = pytest.importorskip("fcntl")
    (tmp_path / "notes" / "new.md").write_text("Makes the index stale.")
    with next((memp_home / "locks").iterdir()).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "within 0.5 s" in hook(QUESTION, "--deadline=0.5")["systemMessage"]
    assert ids(hook(QUESTION)) == ["webhooks"]


def test_an_index_that_outlasts_the_deadline_is_finished_all_the_same(hook, tmp_path, memp_home):
    (folder := tmp_path / "big").mkdir()
    for number in range(300):
        (folder / f"n{number}.md").write_text(f"Note {number}")
    assert "within" in hook(None, "--store", str(folder), "--deadline=0.01")["systemMessage"]
    give_up = time.monotonic() + 60
    while not any(b"n299.md" in path.read_bytes() for path in memp_home.glob("cache/*/*.db")):
        assert time.monotonic() < give_up
        time.sleep(0.1)
    assert ids(hook(None, "--store", str(folder)))


def test_it_works_where_there_is_no_fork(notes, hook):
    python = [sys.executable, "-c", WITHOUT_FORK]
    assert ids(hook(QUESTION, python=python)) == ["webhooks"]
    assert hook(QUESTION, python=python) == {}


def test_a_provider_that_cannot_search_is_searched_for_it(core_only, hook):
    core_only.record(ANSWER, type="user", id="webhooks")
    core_only.record("The user prefers short replies.", type="user", id="style")
    assert sorted(ids(hook())) == ["style", "webhooks"]
    assert ids(hook(QUESTION, session_id="two")) == ["webhooks"]
    assert hook("write a haiku about autumn", session_id="three") == {}


@pytest.mark.parametrize("scheme", ["file", "sqlite"])
def test_it_imports_no_heavy_module(memp, tmp_path, monkeypatch, scheme):
    monkeypatch.setenv("MEMP_STORE", f"{scheme}:{tmp_path / 'store'}")
    with Memory.open() as memory:
        memory.record(ANSWER, type="project")
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": QUESTION}).encode()
    python = [sys.executable, "-X", "importtime", "-m", "memory_protocol"]
    done = memp("hook", "--deadline=60", stdin=event, python=python)
    loaded = set(re.findall(r"\| +(\w+)", done.stderr.decode()))
    assert ANSWER.encode() in done.stdout
    assert "sqlite3" in loaded
    assert not loaded & {
        *("click", "rich", "pydantic", "mcp", "grpc", "google", "numpy", "onnxruntime", "yaml"),
        *("jsonschema", "langgraph", "psycopg", "filelock", "asyncio", "argparse", "subprocess"),
    }
