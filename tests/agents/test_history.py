"""`memp ingest`, capture and `memp conversations`. What must not be kept says NEVER."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import pytest
from click.testing import CliRunner

from memory_protocol import Memory
from memory_protocol._agents.host import conversations_dir
from memory_protocol._cli import main
from memory_protocol._client.mounts.configuration import HISTORY, url_of

SAMPLES = Path(__file__).with_name("transcripts")
CLAUDE = SAMPLES / "claude-code.jsonl"
DECISION = "We decided on Kafka for order events, wegen der Größe."
TURNS = [
    f"User: {DECISION}",
    "Assistant: Noted: Kafka it is.",
    "Summary: The queue for orders was chosen.",
    "User: Thanks, that is all.",
]
KEY = "ghp_" + "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Jf5Gs0PaYe7Ui"


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.output


def kept(project="/work/shop"):
    with Memory.open(url_of(HISTORY), project=project) as memory:
        return sorted(memory.list(), key=lambda record: record.created_at)


def contents(project="/work/shop"):
    return [record.content for record in kept(project)]


@pytest.fixture
def captured(hook):
    """Sends an event, and waits for the process that stores it."""

    def send(prompt=None, *flags, **event):
        (report := conversations_dir() / "capture-claude-code").unlink(missing_ok=True)
        reply = hook(prompt, "--capture", "--project=/work/shop", *flags, **event)
        deadline = time.monotonic() + 60
        while not report.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return reply

    run("install", "claude-code", "--capture")
    return send


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_only_what_was_typed_answered_and_summarized_is_kept(sample, tmp_path, encoding, newline):
    (copy := tmp_path / "chats" / "any name").parent.mkdir()
    copy.write_text(sample.read_text("utf-8"), encoding, newline=newline)
    (tmp_path / ".project_root").write_text("/work/shop")
    assert "Kept 4 new turns from 1 conversation." in run("ingest", copy)
    assert "Kept 0 new turns" in run("ingest", copy)
    assert contents() == TURNS
    assert kept()[0].created_at == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert DECISION in run("recall", "Kafka", "--project=/work/shop")
    assert "Kafka" not in run("recall", "Kafka", "--project=/work/blog")


def test_opencodes_database_is_read_without_its_subagents(tmp_path):
    messages = json.loads((SAMPLES / "opencode.json").read_bytes())["messages"]
    with closing(sqlite3.connect(path := tmp_path / "opencode.db")) as database, database:
        database.executescript("""
            CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data);
            INSERT INTO session VALUES ('a', NULL, '/work/shop', 1), ('b', 'a', '/work/shop', 2);
        """)
        for id, (session, message) in enumerate((s, m) for s in "ab" for m in messages):
            row = (id, session, id, json.dumps(message["info"]))
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
            parts = [(id, json.dumps(part)) for part in message["parts"]]
            database.executemany("INSERT INTO part VALUES (NULL, ?, ?)", parts)
    before = path.read_bytes()
    run("ingest", path)
    assert (contents(), path.read_bytes()) == (TURNS, before)


def test_a_damaged_line_or_a_wrong_file_is_named_and_the_rest_is_kept(tmp_path):
    lines = CLAUDE.read_text("utf-8").splitlines()
    odd = '{"type": "user", "message": {"content": [7, {"type": []}]}, "timestamp": {}}'
    (damaged := tmp_path / "a").write_text("\n".join(["\0\0", odd, *lines, '{"ty']), "utf-8")
    (other := tmp_path / "b").write_text('{"content": "A record."}')
    said = run("ingest", other, tmp_path / "c", damaged, status=1)
    assert f"on line 1, {len(lines) + 3}" in said
    assert (f"{other} holds no conversation" in said, "No such file" in said) == (True, True)
    assert contents() == TURNS


def test_a_named_store_takes_them_instead(store, memp_home):
    run("ingest", CLAUDE)
    assert sorted(record.content for record in store.list()) == sorted(TURNS)
    assert not (memp_home / "history.db").exists()


def test_a_turn_is_captured_masked_and_recalled_for_other_conversations_only(
    captured, hook, memp_home
):
    question = "which queue did we decide on for order events, Kafka?"
    assert captured(f"{DECISION} Use {KEY}") == {}
    assert captured(hook_event_name="Stop", last_assistant_message="Noted: Kafka it is.") == {}
    summary = "<analysis>NEVER</analysis><summary>The queue for orders was chosen.</summary>"
    captured(hook_event_name="PostCompact", compact_summary=summary)
    assert contents() == [f"{TURNS[0]} Use [secret removed]", *TURNS[1:3]]
    assert hook(question, "--project=/work/shop") == {}
    assert DECISION in str(hook(question, "--project=/work/shop", session_id="two"))
    assert hook(None, "--project=/work/shop", session_id="three") == {}
    assert hook(question, "--project=/work/blog", session_id="four") == {}
    assert (memp_home / "history.db").stat().st_mode & 0o077 == 0
    assert "/history.db*" in (memp_home / ".gitignore").read_text()


def test_the_events_and_the_transcript_make_one_conversation(captured):
    ending = {"hook_event_name": "Stop", "session_id": "c1", "transcript_path": str(CLAUDE)}
    captured(DECISION, session_id="c1")
    captured(**ending, last_assistant_message="Any time.")
    run("ingest", CLAUDE)
    assert sorted(contents()) == sorted([*TURNS, "Assistant: Any time."])


def test_without_the_flag_nothing_is_kept(hook, memp_home):
    run("install", "claude-code")
    assert hook(hook_event_name="Stop", transcript_path=str(CLAUDE)) == hook(DECISION) == {}
    assert not (memp_home / "history.db").exists()


def test_a_store_that_is_locked_or_broken_does_not_touch_the_turn(captured, hook, memp_home):
    ending = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
    captured(DECISION)
    with closing(sqlite3.connect(memp_home / "history.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert hook(None, "--capture", "--project=/work/shop", **ending) == {}
    while len(kept()) < 2:
        time.sleep(0.05)
    (memp_home / "config.toml").write_text(f"[mounts]\nhistory = 'sqlite:{CLAUDE}/history.db'")
    assert captured(**ending) == {}
    assert "the latest capture failed" in run("status")


def test_conversations_never_go_to_a_repository_or_a_server(captured, tmp_path):
    (tmp_path / ".git").mkdir()
    for flag in (f"--store={tmp_path / 'notes'}", "--store=grpc://127.0.0.1:1", "--scope=project"):
        run("install", "codex", "--capture", flag, "--dry-run", status=1)
    captured(DECISION, f"--store={tmp_path / 'notes'}")
    assert (contents(), list(tmp_path.rglob("*.md"))) == (TURNS[:1], [])


def test_a_conversation_is_erased_for_good(captured, memp_home):
    run("ingest", CLAUDE)
    captured("Something else entirely.", session_id="c2")
    listed = json.loads(run("conversations", "list", "--json"))["conversations"]
    assert [(one["id"], one["turns"]) for one in listed] == [("c1", 4), ("c2", 1)]
    assert "no conversation has the id" in run("conversations", "erase", "c3", status=1)
    assert run("conversations", "erase", "c1") == "Erased 4 turns.\n"
    captured(hook_event_name="Stop", session_id="c1", transcript_path=str(CLAUDE))
    assert contents() == ["User: Something else entirely."]
    assert not any(b"afka" in path.read_bytes() for path in memp_home.glob("history.db*"))


def test_what_has_been_kept_long_enough_is_deleted_in_every_project(captured, memp_home):
    with Memory.open(url_of(HISTORY), project="/work/blog") as memory:
        old = {"role": "user", "content": "An old zebra.", "created_at": "2020-01-01T00:00:00Z"}
        memory.ingest(
            [old], conversation="old", expires_at=datetime.now(UTC) + timedelta(seconds=1)
        )
    time.sleep(1)
    captured(DECISION, "--keep-days=7")
    assert (kept()[0].expires_at - datetime.now(UTC)).days == 6
    assert not any(b"zebra" in path.read_bytes() for path in memp_home.glob("history.db*"))


def test_an_erased_conversation_is_not_ingested_again_however_long_after(hook):
    run("ingest", CLAUDE)
    run("conversations", "erase", "c1")
    for note in conversations_dir().iterdir():
        os.utime(note, (0, 0))
    hook()
    assert ("which you erased" in run("ingest", CLAUDE), contents()) == (True, [])


def test_what_capture_kept_out_of_a_repository_is_listed_and_erased(
    captured, tmp_path, monkeypatch
):
    (tmp_path / ".git").mkdir()
    monkeypatch.setenv("MEMP_STORE", str(tmp_path / "notes"))
    captured(DECISION, session_id="c1")
    assert "Kafka" in run("conversations", "list")
    assert (run("conversations", "erase", "c1"), contents()) == ("Erased 1 turn.\n", [])


def test_capture_is_refused_where_nothing_would_search_it():
    assert "--store" in run("install", "codex", "--capture", "--namespace=work", status=1)


def test_a_chat_of_an_unknown_project_is_not_filed_under_this_one(tmp_path, monkeypatch):
    chat, sample = tmp_path / "chat", (SAMPLES / "gemini.jsonl").read_text("utf-8")
    chat.write_text(sample, "utf-8")
    monkeypatch.chdir(tmp_path)
    assert "give --project" in run("ingest", chat, status=1)
    assert "Kept 4" in run("ingest", chat, "--project=/work/shop")
    chat.write_text(sample.replace('"0f"', f'"{sha256(os.getcwdb()).hexdigest()}"'), "utf-8")
    run("ingest", chat)
    assert contents(tmp_path) == TURNS


def test_a_line_cut_inside_a_character_spoils_no_other(tmp_path):
    cut = '{"type": "user", "text": "→'.encode()[:-1]
    (path := tmp_path / "a").write_bytes(cut + b"\n" + CLAUDE.read_bytes() + cut)
    assert "not UTF-8" not in run("ingest", path)
    assert contents() == TURNS


@pytest.mark.parametrize(
    ("text", "is_summary"),
    [
        ("Run it as tool <command-name> [flags]. Never deploy on Fridays.", False),
        ("Its usage is tool <command-args> and no more.", False),
        ("1. Logs fold under\n<summary>Logs</summary>\n2. Kafka was chosen.", True),
    ],
)
def test_a_hosts_tag_that_is_only_spoken_of_cuts_nothing(tmp_path, text, is_summary):
    row = {"type": "user", "cwd": "/work/shop", "message": {"content": text}}
    (path := tmp_path / "a").write_text(json.dumps(row | {"isCompactSummary": is_summary}))
    run("ingest", path)
    assert [content.partition(": ")[2] for content in contents()] == [text]
