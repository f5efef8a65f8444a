"""Memory as a capability of a Pydantic AI agent. It needs the `pydantic-ai` extra."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from memory_protocol._support.extras import require_extra
from memory_protocol.adapters import _shared
from memory_protocol.adapters._shared import AnyMemory, off_the_loop

with require_extra("pydantic-ai"):
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelMessage, ModelRequest, TextPart, UserPromptPart
    from pydantic_ai.models import ModelRequestContext

__all__ = ["MemoryCapability"]


@dataclass
class MemoryCapability(AbstractCapability[Any]):
    """Puts what is remembered before each question, offers tools, and keeps what was said.

    Args:
        memory: Stays yours to close. For an agent that serves many users, a function from the
            run's context to their memory.
        token_budget: For what is added to each request.
        tools: Let the model save, search, open and forget notes.
        ingest: Keep each run's turns.
    """

    memory: AnyMemory | Callable[[RunContext[Any]], AnyMemory]
    _: KW_ONLY
    token_budget: int = _shared.DEFAULT_BUDGET
    tools: bool = True
    ingest: bool = True

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open memory cannot be written in an agent's spec."""

    def get_toolset(self) -> FunctionToolset[Any] | None:
        """The tools, unless they are turned off."""
        return FunctionToolset([*map(self._tool, _shared.MEMORY_TOOLS)]) if self.tools else None

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """What is added here goes to the model, and not into the run's history."""
        messages = list(request_context.messages)
        asked = [
            (place, message, position)
            for place, message in enumerate(messages)
            if isinstance(message, ModelRequest)
            for position, part in enumerate(message.parts)
            if isinstance(part, UserPromptPart)
        ]
        if not asked:
            return request_context
        (place, request, position), said = asked[-1], [*_said(messages)]
        question = "\n".join(turn["content"] for turn in _said([request]))
        text = await off_the_loop(
            self._memory(ctx),
            lambda m: _shared.background(m, question, self.token_budget, _name(ctx), said),
        )
        if text:
            parts = [*request.parts[:position], UserPromptPart(text), *request.parts[position:]]
            messages[place] = replace(request, parts=parts)
        return replace(request_context, messages=messages)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """Keep the turns."""
        if self.ingest:
            said = [*_said(result.all_messages())]
            await off_the_loop(self._memory(ctx), lambda m: m.ingest(said, conversation=_name(ctx)))
        return result

    def _memory(self, ctx: RunContext[Any]) -> AnyMemory:
        return _shared.checked(self.memory(ctx) if callable(self.memory) else self.memory)

    def _tool(self, name: str) -> Tool[Any]:
        async def call(ctx: RunContext[Any], /, **given: Any) -> str:
            return await _shared.call_tool(self._memory(ctx), name, given)

        tool = _shared.MEMORY_TOOLS[name]
        return Tool.from_schema(call, name, tool.description, tool.schema, takes_ctx=True)


def _name(ctx: RunContext[Any]) -> str:
    return ctx.conversation_id or ctx.run_id or "pydantic-ai"


def _said(messages: Sequence[ModelMessage]) -> Iterator[dict[str, str]]:
    """The text that the user and the model wrote, as `ingest` takes it."""
    for message in messages:
        for part in message.parts:
            if isinstance(part, TextPart):
                yield {"role": "assistant", "content": part.content}
            elif isinstance(part, UserPromptPart):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                yield {
                    "role": "user",
                    "content": "\n".join(p for p in pieces if isinstance(p, str)),
                }
