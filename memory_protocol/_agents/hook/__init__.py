"""`memp hook`: gives an agent standing memory at the start, and relevant memory on a prompt.

Exit status 2 would erase the user's prompt, so every path here ends in 0. The work is done in a
second process, which can block or crash anywhere without taking this one with it.
"""

import os

from memory_protocol._agents.hook.options import parse
from memory_protocol._agents.hook.watchdog import run_worker

__all__ = ["main"]


def main(argv: list[str]) -> int:
    """Answer the event on standard input."""
    try:
        if "--help" in argv or "-h" in argv or os.isatty(0):
            from memory_protocol._cli import main as cli

            try:
                cli(["hook", "--help"], prog_name="memp")
            except SystemExit:
                return 0
        answer, log = run_worker(argv, parse(argv).deadline)
    except (Exception, KeyboardInterrupt) as error:
        from memory_protocol._agents.hook.replies import failure

        answer, log = failure(error), b""
    _send(1, answer)
    _send(2, log)
    return 0


def _send(descriptor: int, data: bytes) -> None:
    """Unbuffered, because a buffer that cannot be flushed at exit changes the status."""
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        return
