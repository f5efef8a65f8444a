"""What every tool is given: the memory of one call, and what its provider can do."""

from contextlib import suppress
from dataclasses import dataclass

from memory_protocol._client.memory import Memory
from memory_protocol._engine.context.frame import quoted
from memory_protocol.errors import MemoryProtocolError, NotFound
from memory_protocol.model import Extension, MemoryRecord
from memory_protocol.rules import slugify


@dataclass(frozen=True)
class Call:
    memory: Memory
    extensions: frozenset[Extension]
    read_only: bool
    review: bool

    def resolve(self, name: str) -> MemoryRecord:
        """The record that `[[name]]` leads to; without that extension, the one with that id."""
        if Extension.LINKS in self.extensions:
            return self.memory.get(name, as_link=True)
        with suppress(NotFound):
            return self.memory.get(name)
        return self.memory.get(slugify(name) or name)

    def find(self, name: str) -> MemoryRecord | None:
        with suppress(NotFound):
            return self.resolve(name) if name else None
        return None

    def exactly(self, id: str) -> MemoryRecord:
        """For a change that a guess must not make. A name that `get` takes is told its id."""
        try:
            return self.memory.get(id)
        except NotFound as error:
            if meant := self.find(id):
                raise NotFound(f"{error}; did you mean {quoted(meant.id)}?") from None
            raise

    def note_use(self, id: str) -> None:
        """A store that refuses this, as it does for a reader's token, can still be read."""
        if not self.read_only and Extension.COGNITION in self.extensions:
            with suppress(MemoryProtocolError):
                self.memory.reinforce(id)
