"""The process that reads the event and asks the store."""

import faulthandler
import gc
import json
import os
import sys
from contextlib import ExitStack
from typing import Any

from memory_protocol._agents.hook import replies
from memory_protocol._agents.hook.options import parse

_LONGEST_LIFE_SECONDS = 120


def work(argv: list[str], host_pid: int) -> None:
    """Write one line to standard output. The caller ends the process."""
    gc.disable()  # Imports make many objects and no garbage.
    options = parse(argv)
    answer = os.fdopen(os.dup(1), "wb", closefd=False)
    os.dup2(2, 1)  # Whatever a store prints is not the answer.
    with ExitStack() as afterwards:
        try:
            _end_after(options.deadline + 1)
            event = _read_event()
            _end_after(options.deadline + _LONGEST_LIFE_SECONDS)
            from memory_protocol._agents.hook.events import respond

            reply, on_delivery = respond(event, options, host_pid, afterwards)
        except Exception as error:
            reply, on_delivery = replies.failure(error), None
        try:
            answer.write(reply)
            answer.flush()
        except OSError:
            return  # Too late, so nothing was shown.
        if on_delivery:
            on_delivery()


def _end_after(seconds: float) -> None:
    """This timer needs no interpreter lock, so it works inside C code too."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def _read_event() -> dict[str, Any]:
    """Returns as soon as the JSON is whole, even if the pipe is left open."""
    data = bytearray()
    while True:
        data += (chunk := os.read(0, 1 << 20))
        if chunk and not chunk.rstrip().endswith(b"}"):
            continue
        try:
            event = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
        except ValueError:
            if chunk:
                continue
            event = None
        if not isinstance(event, dict):
            raise ValueError("standard input is not a hook event, which is one JSON object")
        return event


if __name__ == "__main__":
    work(sys.argv[2:], int(sys.argv[1]))
