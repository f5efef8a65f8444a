"""Which tools the mode and the provider allow, and how one is run. Every transport shares this."""

import inspect
import threading
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from memory_protocol._agents.mcp import arguments, reading, writing
from memory_protocol._agents.mcp.call import Call
from memory_protocol._client.memory import Memory
from memory_protocol._protocol.operations import lacking
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, PermissionDenied
from memory_protocol.model import Caller, Extension


class Tool(NamedTuple):
    run: Callable[[Call, Any], str]
    arguments: type[arguments.Arguments]
    writes: bool = False
    can_wait_for_review: bool = True
    needs: Extension | None = None

    @property
    def description(self) -> str:
        return inspect.getdoc(self.arguments) or ""

    @property
    def schema(self) -> dict[str, Any]:
        """Only keywords that every client and model accepts. The server checks the other rules."""
        whole = self.arguments.model_json_schema()
        fields = {name: _plain(field) for name, field in whole["properties"].items()}
        return {"type": "object", "properties": fields, "required": whole.get("required", [])}


TOOLS = {
    "remember": Tool(writing.remember, arguments.Remember, writes=True),
    "search": Tool(reading.search, arguments.Search),
    "get": Tool(reading.get, arguments.Get),
    "forget": Tool(writing.forget, arguments.Forget, writes=True, can_wait_for_review=False),
    "supersede": Tool(
        writing.supersede,
        arguments.Supersede,
        writes=True,
        can_wait_for_review=False,
        needs=Extension.COGNITION,
    ),
    "clusters": Tool(reading.clusters, arguments.Clusters, needs=Extension.COGNITION),
    "crystallize": Tool(
        writing.crystallize, arguments.Crystallize, writes=True, needs=Extension.COGNITION
    ),
}
_PLAIN_KEYWORDS = ("type", "enum", "items", "description", "minimum", "maximum", "default")
# One write at a time in a namespace, or two calls with the same fact would each find no duplicate.
# Namespaces share a few locks, as there is one for each user.
_WRITING = [threading.Lock() for _ in range(64)]


@dataclass(frozen=True)
class Toolbox:
    """The tools, in one mode."""

    read_only: bool = False
    review: bool = False

    def offered(self, extensions: Collection[Extension]) -> dict[str, Tool]:
        return {name: tool for name, tool in TOOLS.items() if not self._refusal(name, extensions)}

    def run(
        self,
        name: str,
        given: dict[str, Any],
        provider: MemoryProvider,
        caller: Caller,
        namespace: str,
    ) -> str:
        """`call`, with every write made undoable where the provider can."""
        undoable = Extension.HISTORY in provider.get_capabilities().extensions
        memory = Memory(
            provider, caller, namespace=namespace, review=self.review, undoable=undoable
        )
        return self.call(name, given, memory)

    def call(self, name: str, given: dict[str, Any], memory: Memory) -> str:
        """The tool's answer, for a model to read."""
        extensions = frozenset(memory.provider.get_capabilities().extensions)
        if refusal := self._refusal(name, extensions):
            raise refusal
        if not memory._undoable:  # So that no answer promises a way back.
            extensions -= {Extension.HISTORY}
        tool = TOOLS[name]
        asked = _validated(tool, given)
        with _WRITING[hash(memory.namespace) % len(_WRITING)] if tool.writes else nullcontext():
            return tool.run(Call(memory, extensions, self.read_only, self.review), asked)

    def _refusal(self, name: str, extensions: Collection[Extension]) -> MemoryProtocolError | None:
        if not (tool := TOOLS.get(name)):
            return InvalidArgument(f"there is no tool named {name!r:.60}")
        if tool.writes and self.read_only:
            return PermissionDenied("this memory is read-only")
        if self.review and not tool.can_wait_for_review:
            return PermissionDenied(f"in review mode only a person can {name} a note: ask the user")
        if tool.needs and tool.needs not in extensions:
            return lacking(tool.needs, name)
        return None


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """A choice of null costs tokens and trips some clients, and an empty default says nothing."""
    field = field | field.get("anyOf", [{}])[0]
    if not field.get("default"):
        field.pop("default", None)
    return {keyword: field[keyword] for keyword in _PLAIN_KEYWORDS if keyword in field}


def _validated(tool: Tool, given: dict[str, Any]) -> arguments.Arguments:
    """Names what is wrong but never repeats a value, which may be a secret."""
    known = tool.arguments.model_fields
    # Some clients send null for every argument that the model left out.
    given = {name: value for name, value in given.items() if value is not None or name not in known}
    try:
        return tool.arguments.model_validate(given)
    except ValidationError as error:
        wording = {
            "extra_forbidden": f"no such argument; there are {', '.join(known)}",
            "string_pattern_mismatch": "it is empty",
        }
        problems = (
            f"{'.'.join(map(str, fault['loc'])):.60}: {wording.get(fault['type'], fault['msg'])}"
            for fault in error.errors()[:5]
        )
        raise InvalidArgument(". ".join(problems)) from None
