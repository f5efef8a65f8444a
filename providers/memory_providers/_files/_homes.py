"""Where a folder's database and cache live, and how they follow the folder when it moves."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import nsmallest
from pathlib import Path

from memory_protocol.store import cache_dir, data_dir, write_atomically
from memory_providers._files._folder import digest_of

# Raise this with any change to how files are read, so that old caches are not believed.
_CACHE_VERSION = 2
_WITNESSES = 5
_ITSELF = "."
_ADDRESS = "folder.json"


class Home:
    """A folder carries no mark of ours, so its home is named after its path.

    The home keeps that path, and the inode and time of a few files to know the folder again by.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        data = Path(os.path.realpath(data_dir()))
        known_as = root.relative_to(data) if root.is_relative_to(data) else root
        name = digest_of(os.fsencode(known_as))
        self.path = data / "folders" / name
        self.database = self.path / "data.db"
        self.lock = data / "locks" / name
        self.cache = cache_dir() / "folders" / f"{name}.{_CACHE_VERSION}.db"
        self._written: object = None

    def follow_move(self) -> bool:
        """Take over the home of a vanished folder that this one provably is."""
        for home, _, witnesses in self._vanished():
            if any(self._describe(path) == seen for path, seen in witnesses.items()):
                with suppress(OSError):
                    home.rename(self.path)
                    return True
        return False

    def stranded(self) -> list[str]:
        """Warnings about homes that may be this folder's, from before it was copied or cloned."""
        return [
            f"{folder} is gone, and {self._root} looks like it; to bring over its pending "
            f"records, usage and history put {home} in place of {self.path}, or else delete it"
            for home, folder, witnesses in self._vanished()
            if any(map(self._describe, witnesses.keys() - {_ITSELF}))
        ]

    def remember(self, paths: Iterable[str]) -> None:
        """Write down how to know the folder again, if there is a database to follow it."""
        if not os.path.exists(self.database):
            return
        chosen = nsmallest(_WITNESSES, paths) or [_ITSELF]
        witnesses = {path: seen for path in chosen if (seen := self._describe(path))}
        address = {"path": str(self._root), "witnesses": witnesses}
        # A folder that is missing has perhaps just been moved, so the old witnesses stay.
        if witnesses and address != self._written:
            with suppress(OSError):
                write_atomically(self.path / _ADDRESS, json.dumps(address).encode(), durable=False)
                self._written = address

    def _vanished(self) -> Iterator[tuple[Path, str, dict[str, str]]]:
        with suppress(OSError):
            for home in sorted(self.path.parent.iterdir()):
                with suppress(OSError, ValueError, KeyError, TypeError):
                    address = json.loads((home / _ADDRESS).read_bytes())
                    if home != self.path and not os.path.exists(address["path"]):
                        yield home, address["path"], dict(address["witnesses"])

    def _describe(self, path: str) -> str:
        try:
            status = os.lstat(self._root / path)
        except OSError:
            return ""
        return f"{status.st_ino} {status.st_mtime_ns}"
