"""What the adapters share: the MCP server's tools, and the text that goes before a question."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from memory_protocol._agents.mcp.tools import TOOLS, Toolbox
from memory_protocol._client.async_memory import AsyncMemory
from memory_protocol._client.ingesting.messages import turns_in
from memory_protocol._client.memory import Memory
from memory_protocol._engine.context.composing import MIN_BUDGET
from memory_protocol._engine.context.page import mark_of
from memory_protocol.errors import InvalidArgument, MemoryProtocolError
from memory_protocol.model import Extension
from memory_protocol.rules._turns import conversation_tag

_Result = TypeVar("_Result")
AnyMemory = Memory | AsyncMemory

DEFAULT_BUDGET = 1000
# An application has tools of its own, which may well be called `search` and `get`.
_PREFIX = "memory_"
MEMORY_TOOLS = {
    _PREFIX + name: TOOLS[name] for name in ("remember", "search", "get", "supersede", "forget")
}
_QUERY_CHARACTERS = 8000


async def off_the_loop(memory: AnyMemory, work: Callable[[Memory], _Result]) -> _Result:
    if isinstance(memory, AsyncMemory):
        return await memory._run(work)
    return await asyncio.to_thread(work, memory)


def checked(memory: AnyMemory) -> AnyMemory:
    if not isinstance(memory, AnyMemory):
        raise InvalidArgument(f"memory must be a Memory or an AsyncMemory, not {memory!r:.60}")
    return memory


async def call_tool(memory: AnyMemory, name: str, given: dict[str, Any]) -> str:
    """The answer for the model. A refusal is one too, so that the model can put it right."""

    def call(memory: Memory) -> str:
        try:
            return Toolbox(review=memory._review).call(name.removeprefix(_PREFIX), given, memory)
        except MemoryProtocolError as error:
            return f"Error: {error}"

    return await off_the_loop(memory, call)


def background(
    memory: Memory, question: str, budget: int, conversation: str, messages: Iterable[object]
) -> str:
    """What bears on `question`, then the standing notes, but no turn that `messages` still has."""
    seen: list[str] = []
    if conversation and Extension.SEARCH in memory.provider.get_capabilities().extensions:
        present = {turn.content for turn in turns_in(messages)}
        turns = memory.list(tags=conversation_tag(conversation))
        seen += (mark_of(turn) for turn in turns if turn.content in present)
    query = question[-_QUERY_CHARACTERS:].encode(errors="replace").decode()
    matching = memory.context(query, token_budget=max(budget * 3 // 4, 1), seen=seen)
    if (room := budget - matching.tokens - 1) < MIN_BUDGET // 2:
        return matching.text
    standing = memory.context(token_budget=room, seen=[*seen, *matching.marks])
    return f"{matching}\n{standing}".strip()
