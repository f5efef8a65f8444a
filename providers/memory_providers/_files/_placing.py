"""Where a new record's file goes, and what it may say of its owner there."""

import os
import re
from functools import cached_property

from memory_protocol import rules
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended
from memory_protocol.store import default_store
from memory_providers._files import _names
from memory_providers._files._cache import Catalog
from memory_providers._files._folder import Folder
from memory_providers._files._homes import real_path
from memory_providers._files._ignoring import Ignoring

PATH_LIKE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


class Placing:
    def __init__(self, folder: Folder, catalog: Catalog) -> None:
        self._folder = folder
        self._catalog = catalog
        self._is_ignored = Ignoring(folder)

    def without_local_owner(self, record: MemoryRecord, kept: str) -> MemoryRecord:
        """A path names a project on one machine only, so a repository's files carry none."""
        if record.owner == kept or not (PATH_LIKE.match(record.owner) and self._is_shared):
            return record
        return amended(record, owner="")

    @cached_property
    def _is_shared(self) -> bool:
        root = self._folder.root
        # Every project uses the default store, so it needs their keys even in a repository.
        if root == real_path(default_store()):
            return False
        return any(os.path.exists(folder / ".git") for folder in (root, *root.parents))

    @cached_property
    def _folded_names(self) -> set[str]:
        return set(map(_names.folded, self._catalog.signatures))

    def is_free(self, path: str) -> bool:
        if self._folder.only:
            return path == self._folder.only and not self._folder.exists(path)
        is_taken = _names.folded(path) in self._folded_names
        return not is_taken and self._folder.has_room_for(path) and not self._is_ignored(path)

    def free_name(self, id: str) -> str:
        root = self._folder.root
        if not rules.is_valid_id(id):
            raise InvalidArgument(f"{id!r:.220} cannot be the id of a record")
        if self._folder.only:
            raise FailedPrecondition(
                f"{root / self._folder.only} is one file, and a new record needs its own; "
                "add a section to it by hand, or name a folder as the store"
            )
        for name in _names.possible_names(id):
            if self.is_free(name):
                self._folded_names.add(_names.folded(name))
                return name
        if self._is_ignored(name):
            raise FailedPrecondition(f"{root / '.gitignore'} would hide {name}; change its rules")
        raise FailedPrecondition(f"{root / name} is in the way; mend it or move it")
