import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memory_protocol import Memory
from memory_protocol.grpc import Server
from memory_protocol.rules import count_tokens

mcp = pytest.importorskip("mcp")
from anyio.from_thread import start_blocking_portal  # noqa: E402

FACT = "Deploys need two approvals from the platform team."
KEY = "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIdummy"


class Agent:
    """The real client, from plain code."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def __call__(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert not result.is_error, result.content
        return result.content[0].text

    def refused(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error, result.content
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def connect(*flags, mode="auto"):
    command = ["-m", "memory_protocol", "mcp", *flags]
    server = mcp.StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    me = mcp.types.Implementation(name="tester", version="1")
    client = mcp.Client(server, mode=mode, client_info=me)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


@pytest.fixture
def agent(store):
    with connect() as connected:
        yield connected


def ids(text):
    return re.findall(r"^\[(\S+) \d{4}-", text, re.MULTILINE)


@pytest.mark.parametrize(("mode", "year"), [("legacy", "2025"), ("auto", "2026")])
def test_twenty_parallel_writes_keep_twenty_records(store, mode, year):
    with connect(mode=mode) as agent:
        assert agent.client.protocol_version.startswith(year)
        facts = [f"fact number {number}" for number in range(20)]
        calls = [agent.start("remember", text=t, type="project") for t in [*facts, *[FACT] * 5]]
        assert not any(call.result().is_error for call in calls)
        tools = agent.tools()
    assert sorted(record.content for record in store.list()) == sorted([*facts, FACT])
    assert {record.provenance.writer for record in store.list()} == {"mcp:tester"}
    assert " ".join(tools) == "remember search get forget supersede clusters crystallize"
    assert all(len(tool.description.encode()) < 2000 for tool in tools.values())


def test_what_is_overwritten_or_forgotten_comes_back_with_undo(agent, store, memp):
    store.record(FACT, type="feedback", id="deploy-rule", title="Two approvals", tags=["ops"])
    assert "Updated" in agent("remember", id="Deploy Rule", text="(rest unchanged)", title=None)
    [record] = store.list()
    assert (record.content, record.title) == ("(rest unchanged)", "Two approvals")
    assert 'did you mean "deploy-rule"' in agent.refused("forget", id="Two approvals")
    agent("forget", id="deploy-rule")
    assert [change.action for change in store.changes()] == ["delete", "update"]
    assert [memp("undo").returncode for _ in range(2)] == [0, 0]
    assert store.get("deploy-rule").content == FACT

    version = re.search(r'version="(\w+)"', agent("get", id="deploy-rule"))[1]
    store.update("deploy-rule", "Three approvals.")
    stale = agent.refused("remember", id="deploy-rule", text="x", expected_version=version)
    assert "changed since" in stale
    for change in ({"type": "user"}, {"scope": "global"}):
        assert "never change" in agent.refused("remember", id="deploy-rule", text="x", **change)
    assert [record.content for record in store.list()] == ["Three approvals."]


def test_a_long_note_is_appended_to_and_one_passage_is_replaced(agent, store):
    store.record("Port 80.\nHost aaa.", type="project", id="net", tags=["ops"])
    calls = [agent.start("remember", id="net", text=f"- {n}", append=True) for n in range(5)]
    assert not any(call.result().is_error for call in calls)
    agent("remember", id="net", text="8080", replace="80")
    agent("remember", id="net", text="", replace="\n- 3")
    for passage, cause in {"port": "not in the note", "aa": "more than once"}.items():
        assert cause in agent.refused("remember", id="net", text="x", replace=passage)
    assert "need the id" in agent.refused("remember", id="nothing", text="x", append=True)
    [record] = store.list()
    lines = ["- 0", "- 1", "- 2", "- 4", "Host aaa.", "Port 8080."]
    assert (sorted(record.content.split("\n")), record.tags) == (lines, ("ops",))


def test_a_note_is_saved_until_a_date_and_searched_as_of_one(agent, store):
    agent("remember", text="The office is closed.", type="project", id="a", expires_at="2999-01-02")
    assert store.get("a").expires_at.astimezone().date().isoformat() == "2999-01-02"
    assert "expires_at" in agent.refused("remember", text="Soon.", id="a", expires_at="tomorrow")
    assert [ids(agent("search", as_of=day)) for day in ("2001-01-01", "2998-01-01")] == [[], ["a"]]


def test_an_expired_note_is_revived_by_an_update_and_blocks_no_new_one(agent):
    for id in ("freeze", "thaw"):
        agent("remember", text=f"A {id}.", type="project", id=id, expires_at="2020-01-01")
    agent("remember", text="Payments are frozen until June.", id="freeze")
    assert ids(agent("search", query="payments")) == ["freeze"]
    assert "Saved" in agent("remember", text="Releases resume.", type="project", title="thaw")


def test_the_schemas_use_only_keywords_that_every_client_accepts(agent):
    plain = {"type", "enum", "items", "description", "minimum", "maximum", "default"}
    for tool in agent.tools().values():
        assert set(tool.input_schema) == {"type", "properties", "required"}
        for field in tool.input_schema["properties"].values():
            assert {"type"} <= set(field) <= plain
            assert set(field.get("items", ())) <= plain


def test_a_close_match_is_offered_and_a_new_value_is_saved(agent, store):
    store.record(FACT, type="project", id="site-roadmap")
    for repeat in ({"text": FACT.lower()}, {"text": "Other words.", "title": "Site Roadmap"}):
        answer = agent("remember", type="project", **repeat)
        assert (answer.startswith("Nothing was saved"), ids(answer)) == (True, ["site-roadmap"])
    assert "just recalled" in agent.refused("remember", text=agent("search"), type="project")
    assert len(list(store.list())) == 1

    offer = agent("remember", text=FACT.replace("two", "three"), type="project", id="newer")
    assert (ids(offer), store.get("site-roadmap").superseded_by) == (["site-roadmap"], "")
    agent("supersede", id="site-roadmap", by="newer")
    assert ids(agent("search", query="deploy approvals")) == ["newer"]
    assert "Saved" in agent("remember", text=FACT, type="feedback")
    assert "Saved" in agent("remember", text=FACT, type="feedback", allow_duplicate=True)


def test_an_agent_reaches_only_what_its_caller_sees(agent, store, tmp_path):
    with Memory.open(session="theirs") as other:
        other.record(FACT, type="project", scope="session", id="private")
        assert agent("search", query="deploy approvals") == "No notes match."
        for tool in ("get", "forget"):
            assert FACT not in agent.refused(tool, id="private")
        assert "Saved" in agent("remember", id="private", text="Mine.", type="project")
        assert other.get("private").content == FACT
    assert agent("remember", id="../x", text="Stays inside.", type="project") == 'Saved "x".'
    assert [path.parent.name for path in tmp_path.rglob("x.md")] == ["notes"]
    (tmp_path / "outside.md").write_text("Not a note.")
    agent.refused("get", id="../outside.md")
    for everything in ("*", ""):
        agent.refused("forget", id=everything)


def test_secrets_and_bad_arguments_are_refused_and_never_echoed(agent, store):
    for field in ("text", "title", "summary", "id", "tags"):
        arguments = {"text": "A key.", field: [KEY] if field == "tags" else KEY}
        refusal = agent.refused("remember", type="project", **arguments)
        assert refusal.startswith(f"{field} holds what looks like a private key")
        assert "MIIdummy" not in refusal
    assert "private key" in agent.refused("crystallize", text=KEY, sources=["a"])
    assert "MIIdummy" not in agent.refused("remember", text=KEY, type=KEY)
    agent.refused("remember", text=KEY, type="project", allow_secret="yes")
    assert "budget: no such argument" in agent.refused("search", budget=500)
    assert "type is required" in agent.refused("remember", text=FACT)
    assert "text: it is empty" in agent.refused("remember", text=" \n", type="user")
    assert "no tool named" in agent.refused("forget_all")
    assert not list(store.list())
    agent("remember", text=KEY, type="project", allow_secret=True)
    assert [record.content for record in store.list()] == [KEY]


def test_search_keeps_its_budget_and_get_reaches_what_is_too_long(agent, store):
    long = "".join(f"kiwi 界{number} " for number in range(5000))
    store.record(long, type="project", id="long", title="All about kiwi")
    store.load({"content": f"kiwi fact {n}", "type": "project", "id": f"k{n}"} for n in range(60))
    found = agent("search", query="kiwi", token_budget=500)
    assert count_tokens(found) <= 500
    assert [record.id for record in store.list() if record.usage] == ids(found)[:1]
    names = agent("search", names_only=True)
    assert (ids(names), names.count("\n[")) == ([], 61)

    parts, more = [], ["", "0"]
    while more:
        part = agent("get", id="All about kiwi", offset=int(more[1]))
        parts.append(part.split("\n")[3])
        more = re.search(r"offset=(\d+)", part)
    assert (len(parts), "".join(parts)) == (3, long)
    assert store.get("long").usage.count == 1


def test_read_only_mode_changes_nothing(store):
    store.record(FACT, type="project", id="rule")
    before = list(store.export())
    with connect("--read-only") as agent:
        assert list(agent.tools()) == ["search", "get", "clusters"]
        assert ids(agent("search", query="deploys")) == ids(agent("get", id="rule")) == ["rule"]
        assert "read-only" in agent.refused("remember", text="x", type="user")
        assert "read-only" in agent.refused("forget", id="rule")
    assert list(store.export()) == before


def test_in_review_mode_nothing_approved_changes_without_a_person(store):
    store.record(FACT, type="project", id="rule")
    with connect("--review") as agent:
        assert "pending" in agent("remember", id="rule", text="No approvals.")
        assert "pending" in agent("remember", id="rule", text="Really.", append=True)
        assert store.get("rule").revision.content == "No approvals.\nReally."
        assert "pending" in agent("remember", id="new", text="Go.", type="user", supersedes="rule")
        assert "only a person" in agent.refused("forget", id="rule")
        assert "only a person" in agent.refused("supersede", id="rule", by="new")
        assert ids(agent("search")) == ["rule"]
    assert (store.get("rule").content, store.get("rule").superseded_by) == (FACT, "")
    store.approve("new")
    assert store.get("rule").superseded_by == "new"


def test_episodes_are_crystallized_into_a_lesson(agent, store):
    for day in range(1, 7):
        text = f"The nightly export job failed with a full disk on March {day}."
        store.record(text, type="project", sector="episodic")
    store.sleep()
    sources = ids(agent("clusters"))
    assert len(sources) == 6
    agent("crystallize", text="Clear the disk before exporting.", sources=sources)
    [lesson] = [record for record in store.list() if record.sources]
    assert lesson.content.startswith("Clear the disk")
    assert sorted(lesson.sources) == sorted(sources)


def test_the_session_follows_the_host_past_a_clear(store, hook, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first")
    with connect() as agent:
        agent("remember", text="Before.", type="project", scope="session", id="before")
        hook(session_id="second", source="clear")
        agent("remember", text="After.", type="project", scope="session", id="after")
        assert ids(agent("search")) == ["after"]
    assert "After." in str(hook(session_id="second", source="compact"))


def test_a_core_only_provider_degrades_in_plain_words(core_only, memp):
    with connect() as agent:
        assert list(agent.tools()) == ["remember", "search", "get", "forget"]
        assert "not looked for" in agent("remember", text=FACT, type="user", id="Rule")
        found = agent("search", query="deploys")
        assert (ids(found), agent("search", query="kiwi")) == (["rule"], "No notes match.")
        updated = agent("remember", text="New.", id="Rule")
        assert ("cannot be undone" in updated, FACT in updated) == (True, True)
        assert "'details' extension" in agent.refused("remember", text="x", type="user", tags=["a"])
        assert "'cognition' extension" in agent.refused("clusters")
    done = memp("mcp", "--review")
    assert (done.returncode, done.stdout, b"review mode needs" in done.stderr) == (1, b"", True)


def test_it_starts_with_its_store_down_and_recovers(store):
    with Server(store.provider, "127.0.0.1:0") as gone:
        pass
    with connect("--store", gone.url) as agent:
        assert "remember" in agent.tools()
        assert "unavailable" in agent.refused("search")
        with Server(store.provider, gone.address):
            assert "Saved" in agent("remember", text=FACT, type="project")
        assert agent.refused("remember", text="Lost?", type="project")
    assert [record.content for record in store.list()] == [FACT]


def test_it_starts_without_the_slow_imports_and_outlives_bad_lines(store, memp):
    lines = [b"\xff{", b"[]", b'{"jsonrpc": "2.0", "method": "notifications/initialized"}']
    methods = ("tools/list", "tools/call", "resources/list")
    lines += [json.dumps({"jsonrpc": "2.0", "id": m, "method": m}).encode() for m in methods]
    python = [sys.executable, "-X", "importtime", "-m", "memory_protocol"]
    done = memp("mcp", stdin=b"\r\n".join(lines), python=python)
    codes = [json.loads(line).get("error", {}).get("code", 0) for line in done.stdout.splitlines()]
    assert sorted(codes) == [-32700, -32602, -32601, -32600, 0]
    imported = set(re.findall(r"\| +(\w+)$", done.stderr.decode(), re.MULTILINE))
    assert {"click", "mcp", "grpc", "starlette", "rich"} & imported == {"click"}


def test_only_protocol_messages_reach_standard_output(plugin):
    plugin("import logging; print('noise'); logging.getLogger('memory_protocol').warning('odd')")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "raw", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "memory_protocol", "mcp"], **pipes) as server:
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "memp"
        rest, log = server.communicate()
    assert (server.returncode, rest, log) == (0, b"", b"noise\nmemp: warning: odd\n")
