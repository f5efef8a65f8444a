"""The folder on disk: listing it, and reading and writing whole files safely."""

import errno
import os
import stat
import sys
import time
from _blake2 import blake2b  # The one in hashlib, without the time to load OpenSSL.
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memory_protocol._support.atomic import flush_folder, write_atomically
from memory_protocol.errors import FailedPrecondition
from memory_providers._files._report import refusal

MAX_FILE_BYTES = 8 << 20
"""Room for the largest record, however it is escaped or encoded."""

_DRAFT_PREFIX = ".memp-draft-"
SUFFIXES = (".md", ".MD", ".Md", ".mD", ".mdc")
IGNORE_FILE = ".gitignore"
_SECOND = 10**9
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_BINARY = getattr(os, "O_BINARY", 0)
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_READ = os.O_RDONLY | _BINARY | _NO_FOLLOW | getattr(os, "O_NONBLOCK", 0)


class Snapshot(NamedTuple):
    """A file as it was at one moment."""

    data: bytes = b""
    digest: str = ""
    modified: float = 0.0
    signature: int = 0
    settled: bool = True
    """Any later change is sure to change the signature."""
    problem: str = ""
    """Why there is no data."""


class Folder:
    """Paths are relative to `root`, with forward slashes. Links below it are never followed."""

    def __init__(self, path: Path) -> None:
        self.only = path.name if path.is_file() else ""
        """The one file that is the whole store, if it is."""
        self.root = path.parent if self.only else path
        self._drafts: set[str] = set()

    def scan(self, is_ignored: Callable[[str], bool]) -> dict[str, int]:
        """A signature of each file that matters, and of each subfolder that cannot be entered."""
        if self.only:
            with suppress(FileNotFoundError):
                return {self.only: _signature(os.lstat(self.root / self.only))}
            return {}
        listing: dict[str, int] = {}
        prefixes = [""]
        for prefix in prefixes:
            try:
                prefixes += self._scan_level(prefix, listing, is_ignored)
            except FileNotFoundError:
                continue
            except OSError as error:
                if not prefix:
                    raise refusal("read", self.root, error) from error
                listing[prefix[:-1]] = 0
        return listing

    def read(self, path: str) -> Snapshot:
        now = time.time_ns()
        try:
            status = os.lstat(self.root / path)
            if problem := _problem_with(status):
                return Snapshot(signature=_signature(status), problem=problem)
            with open(os.open(self.root / path, _READ), "rb") as file:
                data = file.read(status.st_size + 1)
        except OSError as error:
            return Snapshot(settled=False, problem=str(error.strerror).lower())
        return _snapshot(data, status, now)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def has_room_for(self, path: str) -> bool:
        """Whether a new file there would be inside the folder, and be read."""
        target = self.root / path
        is_listed = path.endswith(SUFFIXES) and "/." not in f"/{path}"
        level = target.parent
        is_inside = level.is_relative_to(self.root) and os.path.realpath(level) == str(level)
        return is_listed and is_inside and not self.exists(path)

    def make(self) -> None:
        with self._writing(""):
            self.root.mkdir(parents=True, exist_ok=True)

    def create(self, path: str, data: bytes, mode: int = 0o666) -> Snapshot | None:
        """Write a new file, whole or not at all. None if the name is taken."""
        with self._writing(path):
            if "/" in path:
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            try:
                write_atomically(self.root / path, data, exclusive=True, mode=mode)
            except FileExistsError:
                return None
        return self._written(path, data)

    def overwrite(self, path: str, data: bytes) -> Snapshot:
        """Replace a file's bytes, whole or not at all, and keep its permissions."""
        target = self.root / path
        with self._writing(path):
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only")
            write_atomically(target, data)
        return self._written(path, data)

    def delete(self, path: str) -> None:
        with self._writing(path):
            (self.root / path).unlink(missing_ok=True)

    def sweep(self, older_than: float) -> None:
        """Clear away the drafts that killed writers left."""
        for path in list(self._drafts):
            with suppress(OSError):
                if time.time() - (self.root / path).lstat().st_mtime < older_than:
                    continue
                (self.root / path).unlink()
            self._drafts.remove(path)

    def flush(self, paths: list[str]) -> None:
        """Make the names of changed files durable."""
        self.sweep(older_than=60)
        for level in {path.rpartition("/")[0] for path in paths}:
            flush_folder(self.root / level)

    def _scan_level(
        self, prefix: str, listing: dict[str, int], is_ignored: Callable[[str], bool]
    ) -> list[str]:
        root, subfolders = self.root, []
        with _entries(root / prefix) as entries:
            for entry in entries:
                path = prefix + (name := entry.name)
                if name[0] == "." and name != IGNORE_FILE:
                    if name.startswith(_DRAFT_PREFIX):
                        self._drafts.add(path)
                elif entry.is_dir(follow_symlinks=False):
                    if not is_ignored(f"{path}/"):
                        subfolders.append(f"{path}/")
                elif name == IGNORE_FILE or (
                    (name.endswith(SUFFIXES) or (entry.is_symlink() and os.path.isdir(root / path)))
                    and not is_ignored(path)
                ):
                    try:
                        listing[path] = _signature(entry.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue
        return subfolders

    def _written(self, path: str, data: bytes) -> Snapshot:
        with self._writing(path):
            return _snapshot(data, os.lstat(self.root / path), 0)._replace(settled=False)

    @contextmanager
    def _writing(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise refusal("write", self.root / path, error) from error
        except UnicodeEncodeError:
            problem = f"cannot name a file {path!a} in this locale; set PYTHONUTF8=1"
            raise FailedPrecondition(problem) from None


def file_of(place: str) -> str:
    """A place is where a record stands: a file's path or, for a section of one, `path//slug`."""
    return place.partition("//")[0]


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def inode_of(path: Path) -> int:
    with suppress(OSError):
        return os.stat(path).st_ino
    return 0


@contextmanager
def _entries(folder: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    if sys.platform == "win32":
        with os.scandir(folder) as entries:
            yield entries
    else:
        # From a descriptor, a stat need not walk the whole path again.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as entries:
                yield entries
        finally:
            os.close(descriptor)


def _signature(status: os.stat_result) -> int:
    # The change time also moves when a tool puts the modification time back, or renames over.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))


def _snapshot(data: bytes, status: os.stat_result, now: int) -> Snapshot:
    # A second edit within one tick of the file system's clock leaves the times as they are.
    times = (status.st_mtime_ns, status.st_ctime_ns)
    tick = _SECOND // 20 if all(moment % _SECOND for moment in times) else 3 * _SECOND
    settled = len(data) == status.st_size and all(abs(now - moment) > tick for moment in times)
    return Snapshot(data, digest_of(data), status.st_mtime, _signature(status), settled)


def _problem_with(status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return "it is a symbolic link, and those are not followed"
    if stat.S_ISDIR(status.st_mode):
        return "it is a folder that cannot be entered"
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if status.st_size > MAX_FILE_BYTES:
        return f"it is {status.st_size:,} bytes, and a memory holds at most 1 MiB; split it"
    return ""
