"""Claude's memory tool over any provider. It needs the `anthropic` extra."""

from __future__ import annotations

from typing import Any

from memory_protocol._client.memory import Memory
from memory_protocol._support.extras import require_extra
from memory_protocol.adapters._memory_files import ROOT, MemoryFiles, checked_path
from memory_protocol.adapters._shared import AnyMemory, checked, off_the_loop
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, NotFound

with require_extra("anthropic"):
    from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError
    from anthropic.types.beta import BetaMemoryTool20250818Param

__all__ = ["AsyncMemoryTool", "MemoryTool"]

_DEFINITION: BetaMemoryTool20250818Param = {"type": "memory_20250818", "name": "memory"}


class MemoryTool(BetaBuiltinFunctionTool):
    """For `client.beta.messages.tool_runner`. Each of the model's files is one record."""

    def __init__(self, memory: Memory) -> None:
        if not isinstance(memory, Memory):
            raise InvalidArgument(
                "MemoryTool takes a Memory; for an AsyncMemory use AsyncMemoryTool"
            )
        self._files = MemoryFiles(memory)

    def to_dict(self) -> BetaMemoryTool20250818Param:
        """The tool's entry in a request's `tools`."""
        return _DEFINITION.copy()

    def call(self, input: object) -> str:
        """Run one of the model's commands. A refusal is a `ToolError`, which the model is shown."""
        try:
            return self._run(input)
        except MemoryProtocolError as error:
            raise ToolError(str(error)) from error

    def _run(self, command: object) -> str:
        match command:
            case {"command": "view", "path": path, **rest}:
                return self._view(checked_path(path), rest.get("view_range"))
            case {"command": "create", "path": path, "file_text": str(text)}:
                self._files.create(checked_path(path), text)
                return f"Created {path}."
            case {"command": "str_replace", "path": path, "old_str": str(old), **rest}:
                new = str(rest.get("new_str") or "")
                self._files.change(checked_path(path), lambda text: _replaced(text, old, new))
                return f"Edited {path}."
            case {
                "command": "insert",
                "path": path,
                "insert_line": int(at),
                "insert_text": str(new),
            }:
                self._files.change(checked_path(path), lambda text: _inserted(text, at, new))
                return f"Edited {path}."
            case {"command": "delete", "path": path}:
                self._files.delete(checked_path(path))
                return f"Deleted {path}."
            case {"command": "rename", "old_path": source, "new_path": target}:
                self._files.move(checked_path(source), checked_path(target))
                return f"Renamed {source} to {target}."
        raise InvalidArgument(
            "the command is unknown, or an argument is missing or of a wrong type"
        )

    def _view(self, path: str, span: Any) -> str:
        found = self._files.under(path)
        if path in found:
            numbered = [f"{n:6}\t{line}" for n, line in enumerate(found[path].split("\n"), 1)]
            match span or [1, -1]:
                case [int(first), int(last)]:
                    shown = numbered[max(first, 1) - 1 : None if last < 0 else last]
                    return "\n".join([f"{path}, with line numbers:", *shown])
            raise InvalidArgument("view_range must be two line numbers")
        if not found and path != ROOT:
            raise NotFound(f"{path} does not exist")
        sizes = (f"{len(text.encode())} bytes\t{file}" for file, text in sorted(found.items()))
        return "\n".join([f"Files in {path}: {len(found)}", *sizes])


class AsyncMemoryTool(BetaAsyncBuiltinFunctionTool):
    """The same, for `AsyncAnthropic`."""

    def __init__(self, memory: AnyMemory) -> None:
        self._memory = checked(memory)

    def to_dict(self) -> BetaMemoryTool20250818Param:
        """The tool's entry in a request's `tools`."""
        return _DEFINITION.copy()

    async def call(self, input: object) -> str:
        """Run one of the model's commands, off the event loop."""
        return await off_the_loop(self._memory, lambda memory: MemoryTool(memory).call(input))


def _replaced(text: str, old: str, new: str) -> str:
    if not old or (count := text.count(old)) == 0:
        raise InvalidArgument("nothing was changed: old_str is not in the file")
    if count > 1:
        raise InvalidArgument(f"nothing was changed: old_str is there {count} times, so quote more")
    return text.replace(old, new)


def _inserted(text: str, at: int, new: str) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    if not 0 <= at <= len(lines):
        raise InvalidArgument(f"nothing was changed: insert_line must be within 0 to {len(lines)}")
    return "\n".join([*lines[:at], new.removesuffix("\n"), *lines[at:]]) + "\n"
