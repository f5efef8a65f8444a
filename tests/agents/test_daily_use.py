"""What happens to someone who installs memp and then works, through the installed commands."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory_protocol import Memory
from memory_protocol.rules import count_tokens

QUESTION = "why do payment webhooks arrive twice?"
ANSWER = "Payment webhooks can arrive twice, so each handler stores the event id."


def git(*arguments):
    person = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *person, *arguments], check=True, capture_output=True)


def said(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    (folder := tmp_path / "shop" / "src").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    git("init", "-b", "main")
    return folder.parent


@pytest.fixture
def claude_folder(home, shop):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    folder.mkdir(parents=True)
    (folder / "webhooks.md").write_text(f"---\nname: Webhooks\ntype: project\n---\n{ANSWER}\n")
    return folder


@pytest.fixture
def install(memp, home):
    """Installs for Claude Code, and returns the flags of its hook."""

    def run(*flags):
        done = memp("install", "claude-code", "--json", *flags)
        changes = {c["place"]: c["after"] for c in json.loads(done.stdout)["changes"]}
        arguments = changes["hooks.SessionStart"]["args"]
        return arguments[arguments.index("hook") + 1 :]

    return run


@pytest.fixture
def call(memp):
    def run(tool, *flags, **given):
        params = {"name": tool, "arguments": given}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        reply = json.loads(memp("mcp", *flags, stdin=json.dumps(request).encode()).stdout)
        return reply["result"]["content"][0]["text"]

    return run


@pytest.mark.parametrize("as_store", [False, True])
def test_claude_codes_notes_are_found_in_their_project_alone(
    claude_folder, shop, install, hook, call, tmp_path, as_store
):
    flags = install(*(["--store", str(claude_folder)] if as_store else []))
    assert hook(None, *flags) == {}  # Claude Code loads its index by itself.
    assert ANSWER in said(hook(None, *flags, "--host=codex", session_id="two"))
    assert ANSWER in said(hook(QUESTION, *flags, cwd=str(shop / "src")))
    assert ANSWER in call("search", *flags, query="webhooks")
    assert hook(QUESTION, *flags, cwd=str(tmp_path), session_id="three") == {}


def test_what_claude_code_loads_from_its_index_is_not_sent_to_it_again(
    claude_folder, install, hook
):
    early, late = "Use pnpm, never npm, to install.", "Sales charts are on the wall screen."
    filler = "".join(f"Line {number}.\n" for number in range(200))
    (claude_folder / "MEMORY.md").write_text(f"# A\n{early}\n# B\n{filler}# C\n{late}\n")
    install()
    assert hook("do I use pnpm or npm to install?") == {}
    assert early in said(hook("do I use pnpm or npm to install?", "--host=codex"))
    assert late in said(hook("where are the sales charts?"))


def test_a_personal_note_stays_out_of_the_teams_folder(shop, install, call):
    flags = install("--scope=project", "--store=notes")
    call("remember", *flags, text="I am new to Go.", type="user")
    call("remember", *flags, text=ANSWER, type="project")
    shared = "".join(path.read_text() for path in (shop / "notes").glob("*.md"))
    assert (ANSWER in shared, "new to Go" in shared) == (True, False)
    assert "new to Go" in call("search", *flags)


@pytest.mark.parametrize("host_names_its_project", [True, False])
def test_a_relative_store_is_the_same_after_cd(
    shop, hook, call, monkeypatch, host_names_its_project
):
    with Memory.open("notes") as memory:
        memory.record(ANSWER, type="project")
    if host_names_its_project:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    monkeypatch.chdir("src")
    assert ANSWER in said(hook(QUESTION, "--store=notes", cwd=str(shop / "src")))
    assert ANSWER in call("search", "--store=notes")


def test_a_note_that_was_only_named_comes_when_it_is_asked_for(store, hook):
    store.record("Deploys wait for the morning. " * 6, type="feedback", pinned=True)
    store.record(ANSWER * 3, type="project", id="webhooks")
    start = said(hook(None, "--budget=130"))
    assert ("webhooks" in start, ANSWER * 3 in start) == (True, False)
    assert ANSWER * 3 in said(hook(QUESTION))


@pytest.mark.parametrize("how", ["branch", "truncation"])
def test_what_a_rewind_took_back_is_shown_again_and_nothing_else(store, hook, tmp_path, how):
    def turn(prompt, id, parent):
        text = said(hook(prompt, transcript_path=str(transcript)))
        rows = [{"parentUuid": parent, "type": "user", "uuid": id}]
        rows.append({"parentUuid": id, "type": "assistant", "uuid": f"{id}-answer"})
        with transcript.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return text

    transcript, charts = tmp_path / "transcript.jsonl", "Sales charts are on the wall screen."
    store.load({"content": text, "type": "project"} for text in (ANSWER, charts))
    assert charts in turn("where are the sales charts?", "one", None)
    first_turn = transcript.read_text()
    assert ANSWER in turn(QUESTION, "two", "one-answer")
    assert turn(QUESTION, "three", "two-answer") == ""
    if how == "branch":
        turn("never mind", "four", "one-answer")
    else:
        transcript.write_text(first_turn)
    assert ANSWER in turn(QUESTION, "five", "four-answer" if how == "branch" else "one-answer")
    assert turn("where are the sales charts?", "six", "five-answer") == ""
    assert turn(QUESTION, "seven", "six-answer") == ""


def test_two_hooks_for_one_event_show_each_note_once(store, hook):
    store.record(ANSWER, type="project")
    with ThreadPoolExecutor(2) as pool:
        assert sorted(ANSWER in said(reply) for reply in pool.map(hook, [QUESTION] * 2)) == [0, 1]


def test_a_subagent_gets_the_standing_rules_and_gemini_its_prompts_note(store, hook):
    store.record(ANSWER, type="feedback")
    earlier = "<hook_context>&lt;memp-memory&gt;Lunch is at noon.</hook_context>\n\n"
    reply = hook(earlier + QUESTION, "--host=gemini", hook_event_name="BeforeAgent")
    assert (reply["hookSpecificOutput"]["hookEventName"], ANSWER in said(reply)) == (
        "BeforeAgent",
        True,
    )
    assert ANSWER in said(hook(hook_event_name="SubagentStart"))


def test_a_prompt_that_matches_a_superseded_note_gets_its_successor(store, hook):
    store.record(ANSWER, type="project", id="old")
    store.record("The gateway now drops repeats for us.", type="project", supersedes="old")
    text = said(hook(QUESTION))
    assert ("drops repeats" in text, ANSWER in text) == (True, False)


def test_two_branches_that_each_add_a_note_merge_cleanly(shop, install, call):
    install("--scope=project", "--store=notes")
    for branch, text in {
        "main": ANSWER,
        "a": "The queue is Kafka.",
        "b": "We host in Oslo.",
    }.items():
        git("checkout", *(["-b", branch, "main"] if branch != "main" else ["--orphan", "main"]))
        call("remember", text=text, type="project")
        git("add", "-A")
        git("commit", "-m", branch)
    git("merge", "a")
    assert all(word in call("search") for word in ("webhooks", "Kafka", "Oslo"))


def test_a_correction_and_prose_about_passwords_are_saved(store, call):
    store.record("Use npm to install packages in this repository.", type="feedback")
    correction = "Do not use npm to install packages in this repository."
    for text in (correction, "The password is base64-encoded in the config"):
        assert call("remember", text=text, type="feedback").startswith("Saved")


def test_waiting_reviews_and_a_mount_that_is_down_are_told_once_a_conversation(
    hook, call, memp_home, tmp_path
):
    (memp_home / "config.toml").write_text(f"[mounts]\nvault = '{tmp_path / 'gone'}'\n")
    assert "The mount vault is down" in hook()["systemMessage"]
    assert "The mount vault is down" in call("remember", "--review", text=ANSWER, type="user")
    assert hook("hello") == {
        "systemMessage": "memp: Notes wait for your review: see `memp list --pending`."
    }
    assert hook("hello") == hook(source="compact") == {}
    assert "review" in hook("hello", session_id="two")["systemMessage"]


def test_status_says_what_is_wired_in_and_what_it_has_cost(shop, store, hook, memp, home):
    def agents():
        return {a["name"]: a for a in json.loads(memp("status", "--json").stdout)["agents"]}

    store.record(ANSWER, type="project")
    (home / ".gemini").mkdir()
    for name in ("claude-code", "opencode"):
        memp("install", name)
    cost = count_tokens(said(hook(QUESTION, "--host=opencode")))
    hook("hello", "--host=opencode")
    states = {
        name: (a["hooks"], a["tools"], a["runs"], a["tokens"]) for name, a in agents().items()
    }
    assert states["opencode"] == (True, True, 2, cost)
    assert (states["claude-code"], states["codex"]) == ((True, True, 0, 0), (False, False, 0, 0))
    shown = memp("status").stdout.decode()
    assert re.search(rf"opencode +wired in .* last ran \d.* {cost} tokens in 2 runs", shown)
    assert "not wired in (`memp install gemini`)" in shown

    (home / ".claude.json").write_text(
        '{"mcpServers": {"memp": {"command": "/gone/memp", "args": ["mcp"]}}}'
    )
    (home / ".gemini" / "settings.json").write_text("{")
    moved, unreadable = (agents()[name]["problem"] for name in ("claude-code", "gemini"))
    assert "/gone/memp, which is not there" in moved
    assert "`memp install claude-code`, with the options that you gave before" in moved
    assert "not valid JSON" in unreadable
