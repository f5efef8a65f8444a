"""A host's event, in terms that are the same for every host, and what it sets going."""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.options import CLAUDE_CODE, Options
from memory_protocol._agents.host import host_directory

START, PROMPT, END = "start", "prompt", "end"
_KINDS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
    "Stop": END,
    "AfterAgent": END,
    "PostCompact": END,
}


class Event:
    def __init__(self, fields: dict[str, Any], host: str) -> None:
        def text(field: str) -> str:
            value = fields.get(field)
            if not isinstance(value, str | None):
                raise ValueError(f"the event's {field} is not text")
            return (value or "").encode(errors="replace").decode()  # JSON can hold half a letter.

        self.name = text("hook_event_name")
        if not self.name:
            raise ValueError("the event has no hook_event_name")
        self.kind = _KINDS.get(self.name, "")
        self.in_subagent = self.name == "SubagentStart" or bool(fields.get("agent_id"))
        self.conversation = text("session_id")
        # Another agent that Claude Code started inherits its variables, wherever it then works.
        self.directory = host_directory(text("cwd")) if host == CLAUDE_CODE else text("cwd") or "."
        self.transcript = text("transcript_path")
        self.source = text("source")
        prompt = text("prompt")
        if prompt.startswith("<hook_context>"):  # Gemini CLI's copy of what a start hook said.
            prompt = prompt.split("</hook_context>", 1)[-1]
        self.prompt = prompt.strip()
        self.answer = text("last_assistant_message") or text("prompt_response")
        self.summary = text("compact_summary")


def respond(
    fields: dict[str, Any], options: Options, host_pid: int, afterwards: ExitStack
) -> tuple[bytes, Callable[[], None] | None]:
    """The reply, and what to do once it is delivered. The store is closed `afterwards`."""
    event = Event(fields, options.host)
    if not event.kind or (event.kind == PROMPT and not event.prompt):
        return replies.NOTHING, None
    if options.capture and event.kind in (PROMPT, END) and not event.in_subagent:
        afterwards.callback(_start_capture, fields, options)  # Or a prompt would recall itself.
    if event.kind == END:
        return replies.NOTHING, None
    from memory_protocol._agents.hook.recalling import recall_for

    return recall_for(event, options, host_pid, afterwards)


def _start_capture(fields: dict[str, Any], options: Options) -> None:
    import subprocess

    command = [sys.executable, "-P", "-m", "memory_protocol._agents.capture"]
    quiet = subprocess.DEVNULL  # The host waits for whoever holds its pipes.
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    assert process.stdin
    with process.stdin as job:
        job.write(json.dumps([fields, options.argv]).encode())
