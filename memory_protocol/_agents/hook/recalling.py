"""What the model and the user are told at a start or on a prompt."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress

from memory_protocol._agents.activity import note_run
from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.conversation import Conversation, one_hook_at_a_time
from memory_protocol._agents.hook.events import PROMPT, START, Event
from memory_protocol._agents.hook.options import CLAUDE_CODE, Options
from memory_protocol._agents.host import announce_session
from memory_protocol._agents.opening import mounts_down, open_for_host, store_of
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import identity, local_path, no_store_at
from memory_protocol._engine.context.composing import MIN_BUDGET
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import ContextResult

# The host shows at most 10,000 characters, and a token is four bytes.
_MAX_BUDGET = 2500
_QUERY_CHARACTERS = 8000
_EMBEDDED_PER_PROMPT = 32
_REVIEWS = "reviews"
_IN_MEMORY_MD = "memory--"  # How the id of a note that is written in that file begins.


def recall_for(
    event: Event, options: Options, host_pid: int, afterwards: ExitStack
) -> tuple[bytes, Callable[[], None]]:
    if options.budget < MIN_BUDGET:
        raise ValueError(f"--budget must be at least {MIN_BUDGET}")
    if event.kind == START and not event.in_subagent:
        announce_session(host_pid, event.conversation)
    conversation = _conversation(event, options.host, afterwards)
    memory = afterwards.enter_context(_open(event, options))
    said = _context(memory, event, options, conversation.seen)
    notices = {} if event.in_subagent else _notices(memory, conversation)

    def on_delivery() -> None:
        conversation.delivered(said.marks)
        note_run(options.host, said.tokens)

    return replies.context(event.name, said.text, conversation.tell(notices)), on_delivery


def _conversation(event: Event, host: str, afterwards: ExitStack) -> Conversation:
    id = "" if event.in_subagent else event.conversation  # A subagent has its own context.
    afterwards.enter_context(one_hook_at_a_time(id))
    conversation = Conversation(id)
    # Gemini CLI resumes a conversation without what hooks gave it at the start.
    losses = ("clear", "compact", "resume") if host == "gemini" else ("clear", "compact")
    if event.kind == START and event.source in losses:
        conversation.start_afresh()
    if event.kind == PROMPT and host == CLAUDE_CODE and event.transcript:
        conversation.begin_turn(event.transcript)
    return conversation


def _open(event: Event, options: Options) -> Memory:
    store = store_of(options.store, event.directory)
    # A store that is yet to be written is empty; one with nowhere to be is a mistake.
    if (path := local_path(store)) and not os.path.exists(os.path.dirname(path)):
        raise no_store_at(path)
    loads_its_own = options.host == CLAUDE_CODE and event.name == "SessionStart"
    return open_for_host(
        store,
        options.project,
        event.directory,
        without=CLAUDE_CODE if loads_its_own else "",
        session=identity("-", options.session, conversation=event.conversation).session,
        namespace=options.namespace or None,
        semantic=options.semantic,
        catch_up_limit=_EMBEDDED_PER_PROMPT,
    )


def _context(
    memory: Memory, event: Event, options: Options, seen: tuple[str, ...]
) -> ContextResult:
    query = _readable(event.prompt) if event.kind == PROMPT else None
    budget = min(options.budget, _MAX_BUDGET)
    said = memory.context(query, token_budget=budget, strict=True, seen=seen)
    sections = [note.id for note in said.notes if note.id.startswith(_IN_MEMORY_MD)]
    if sections and query and options.host == CLAUDE_CODE:
        from memory_protocol._agents.hook.preloaded import loaded_by_claude_code

        if loaded := loaded_by_claude_code(memory, sections) - {*seen}:
            return _context(memory, event, options, (*seen, *loaded))
    return said


def _notices(memory: Memory, conversation: Conversation) -> dict[str, str]:
    notices = mounts_down(memory.provider)
    if not conversation.has_told(_REVIEWS):
        with suppress(MemoryProtocolError):
            if next(memory.list(status="pending"), None):
                notices[_REVIEWS] = "Notes wait for your review: see `memp list --pending`."
    return notices


def _readable(prompt: str) -> str:
    """A long prompt's two ends: the question comes before or after a pasted log."""
    half = _QUERY_CHARACTERS // 2
    return prompt if len(prompt) <= _QUERY_CHARACTERS else f"{prompt[:half]}\n{prompt[-half:]}"
