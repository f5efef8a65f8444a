"""The four real clients, each in a scratch home, talking to a mock model."""

import json
import time
from itertools import pairwise

import pytest

from .mock_model import Call
from .real_clients import CLIENTS

pytestmark = pytest.mark.full
RULE = "Antworte immer kurz und höflich."
NOTE = "Payment webhooks can arrive twice, so each handler stores the event id."
QUESTION = "why do payment webhooks arrive twice?"


def text(request):
    return json.dumps(request, ensure_ascii=False)


@pytest.mark.parametrize("client", CLIENTS)
def test_after_one_command_notes_reach_the_model_and_it_can_save_one(person, client):
    person.memp("record", RULE, "--type=feedback", "--scope=global")
    person.memp("install", client, "--yes")
    saving = Call("remember", {"text": "The queue is Kafka.", "type": "project", "id": "queue"})
    first, second = person.says(client, "Hello.", saving, "Saved.", folder=person.shop / "src")
    assert (text(first).count(RULE), "Saved" in text(second)) == (1, True)
    assert "Kafka" in person.memp("get", "queue")

    person.memp("record", NOTE, "--type=project")
    [request] = person.says(client, QUESTION, resume=True, folder=person.shop / "src")
    assert (text(request).count(RULE), text(request).count(NOTE)) == (1, 1)

    person.memp("uninstall", client, "--yes")
    assert "memp" not in text(person.says(client, QUESTION)).replace(str(person.home), "")


@pytest.mark.parametrize(
    ("client", "delegation"),
    [
        ("claude-code", Call("Agent", {"description": "Look", "prompt": "Look around."})),
        ("codex", Call("spawn_agent", {"message": "Look around."})),
        (
            "opencode",
            Call(
                "task",
                {"description": "Look", "prompt": "Look around.", "subagent_type": "general"},
            ),
        ),
    ],
)
def test_a_subagent_gets_the_standing_rules(person, client, delegation):
    person.memp("record", RULE, "--type=feedback")
    person.memp("install", client, "--yes")
    # Codex does not wait for its subagent.
    waiting = (
        [Call("exec_command", {"cmd": "sleep 8", "yield_time_ms": 9000})] * 2
        if client == "codex"
        else []
    )
    requests = map(text, person.says(client, "Delegate it.", delegation, *waiting))
    subagents = [request for request in requests if "Delegate it." not in request]
    assert subagents
    assert all(RULE in request for request in subagents)


def test_claude_codes_own_notes_are_found_by_all_and_its_index_is_not_sent_twice(person):
    person.says("claude-code", "Hello.")
    [project] = (person.home / ".claude" / "projects").iterdir()
    (folder := project / "memory").mkdir(exist_ok=True)
    (folder / "webhooks.md").write_text(f"---\nname: Webhooks\ntype: project\n---\n{NOTE}\n")
    (folder / "MEMORY.md").write_text(
        "- [Webhooks](webhooks.md) — retries\n\nUse pnpm, never npm, to install.\n"
    )
    person.memp("install", "--yes")
    assert NOTE not in text(person.says("claude-code", "Hello."))
    [request] = person.says("claude-code", "do I use pnpm or npm to install?")
    assert text(request).count("Use pnpm, never npm") == 1
    for client in ("claude-code", "codex"):
        assert text(person.says(client, QUESTION)).count(NOTE) == 1


def test_installed_at_both_scopes_each_note_comes_once(person):
    person.memp("record", RULE, "--type=feedback")
    person.memp("install", "claude-code", "--yes")
    person.memp("install", "claude-code", "--yes", "--scope=project")
    assert text(person.says("claude-code", "Hello.")).count(RULE) == 1


DECISION = "We decided to send order events through Kafka, never RabbitMQ."
TRANSCRIPTS = {
    "claude-code": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/*/*/*/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*",
    "opencode": ".local/share/opencode/opencode.db",
}
LATER = "what did we decide to send order events through, Kafka or RabbitMQ?"


def conversations(person, turns):
    """Waits for capture, which no client does."""
    deadline = time.monotonic() + 60
    while True:
        listed = json.loads(person.memp("conversations", "list", "--json"))["conversations"]
        if sum(one["turns"] for one in listed) >= turns or time.monotonic() > deadline:
            return listed


def history(person):
    store = f"sqlite:{person.home}/.local/share/memory-protocol/history.db"
    records = map(json.loads, person.memp("export", "--store", store).splitlines())
    return sorted(record["content"] for record in records if "content" in record)


@pytest.mark.parametrize(("monday", "friday"), [*pairwise([*CLIENTS, "claude-code"])])
def test_what_one_client_was_told_another_knows_in_that_project_only(person, monday, friday):
    person.memp("record", RULE, "--type=feedback")
    person.memp("install", "--yes", "--capture")
    person.says(monday, DECISION, Call("search", {"query": "Antworte"}), "Understood.")
    assert [one["turns"] for one in conversations(person, 2)] == [2]
    captured = history(person)
    assert [turn.replace('"', "") for turn in captured] == [
        "Assistant: Understood.",
        f"User: {DECISION}",
    ]

    transcripts = [path for path in person.home.glob(TRANSCRIPTS[monday]) if path.is_file()]
    assert "Kept 0 new turns from 1 conversation" in person.memp("ingest", *transcripts)
    assert DECISION in text(person.says(friday, LATER))
    assert DECISION not in text(
        person.says(friday, LATER, folder=person.repository(person.home / "blog"))
    )


def test_claude_codes_summary_is_captured_and_its_rules_come_again(person):
    person.memp("record", RULE, "--type=feedback")
    person.memp("install", "claude-code", "--yes", "--capture")
    person.says("claude-code", DECISION, "Understood.")
    summary = "<analysis>Thinking.</analysis><summary>A queue was chosen.</summary>"
    person.says("claude-code", "/compact", summary, resume=True)
    assert text(person.says("claude-code", "Go on.", "Gone on.", resume=True)).count(RULE) == 1
    conversations(person, 5)
    assert [turn for turn in history(person) if "Summary" in turn] == [
        "Summary: A queue was chosen."
    ]
