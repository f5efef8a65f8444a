"""Writes a file whole or not at all."""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)


def write_atomically(
    path: Path, data: bytes, *, exclusive: bool = False, durable: bool = True, mode: int = 0o666
) -> None:
    """Put `data` at `path`. A file that is there keeps its owner and mode; a new one gets `mode`.

    With `exclusive`, a taken name raises `FileExistsError`. With `durable`, the bytes are on the
    drive before they get the name; `flush_folder` puts the name there too. A killed writer can
    leave a file named `.memp-draft-…` beside `path`.
    """
    draft = path.with_name(f".memp-draft-{os.urandom(6).hex()}")
    old = None if exclusive or not path.exists() else path.stat()
    try:
        with open(os.open(draft, _CREATE, 0o600 if old else mode), "wb") as file:
            if old and sys.platform != "win32":
                with suppress(OSError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                with suppress(OSError):
                    os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            if durable:
                _flush(file.fileno())
        if exclusive:
            try:
                return os.link(draft, path)
            except OSError:  # The name is taken, or there are no hard links: claim it, then fill.
                os.close(os.open(path, _CREATE, mode))
        _replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def flush_folder(folder: Path) -> None:
    """Make the names in `folder` durable. Windows and some network file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync leaves the bytes in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses while a virus scanner or an indexer has either file open.
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(pause)
    os.replace(draft, path)
