"""Turns whatever goes wrong into one line on standard error and an exit status."""

import errno
import io
import logging
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from memory_protocol._cli.output import note
from memory_protocol.errors import MemoryProtocolError

_INTERRUPTED = 130


class _Warnings(logging.Handler):
    """Prints each of the SDK's warnings once, even if a file is read twice."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._recent: deque[str] = deque(maxlen=100)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno > logging.WARNING or message not in self._recent:
            self._recent.append(message)
            note(f"memp: {record.levelname.lower()}: {message}")


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Wraps a whole run. `MEMP_DEBUG=1` lets an unexpected error show its traceback."""
    if sys.stdout is None:
        _fail("standard output is closed")
    # On Windows a pipe has the ANSI code page, which can hold few of the world's notes.
    encoding = "utf-8" if os.name == "nt" and not os.environ.get("PYTHONIOENCODING") else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, warnings = logging.getLogger("memory_protocol"), _Warnings()
    logger.addHandler(warnings)
    try:
        yield
        sys.stdout.flush()
    except click.UsageError as error:
        _fail(_describe_usage(error), 2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except MemoryProtocolError as error:
        _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", _INTERRUPTED)
    except BrokenPipeError:
        _fail("")
    except OSError as error:
        _fail(_describe(error))
    except Exception as error:
        if os.environ.get("MEMP_DEBUG"):
            raise
        _fail(f"unexpected {type(error).__name__}: {error} (MEMP_DEBUG=1 shows where)")
    finally:
        logger.removeHandler(warnings)


def _describe_usage(error: click.UsageError) -> str:
    problem = " ".join(error.format_message().split()).rstrip(".")
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        problem = f"name a command: {', '.join(getattr(error.ctx.command, 'commands', ()))}"
    return f"{problem} (see `{error.ctx.command_path if error.ctx else 'memp'} --help`)"


def _describe(error: OSError) -> str:
    reason = error.strerror or str(error)
    if error.filename:
        return f"{error.filename}: {reason}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"cannot write: {reason}; the output is incomplete, so make room and run it again"
    return reason


def _fail(message: str, status: int = 1) -> NoReturn:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        # Or Python would try again as it exits, and print its own complaint.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        note(f"memp: {message}")
    raise SystemExit(status)
