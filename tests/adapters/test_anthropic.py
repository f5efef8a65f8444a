import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from memory_protocol import AsyncMemory

anthropic = pytest.importorskip("anthropic")
from anthropic.lib.tools import ToolError  # noqa: E402

from memory_protocol.adapters.anthropic import AsyncMemoryTool, MemoryTool  # noqa: E402

PATH = "/memories/people/ann.md"
ASKED = {"model": "scripted", "max_tokens": 99, "messages": [{"role": "user", "content": "Hi"}]}
COMMANDS = [
    {"command": "view", "path": "/memories"},
    {"command": "create", "path": PATH, "file_text": "Likes tea.\n"},
    {"command": "str_replace", "path": PATH, "old_str": "tea", "new_str": "green tea"},
    {"command": "insert", "path": PATH, "insert_line": 0, "insert_text": "# Ann\n"},
    {"command": "rename", "old_path": "/memories/people", "new_path": "/memories/users"},
    {"command": "view", "path": PATH},
    {"command": "view", "path": "/memories/users/ann.md", "view_range": [2, 2]},
]


class ScriptedApi(BaseHTTPRequestHandler):
    """The Messages API, whose model gives each of `COMMANDS` and then stops."""

    def do_POST(self):
        step = len(self.server.asked)
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        block, stop = {"type": "text", "text": "Done."}, "end_turn"
        if step < len(COMMANDS):
            stop = "tool_use"
            block = {"type": stop, "id": f"t{step}", "name": "memory", "input": COMMANDS[step]}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps(message | {"content": [block], "stop_reason": stop, "usage": usage}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), ScriptedApi) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        server.options = {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "none"}
        server.asked = []
        yield server
        server.shutdown()


@pytest.mark.parametrize("awaited", [False, True])
def test_the_tool_runner_keeps_its_files_as_notes(memory, url, api, awaited):
    async def run():
        async with (
            AsyncMemory.open(url, project="app") as shared,
            anthropic.AsyncAnthropic(**api.options) as client,
        ):
            tool = AsyncMemoryTool(shared.for_user("ann"))
            await client.beta.messages.tool_runner(tools=[tool], **ASKED).until_done()

    if awaited:
        asyncio.run(run())
    else:
        with anthropic.Anthropic(**api.options) as client:
            tool = MemoryTool(memory.for_user("ann"))
            client.beta.messages.tool_runner(tools=[tool], **ASKED).until_done()

    assert api.asked[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    results = [asked["messages"][-1]["content"][0] for asked in api.asked[1:]]
    assert [n for n, result in enumerate(results) if result.get("is_error")] == [5]
    assert results[-1]["content"].endswith(":\n     2\tLikes green tea.")
    assert (
        "/memories/users/ann.md\n# Ann\nLikes green" in memory.for_user("ann").context("tea").text
    )
    assert MemoryTool(memory.for_user("bob")).call(COMMANDS[0]) == "Files in /memories: 0"


@pytest.fixture
def tool(memory):
    tool = MemoryTool(memory)
    tool.call({"command": "create", "path": PATH, "file_text": "tea, tea"})
    return tool


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ({"command": "view", "path": "/memories/../notes"}, "must be inside"),
        ({"command": "view", "path": "/memories-2"}, "must be inside"),
        ({"command": "view", "view_range": [1]}, "two line numbers"),
        ({"command": "create", "file_text": "x"}, "already exists"),
        ({"command": "create", "path": "/memories/people", "file_text": "x"}, "already exists"),
        ({"command": "create"}, "missing"),
        ({"command": "str_replace", "old_str": "tea", "new_str": ""}, "2 times"),
        ({"command": "str_replace", "old_str": "", "new_str": "x"}, "not in the file"),
        ({"command": "insert", "insert_line": 5, "insert_text": "x"}, "within 0 to 1"),
        (
            {
                "command": "insert",
                "insert_line": 0,
                "insert_text": "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIdummy",
            },
            "private key",
        ),
        ({"command": "delete", "path": "/memories/"}, "cannot be deleted"),
        ({"command": "delete", "path": "/memories/peo"}, "does not exist"),
        ({"command": "rename", "old_path": "/memories/people", "new_path": f"{PATH}/x"}, "inside"),
    ],
)
def test_a_bad_command_is_explained_and_changes_nothing(memory, tool, command, said):
    with pytest.raises(ToolError, match=said):
        tool.call({"path": PATH} | command)
    assert [(r.title, r.content) for r in memory.list()] == [(PATH, "tea, tea")]


def test_paths_that_differ_a_little_are_different_files_and_other_notes_are_none(memory, tool):
    memory.record("Mine.", type="reference", title="/memories/people/mine.md")
    for path in ("/memories/people/Ann.md", "/memories/people/安.md"):
        tool.call({"command": "create", "path": path, "file_text": ""})
    listing = tool.call({"command": "view", "path": "/memories/people/"})
    assert (listing.count("\n0 bytes"), listing.count("\n")) == (2, 3)
    tool.call({"command": "delete", "path": "/memories/people"})
    assert [record.content for record in memory.list()] == ["Mine."]


def test_edits_at_the_same_time_are_all_kept(memory, tool):
    edit = {"command": "insert", "path": PATH, "insert_line": 0}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tool.call, [edit | {"insert_text": f"line {n}"} for n in range(12)]))
    [record] = memory.list()
    assert record.content.count("line") == 12
