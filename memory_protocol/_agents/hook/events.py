"""A host's event, in terms that are the same for every host, and what it sets going."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.options import Options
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
# Gemini CLI puts what a hook said at the start in front of the first prompt.
_EARLIER_CONTEXT = re.compile(r"\A<hook_context>[^<]*</hook_context>")


class Event(NamedTuple):
    name: str
    kind: str
    in_subagent: bool
    conversation: str
    directory: str
    transcript: str
    source: str
    prompt: str
    answer: str
    summary: str


def respond(
    fields: dict[str, Any], options: Options, host_pid: int, afterwards: ExitStack
) -> tuple[bytes, Callable[[], None] | None]:
    """The reply, and what to do once it is delivered. The store is closed `afterwards`."""
    event = _event(fields)
    if not event.kind or (event.kind == PROMPT and not event.prompt):
        return replies.NOTHING, None
    if options.capture and event.kind in (PROMPT, END) and not event.in_subagent:
        afterwards.callback(_start_capture, event, options)  # Or a prompt would recall itself.
    if event.kind == END:
        return replies.NOTHING, None
    from memory_protocol._agents.hook.recalling import recall_for

    return recall_for(event, options, host_pid, afterwards)


def _start_capture(event: Event, options: Options) -> None:
    import subprocess

    command = [sys.executable, "-P", "-m", "memory_protocol._agents.capture"]
    quiet = subprocess.DEVNULL  # The host waits for whoever holds its pipes.
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    assert process.stdin
    with process.stdin as job:
        job.write(json.dumps([event, options.argv]).encode())


def _event(fields: dict[str, Any]) -> Event:
    def text(field: str) -> str:
        value = fields.get(field)
        if not isinstance(value, str | None):
            raise ValueError(f"the event's {field} is not text")
        return (value or "").encode(errors="replace").decode()  # JSON can hold half a character.

    if not (name := text("hook_event_name")):
        raise ValueError("the event has no hook_event_name")
    return Event(
        name=name,
        kind=_KINDS.get(name, ""),
        in_subagent=name == "SubagentStart" or bool(fields.get("agent_id")),
        conversation=text("session_id"),
        directory=host_directory(text("cwd")),
        transcript=text("transcript_path"),
        source=text("source"),
        prompt=_EARLIER_CONTEXT.sub("", text("prompt")).strip(),
        answer=text("last_assistant_message") or text("prompt_response"),
        summary=text("compact_summary"),
    )
