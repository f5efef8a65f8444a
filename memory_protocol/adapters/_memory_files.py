"""Records as the files under `/memories` that Claude's memory tool works on."""

from collections.abc import Callable
from contextlib import suppress
from posixpath import normpath

from memory_protocol._client.memory import Memory
from memory_protocol._support.secrets import refuse_secrets
from memory_protocol.errors import Conflict, InvalidArgument, NotFound
from memory_protocol.model import Extension, MemoryRecord
from memory_protocol.rules import MAX_TITLE_CHARACTERS, slugify
from memory_protocol.rules._derive import digest

ROOT = "/memories"
_EMPTY = "(an empty file)"
_ATTEMPTS = 20


class MemoryFiles:
    """A file is a record whose title is its path. A directory is there while a file is in it."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory._own_alone()

    def under(self, path: str) -> dict[str, str]:
        """The text of the file at `path`, or of each file below it, by path."""
        records = (r for r in self._memory.list(types="reference") if r.id == self._id(r.title))
        return {r.title: _text(r) for r in records if f"{r.title}/".startswith(f"{path}/")}

    def create(self, path: str, text: str) -> None:
        """Nothing is overwritten."""
        taken = next((p for p in self.under(ROOT) if _overlap(p, path)), None)
        if taken or path == ROOT:
            raise Conflict(f"{taken or ROOT} already exists")
        _check(text)
        self._store(path, text)

    def change(self, path: str, change: Callable[[str], str]) -> None:
        """`change` runs again if another writer got in first."""
        is_safe = Extension.SAFE_WRITES in self._memory.provider.get_capabilities().extensions
        for _ in range(_ATTEMPTS):
            try:
                record = self._memory.get(self._id(path))
            except NotFound:
                raise NotFound(f"there is no file {path}") from None
            _check(text := change(_text(record)))
            version = record.version if is_safe else ""
            with suppress(Conflict):
                self._memory.update(record.id, _content(text), expected_version=version)
                return
        raise Conflict(f"{path} keeps being changed by someone else: try again")

    def move(self, old: str, new: str) -> None:
        """All is copied before anything is deleted, so an interruption loses nothing."""
        moving = self._found(old)
        if _overlap(old, new) or any(_overlap(path, new) for path in self.under(ROOT)):
            raise Conflict(f"{new} already exists, or lies inside {old} or a file")
        paths = {path: checked_path(new + path.removeprefix(old)) for path in moving}
        for path, text in moving.items():
            self._store(paths[path], text)
        self.delete(old)

    def delete(self, path: str) -> None:
        for found in self._found(path):
            with suppress(NotFound):
                self._memory.delete(self._id(found))

    def _found(self, path: str) -> dict[str, str]:
        if path == ROOT:
            raise InvalidArgument(f"{ROOT} itself cannot be deleted or renamed")
        if not (found := self.under(path)):
            raise NotFound(f"{path} does not exist")
        return found

    def _store(self, path: str, text: str) -> None:
        # A file must not fade, be archived and then be purged.
        lasts = Extension.COGNITION in self._memory.provider.get_capabilities().extensions
        id = self._id(path)
        given = self._memory.record(
            _content(text), type="reference", id=id, title=path, pinned=lasts
        )
        if given.id != id:
            self._memory.delete(given.id)
            raise Conflict(f"{path} already exists")

    def _id(self, path: str) -> str:
        """Ids are unique across projects, so the project is part of the name."""
        readable = slugify("".join(filter(str.isascii, path.removeprefix(ROOT)))[-40:])
        return f"{readable or 'file'}-{digest(self._memory.caller.project, path)[:12]}"


def checked_path(given: object) -> str:
    is_plain = isinstance(given, str) and given.isprintable() and "\\" not in given
    if not (is_plain and f"{(path := normpath(str(given)))}/".startswith(f"{ROOT}/")):
        raise InvalidArgument(f"a path must be inside {ROOT}; got {given!r:.100}")
    if len(path) > MAX_TITLE_CHARACTERS or path != path.strip():
        raise InvalidArgument(
            f"a path has at most {MAX_TITLE_CHARACTERS} characters, and no space at its end"
        )
    return path


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def _check(text: str) -> None:
    refuse_secrets({"the file": text}, override="Leave it out.")


def _content(text: str) -> str:
    return text if text.strip() else _EMPTY


def _text(record: MemoryRecord) -> str:
    return "" if record.content == _EMPTY else record.content
