"""What to say for each of the host's events."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.options import Options
from memory_protocol._agents.hook.shown import Shown
from memory_protocol._agents.host import announce_session, host_directory
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import identity, local_path, no_store_at, store_url
from memory_protocol._engine.context.composing import MIN_BUDGET

# The host shows at most 10,000 characters, and a token is four bytes.
_MAX_BUDGET = 2500
_QUERY_CHARACTERS = 8000
_EMBEDDED_PER_PROMPT = 32
_START, _SUBAGENT, _PROMPT = "SessionStart", "SubagentStart", "UserPromptSubmit"


def respond(
    event: dict[str, Any], options: Options, host_pid: int, afterwards: ExitStack
) -> tuple[bytes, Callable[[], None] | None]:
    """The reply, and what to do once it is delivered. The store is closed `afterwards`."""
    name, prompt = _text(event, "hook_event_name"), _text(event, "prompt").strip()
    conversation = _text(event, "session_id")
    if not name:
        raise ValueError("the event has no hook_event_name")
    if options.budget < MIN_BUDGET:
        raise ValueError(f"--budget must be at least {MIN_BUDGET}")
    if name not in (_START, _SUBAGENT, _PROMPT) or (name == _PROMPT and not prompt):
        return replies.NOTHING, None

    # A subagent starts with a context of its own.
    shown = Shown("" if name == _SUBAGENT else conversation)
    if name == _START:
        announce_session(host_pid, conversation)
        if _text(event, "source") in ("clear", "compact"):
            shown.clear()
    _check_place(store_url(options.store))
    who = identity(
        *(options.project, options.session, options.namespace),
        directory=host_directory(_text(event, "cwd")),
        conversation=conversation,
    )
    memory = Memory.open(
        options.store,
        **who._asdict(),
        semantic=options.semantic,
        catch_up_limit=_EMBEDDED_PER_PROMPT,
    )
    afterwards.enter_context(memory)
    said = memory.context(
        _readable(prompt) if name == _PROMPT else None,
        token_budget=min(options.budget, _MAX_BUDGET),
        strict=True,
        seen=shown.marks,
    )
    reply = replies.context(name, said.text) if said else replies.NOTHING
    return reply, lambda: shown.add(said.marks)


def _check_place(url: str) -> None:
    """A store that is yet to be written is empty; one with nowhere to be is a mistake."""
    if (path := local_path(url)) and not os.path.exists(os.path.dirname(path)):
        raise no_store_at(path)


def _readable(prompt: str) -> str:
    """A long prompt's two ends: the question comes before or after a pasted log."""
    half = _QUERY_CHARACTERS // 2
    return prompt if len(prompt) <= _QUERY_CHARACTERS else f"{prompt[:half]}\n{prompt[-half:]}"


def _text(event: dict[str, Any], field: str) -> str:
    value = event.get(field)
    if not isinstance(value, str | None):
        raise ValueError(f"the event's {field} is not text")
    return (value or "").encode(errors="replace").decode()  # JSON can hold half a character.
