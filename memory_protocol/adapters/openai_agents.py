"""A session and tools for the OpenAI Agents SDK. It needs the `openai-agents` extra."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from memory_protocol._client.ingesting.messages import turns_in
from memory_protocol._client.memory import Memory
from memory_protocol._support.extras import require_extra
from memory_protocol.adapters import _shared
from memory_protocol.adapters._shared import AnyMemory, off_the_loop
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import MemoryRecord
from memory_protocol.rules import MAX_CONTENT_BYTES
from memory_protocol.rules._derive import digest

with require_extra("openai-agents"):
    from agents import FunctionTool, RunContextWrapper, SessionABC, Tool, TResponseInputItem
    from agents.run_config import CallModelData, ModelInputData

__all__ = ["MemorySession", "memory_tools"]

_CONTENT = "An item of a conversation with an agent."


def memory_tools(memory: AnyMemory | Callable[[RunContextWrapper[Any]], AnyMemory]) -> list[Tool]:
    """Tools to save, search, open and forget notes.

    For an agent that serves many users, pass a function from the run's context to their memory.
    """

    async def invoke(name: str, context: RunContextWrapper[Any], arguments: str) -> str:
        try:
            given = dict(json.loads(arguments or "{}"))
        except (ValueError, TypeError):
            return "Error: the arguments must be one JSON object"
        chosen = _shared.checked(memory(context) if callable(memory) else memory)
        return await _shared.call_tool(chosen, name, given)

    return [
        FunctionTool(
            name, tool.description, tool.schema, partial(invoke, name), strict_json_schema=False
        )
        for name, tool in _shared.MEMORY_TOOLS.items()
    ]


class MemorySession(SessionABC):
    """One conversation. Every item is replayed as it was, and what was said can be recalled later.

    Args:
        memory: Stays yours to close.
        session_id: The conversation's name.
        token_budget: For what `with_memory` adds to each request.
    """

    def __init__(
        self, memory: AnyMemory, session_id: str, *, token_budget: int = _shared.DEFAULT_BUDGET
    ) -> None:
        if not (isinstance(session_id, str) and session_id):
            raise InvalidArgument("session_id must be text, and not empty")
        self.session_id = session_id
        self._memory = _shared.checked(memory)
        self._budget = token_budget

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The latest `limit` items, or all, oldest first."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        records = await off_the_loop(self._memory, self._records)
        start = 0 if limit is None else max(0, len(records) - limit)
        return [json.loads(record.payload)["item"] for record in records[start:]]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Keep these items after the others."""
        await off_the_loop(self._memory, partial(self._add, items))

    async def pop_item(self) -> TResponseInputItem | None:
        """Remove the latest item, and its turn, and return it."""
        removed = await off_the_loop(self._memory, partial(self._remove, slice(-1, None)))
        return removed[0] if removed else None

    async def clear_session(self) -> None:
        """Remove every item and turn of this conversation. Notes stay."""
        await off_the_loop(self._memory, partial(self._remove, slice(None)))

    async def with_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter`: puts what is remembered before the latest question."""
        items = list(call.model_data.input)
        asked = [place for place, item in enumerate(items) if item.get("role") == "user"]
        if not asked:
            return call.model_data
        question = " ".join(t.content.partition(": ")[2] for t in turns_in([items[asked[-1]]]))
        text = await off_the_loop(
            self._memory,
            lambda m: _shared.background(m, question, self._budget, self.session_id, items),
        )
        if text:
            items.insert(asked[-1], {"role": "user", "content": text})
        return replace(call.model_data, input=items)

    def _transcript(self, memory: Memory) -> Memory:
        """Items belong to a session of their own, so that no Recall returns a tool's output."""
        private = copy(memory)
        session = f"agents-{digest(memory.caller.project, self.session_id)}"
        private.caller = replace(memory.caller, session=session, ancestors=())
        private._review = private._undoable = False
        return private

    def _records(self, memory: Memory) -> list[MemoryRecord]:
        transcript = self._transcript(memory)
        records = transcript.list(types="reference", scopes="session")
        return sorted(
            (r for r in records if r.id.startswith(transcript.caller.session)), key=_place
        )

    def _add(self, items: list[TResponseInputItem], memory: Memory) -> None:
        if any(len(json.dumps(item)) > MAX_CONTENT_BYTES - 1000 for item in items):
            raise InvalidArgument("an item is over 1 MiB as JSON, so none of these was kept")
        transcript, known = self._transcript(memory), self._records(memory)
        for place, item in enumerate(items, _place(known[-1]) + 1 if known else 0):
            turns = (
                memory.ingest([item], conversation=self.session_id).turns if "role" in item else ()
            )
            transcript.record(
                _CONTENT,
                id=f"{transcript.caller.session}-{place:06}",
                type="reference",
                scope="session",
                payload=json.dumps({"item": item, "turns": turns}),
                pinned=True,  # Or it would fade, and be purged.
                sector="semantic",
            )

    def _remove(self, which: slice, memory: Memory) -> list[TResponseInputItem]:
        transcript, removed = self._transcript(memory), []
        for record in reversed(self._records(memory)[which]):
            kept = json.loads(record.payload)
            for id in kept["turns"]:
                with suppress(NotFound):
                    transcript.delete(id)
            with suppress(NotFound):  # Another caller removed it first.
                transcript.delete(record.id)
                removed.append(kept["item"])
        return removed


def _place(record: MemoryRecord) -> int:
    return int(record.id.split("-")[2])
