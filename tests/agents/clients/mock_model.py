"""A model's API on loopback, in three makers' formats. It follows a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_NUMBERS = count(1)


class Call(NamedTuple):
    """A step that calls the offered tool whose name ends with `tool`."""

    tool: str
    arguments: dict


class MockModel(ThreadingHTTPServer):
    """Each request that offers tools gets the next step of `script`: a `Call`, or some text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.aside = [], [], "An aside."
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        if not any(request.get("tools") or ()):  # A title, a summary or a choice of model.
            return self.aside
        self.requests.append(request)
        return self.script.pop(0) if self.script else "Done."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if not speak:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(request, self.server.next_step(request), f"id{next(_NUMBERS)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *arguments):
        pass


def _offered(tools, step):
    return next((tool["name"] for tool in tools if tool.get("name", "").endswith(step.tool)), "")


def _anthropic(request, step, id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": id, "role": "assistant", "model": request["model"], "usage": usage}
    if isinstance(step, Call):
        block = {
            "type": "tool_use",
            "id": id,
            "name": _offered(request["tools"], step),
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_start", "message": {**message, "type": "message", "content": []}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(request, step, id):
    if isinstance(step, Call):
        item = {"type": "function_call", "call_id": id, "arguments": json.dumps(step.arguments)}
        for tool in request["tools"]:
            if name := _offered(tool.get("tools", [tool]), step):
                item |= {"name": name, "namespace": tool["name"] if "tools" in tool else None}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "id": id, "content": content}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id}}


def _google(request, step, id):
    part = {"text": step}
    if isinstance(step, Call):
        name = _offered(request["tools"][0]["functionDeclarations"], step)
        part = {"functionCall": {"name": name, "args": step.arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_APIS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
