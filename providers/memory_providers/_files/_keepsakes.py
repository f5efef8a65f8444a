"""How a record was saved, which its history keeps so that an undo gives back the very bytes."""

import json
import os
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import NamedTuple

from memory_providers._files import _memory_md
from memory_providers._files._cache import Catalog
from memory_providers._files._encoding import Unreadable, decode
from memory_providers._files._folder import Folder
from memory_providers._files._sources import outline_of


class Keepsake(NamedTuple):
    place: str
    data: bytes
    """The file, or the lines of a section in UTF-8."""
    mode: int = 0o666
    lines: _memory_md.Lines | None = None
    start: int = 0
    """The number of a section's first line."""

    @classmethod
    def of(cls, folder: Folder, catalog: Catalog, place: str) -> "Keepsake | None":
        path, _, slug = place.partition("//")
        with suppress(OSError, KeyError, Unreadable):
            data = folder.read(path).data
            if slug:
                start, excerpt = outline_of(path, decode(data).text).excerpt(slug)
                return cls(place, excerpt.encode(), start=start)
            mode = os.lstat(folder.root / path).st_mode & 0o777
            return cls(place, data, mode, _memory_md.lines_for(folder, catalog, path))
        return None

    def dumps(self) -> str:
        return json.dumps(self._asdict() | {"data": b64encode(self.data).decode()})

    @classmethod
    def loads(cls, text: str) -> "Keepsake | None":
        with suppress(ValueError, TypeError, KeyError):
            values = json.loads(text)
            return cls(**values | {"data": b64decode(values["data"])})
        return None
