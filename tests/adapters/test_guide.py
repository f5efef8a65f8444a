"""The guide's snippets run as written, each framework's own client against a model on loopback."""

import ast
import asyncio
import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from memory_protocol import Memory

GUIDES = Path(__file__).parents[2] / "docs/guides"
SNIPPETS = re.findall(
    r"^```py\n(.*?)^```", (GUIDES / "applications.md").read_text("utf-8"), re.M | re.S
)
CREATE = {"command": "create", "path": "/memories/asked.md", "file_text": "Asked about home."}


class Model(BaseHTTPRequestHandler):
    """OpenAI's Responses API, which answers; and Anthropic's, which first writes a file."""

    def do_POST(self):
        self.server.asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        reply = {"id": "m", "model": "scripted", "type": "message", "role": "assistant"}
        reply["usage"] = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        if self.path.endswith("/responses"):
            text = {"type": "output_text", "text": "In Oslo.", "annotations": []}
            reply |= {"created_at": 1, "output": [reply | {"content": [text]}]}
        elif len(self.server.asked) == 1:
            use = {"type": "tool_use", "id": "t", "name": "memory", "input": CREATE}
            reply |= {"content": [use], "stop_reason": "tool_use"}
        else:
            reply |= {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def asked(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", f"http://127.0.0.1:{server.server_port}")
            monkeypatch.setenv(f"{vendor}_API_KEY", "none")
        server.asked = []
        yield server.asked
        server.shutdown()


def run(adapter, model):
    """Returns what Ann's memory then holds."""
    [snippet] = [snippet for snippet in SNIPPETS if f"adapters.{adapter} " in snippet]
    code = compile(snippet, adapter, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    with Memory.open("memory:", project="app") as memory:
        memory.for_user("ann").record("Lives in Oslo.", type="user")
        if awaited := eval(code, {"memory": memory, "model": model}):
            asyncio.run(awaited)
        assert not list(memory.list())
        return [record.content for record in memory.for_user("ann").list()]


def test_openai_agents(asked):
    pytest.importorskip("agents").set_tracing_disabled(True)  # Its traces would go to OpenAI.
    assert "Assistant: In Oslo." in run("openai_agents", "scripted")
    assert "Lives in Oslo." in asked[0]


def test_pydantic_ai(asked):
    pytest.importorskip("pydantic_ai.models.openai")
    assert "Assistant: In Oslo." in run("pydantic_ai", "openai-responses:scripted")
    assert "Lives in Oslo." in asked[0]


def test_claudes_memory_tool(asked):
    pytest.importorskip("anthropic")
    assert "Asked about home." in run("anthropic", "scripted")
    assert "Created /memories/asked.md" in asked[1]
