"""Locks between processes. The system releases them when a process dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memory_protocol.errors import SourceUnavailable

_PATIENCE_SECONDS = 30


@contextmanager
def locked(lock_file: Path, folder: Path | None = None) -> Iterator[None]:
    """Hold `lock_file` and, for writers that keep theirs somewhere else, `folder` itself.

    A lock that cannot be had at all, as on a read-only disk, is gone without.
    """
    with ExitStack() as held:
        with suppress(OSError):
            lock_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(_lock(lock_file, os.O_RDWR | os.O_CREAT))
        if folder and sys.platform != "win32":
            with suppress(OSError):
                held.enter_context(_lock(folder, os.O_RDONLY | os.O_DIRECTORY))
        yield


@contextmanager
def _lock(path: Path, flags: int) -> Iterator[None]:
    busy = SourceUnavailable(
        f"another process has held {path} for {_PATIENCE_SECONDS} s; try again"
    )
    if sys.platform == "win32":
        from filelock import FileLock, Timeout

        try:
            held = FileLock(path).acquire(_PATIENCE_SECONDS)
        except Timeout:
            raise busy from None
        with held:
            yield
    else:
        # filelock cannot lock a folder, and importing it would take a third of a hook's time.
        import fcntl

        deadline = time.monotonic() + _PATIENCE_SECONDS
        descriptor = os.open(path, flags, 0o600)
        try:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise busy
                time.sleep(0.002)
            yield
        finally:
            os.close(descriptor)
