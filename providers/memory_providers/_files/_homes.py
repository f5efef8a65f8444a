"""Where a folder's database and cache live, and how they follow the folder when it moves."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest
from pathlib import Path
from typing import NamedTuple

from memory_protocol._support.atomic import write_atomically
from memory_protocol.store import cache_dir, data_dir
from memory_providers._files._cache import Catalog, delete_index
from memory_providers._files._folder import Folder, digest_of, inode_of

# Raise this with any change to how files are read, so that old caches are not believed.
_CACHE_VERSION = 2
_WITNESSES = 5
_LEVELS_SEARCHED = 4
_ITSELF = "."
_ADDRESS = "folder.json"


class _Address(NamedTuple):
    """Where a folder was, and how to know it again."""

    path: str
    witnesses: dict[str, str]
    """The inode and the time of a few files."""
    inode: int | None = None
    digests: dict[str, str] = {}  # noqa: RUF012

    def fits(self, folder: Path) -> bool:
        if any(_describe(folder / path) == seen for path, seen in self.witnesses.items()):
            return True
        # An inode is used again once it is free, so alone it proves nothing.
        return self.inode == inode_of(folder) and any(
            Folder(folder).read(path).digest == digest for path, digest in self.digests.items()
        )


class Home:
    """A folder carries no mark of ours, so its home is named after its path."""

    def __init__(self, root: Path) -> None:
        self._root = root
        data = real_path(data_dir())
        known_as = root.relative_to(data) if root.is_relative_to(data) else root
        name = digest_of(os.fsencode(known_as))
        self.path = data / "folders" / name
        self.database = self.path / "data.db"
        self.lock = data / "locks" / name
        self.cache = _cache_of(self.path, _CACHE_VERSION)
        self._address = _address_in(self.path)

    def follow_moves(self) -> list[str]:
        """Leave the database with the folder that it belongs to. Return any warnings."""
        old = self._address
        is_another = old and old.inode != inode_of(self._root) and not old.fits(self._root)
        if old and is_another and (moved := next(filter(old.fits, self._nearby(old)), None)):
            Home(moved)._take(self.path)
            self._address = _address_in(self.path)
        if os.path.exists(self.database):
            return []
        for home, address in self._others():
            if self._was_at(address) and self._take(home):
                return []
        return self.stranded()

    def stranded(self) -> list[str]:
        """Warnings about homes that may be this folder's, from before it was copied or cloned."""
        return [
            f"{address.path} is gone, and {self._root} looks like it; to bring over its pending "
            f"records, usage and history put {home} in place of {self.path}, or else delete it"
            for home, address in self._others()
            if not os.path.exists(address.path)
            and any(_describe(self._root / path) for path in address.witnesses.keys() - {_ITSELF})
        ]

    def remember(self, catalog: Catalog) -> None:
        """Write down how to know the folder again, if there is a database to follow it."""
        if not os.path.exists(self.database):
            return
        files = nsmallest(_WITNESSES, filter(catalog.digests.get, catalog.ids))
        inode, old = inode_of(self._root), self._address
        # A folder that is missing, or new and empty, has perhaps just been moved away.
        if not inode or (not catalog.ids and old and old.inode != inode):
            return
        witnesses = {p: seen for p in files or [_ITSELF] if (seen := _describe(self._root / p))}
        new = _Address(str(self._root), witnesses, inode, {p: catalog.digests[p] for p in files})
        if new != old:
            with suppress(OSError):
                data = json.dumps(new._asdict()).encode()
                write_atomically(self.path / _ADDRESS, data, durable=False)
                self._address = new

    def drop_old_caches(self) -> None:
        """They hold text, which an erasure must not leave behind."""
        _drop_caches(self.path, _CACHE_VERSION - 1)

    def _was_at(self, address: _Address) -> bool:
        old, inode = Path(address.path), inode_of(self._root)
        if not inode:
            return False
        if (there := inode_of(old)) == inode:  # It is a link to here, or another spelling.
            return old != self._root and real_path(old) == self._root
        may_be_us = not there or address.inode in (None, inode)
        return may_be_us and address.fits(self._root) and not address.fits(old)

    def _take(self, home: Path) -> bool:
        try:
            home.rename(self.path)
        except OSError:
            return False
        _drop_caches(home, _CACHE_VERSION)
        self._address = _address_in(self.path)
        return True

    def _nearby(self, address: _Address) -> Iterator[Path]:
        """Where the folder would be if it, or one above it, had been renamed."""
        for level in (self._root, *self._root.parents)[:_LEVELS_SEARCHED]:
            with suppress(OSError):
                for sibling in level.parent.iterdir():
                    folder = sibling / self._root.relative_to(level)
                    if (inode := inode_of(folder)) and address.inode in (None, inode):
                        yield real_path(folder)

    def _others(self) -> Iterator[tuple[Path, _Address]]:
        with suppress(OSError):
            for home in sorted(self.path.parent.iterdir()):
                if home != self.path and (address := _address_in(home)):
                    yield home, address


def real_path(path: str | os.PathLike[str]) -> Path:
    """The one name of a file: absolute, past every link, and in the letter case that it has."""
    real = Path(os.path.realpath(path))
    if sys.platform == "darwin":  # Elsewhere case matters, or realpath has mended it.
        import fcntl

        existing = next(part for part in (real, *real.parents) if os.path.exists(part))
        with suppress(OSError):
            descriptor = os.open(existing, os.O_RDONLY | os.O_NONBLOCK)
            try:
                spelled = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
            finally:
                os.close(descriptor)
            return Path(os.fsdecode(spelled.partition(b"\0")[0]), real.relative_to(existing))
    return real


def _address_in(home: Path) -> _Address | None:
    with suppress(OSError, ValueError, TypeError):
        address = _Address(**json.loads((home / _ADDRESS).read_bytes()))
        return address._replace(witnesses=dict(address.witnesses))
    return None


def _cache_of(home: Path, version: int) -> Path:
    return cache_dir() / "folders" / f"{home.name}.{version}.db"


def _drop_caches(home: Path, up_to: int) -> None:
    for version in range(1, up_to + 1):
        delete_index(_cache_of(home, version))


def _describe(path: Path) -> str:
    with suppress(OSError):
        status = os.lstat(path)
        return f"{status.st_ino} {status.st_mtime_ns}"
    return ""
