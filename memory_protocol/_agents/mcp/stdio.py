"""`memp mcp`: a message a line, on standard input and output."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from memory_protocol._agents.host import announced_session
from memory_protocol._agents.mcp.messages import PARSE_ERROR, Connection, Json, failure
from memory_protocol._agents.mcp.tools import Toolbox
from memory_protocol._agents.opening import mounts_down
from memory_protocol._client.memory import Memory
from memory_protocol._protocol.operations import lacking
from memory_protocol._support.log import warn
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, Unsupported
from memory_protocol.model import Extension

_START_SECONDS = 2
_CALLS_AT_ONCE = 16


def serve(open_memory: Callable[[], Memory], toolbox: Toolbox) -> None:
    """Serve until standard input closes."""
    # Standard output is the protocol's alone, whatever a store prints.
    wire, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    connection = _Local(open_memory, toolbox)

    def answer(line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            reply: Json | None = failure(None, PARSE_ERROR, "a line is not JSON in UTF-8")
        else:
            reply = connection.answer(message)
        if reply:
            with sending, suppress(BrokenPipeError):
                wire.write(json.dumps(reply).encode() + b"\n")
                wire.flush()

    connection.try_the_store()
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as calls:
        for line in filter(bytes.strip, sys.stdin.buffer):
            calls.submit(answer, line)
    connection.close()


class _Local(Connection):
    """Opens the store when it can, so that one that is down costs calls and not the session."""

    def __init__(self, open_memory: Callable[[], Memory], toolbox: Toolbox) -> None:
        super().__init__(toolbox)
        self._open_memory = open_memory
        self._memory: Memory | None = None
        self._opening = threading.Lock()
        self._extensions: Collection[Extension] = tuple(Extension)  # Until the store says.
        self._started = time.time()
        self._own_session = f"mcp-{os.urandom(8).hex()}"

    def try_the_store(self) -> None:
        """Raise only for a mistake in the options, which waiting would not mend."""
        outcome: Future[Memory] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(self._opened())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=attempt, daemon=True).start()
        try:
            outcome.result(_START_SECONDS)
        except (InvalidArgument, Unsupported):
            raise
        except (MemoryProtocolError, OSError) as error:
            warn(f"the store is not ready, so each call will try it: {str(error) or 'no answer'}")

    def extensions(self) -> Collection[Extension]:
        return self._extensions

    def run(self, tool: str, given: Json, writer: str) -> str:
        memory = self._opened()
        session = memory.caller.session or self._session()
        caller = replace(memory.caller, session=session, writer=writer)
        answer = self.toolbox.run(tool, given, memory.provider, caller, memory.namespace)
        return "\n".join([answer, *mounts_down(memory.provider).values()])

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    def _opened(self) -> Memory:
        with self._opening:
            if not self._memory:
                memory = self._open_memory()
                try:
                    self._extensions = memory.provider.get_capabilities().extensions
                    if self.toolbox.review and Extension.SAFE_WRITES not in self._extensions:
                        raise lacking(Extension.SAFE_WRITES, "review mode")
                except BaseException:
                    memory.close()
                    raise
                self._memory = memory
            return self._memory

    def _session(self) -> str:
        first = os.environ.get("CLAUDE_CODE_SESSION_ID")
        return announced_session(os.getppid(), self._started) or first or self._own_session
