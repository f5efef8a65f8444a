"""A host's event, in terms that are the same for every host, and what it sets going."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.options import Options
from memory_protocol._agents.host import host_directory

START, SUBAGENT, PROMPT = "start", "subagent", "prompt"
_KINDS = {
    "SessionStart": START,
    "SubagentStart": SUBAGENT,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
}
# Gemini CLI puts what a hook said at the start in front of the first prompt.
_EARLIER_CONTEXT = re.compile(r"\A<hook_context>[^<]*</hook_context>")


class Event(NamedTuple):
    name: str
    kind: str
    conversation: str
    directory: str
    transcript: str
    source: str
    prompt: str


def respond(
    fields: dict[str, Any], options: Options, host_pid: int, afterwards: ExitStack
) -> tuple[bytes, Callable[[], None] | None]:
    """The reply, and what to do once it is delivered. The store is closed `afterwards`."""
    event = _event(fields)
    if not event.kind or (event.kind == PROMPT and not event.prompt):
        return replies.NOTHING, None
    from memory_protocol._agents.hook.recalling import recall_for

    return recall_for(event, options, host_pid, afterwards)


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
        conversation=text("session_id"),
        directory=host_directory(text("cwd")),
        transcript=text("transcript_path"),
        source=text("source"),
        prompt=_EARLIER_CONTEXT.sub("", text("prompt")).strip(),
    )
