"""Which clones of a repository write to a folder. That must travel with it when it is synced."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memory_protocol._support.atomic import write_atomically
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store import Entry

CLONE = "clone"
_KEY = re.compile(r"[0-9a-f-]{1,80}")


class Clones:
    """Entries of the kind `clone`, a file each. They are tiny, and never change."""

    def __init__(self, root: Path) -> None:
        self._folder = root / ".memp" / "clones"

    def entries(self) -> list[Entry]:
        found = []
        with suppress(OSError):
            for file in os.scandir(self._folder):
                key = file.name.removesuffix(".json")
                with suppress(OSError, ValueError):
                    if _KEY.fullmatch(key) and file.is_file(follow_symlinks=False):
                        body = Path(file).read_text("ascii")
                        json.loads(body)  # It may be only half synced.
                        found.append(Entry.of(DEFAULT_NAMESPACE, CLONE, key, body))
        return found

    def publish(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            path = self._folder / f"{entry.key}.json"
            with suppress(OSError):  # The database has it too.
                if _KEY.fullmatch(entry.key) and not path.exists() and path.resolve() == path:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, entry.body.encode())

    def remove(self, entry: Entry) -> bool:
        with suppress(OSError):
            if entry in self.entries():
                (self._folder / f"{entry.key}.json").unlink()
                return True
        return False
