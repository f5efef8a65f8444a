"""What a `.gitignore` inside the folder leaves out."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from memory_protocol._support.text_files import decode_bytes
from memory_providers._files._folder import IGNORE_FILE, Folder

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Ignoring:
    """Call it with the path of a file, or of a subfolder with a slash at its end."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._rules: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}
        self.ignored: dict[str, bool] = {}

    def __call__(self, path: str) -> bool:
        for prefix, spec in self._rules_in(posixpath.dirname(path.rstrip("/"))):
            if (verdict := spec.check_file(path[len(prefix) :]).include) is not None:
                if verdict:
                    self.ignored[path] = True
                return verdict
        return False

    def _rules_in(self, level: str) -> list[tuple[str, GitIgnoreSpec]]:
        """The nearest first, as it has the last word."""
        if level not in self._rules:
            prefix = f"{level}/" if level else ""
            above = self._rules_in(posixpath.dirname(level)) if level else []
            spec = self._read(prefix)
            self._rules[level] = [(prefix, spec), *above] if spec else above
        return self._rules[level]

    def _read(self, prefix: str) -> GitIgnoreSpec | None:
        if not (data := self._folder.read(prefix + IGNORE_FILE).data):
            return None
        from pathspec import GitIgnoreSpec

        lines = decode_bytes(data).text.splitlines()
        patterns: list[Any] = []
        for line in lines:
            with suppress(ValueError):  # Git too passes over a line that is no pattern.
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        spec = GitIgnoreSpec(patterns)
        # Excluding every note is how people keep a whole memory out of git. It is still theirs.
        spared = (line.lstrip("!/") for line in lines if line.startswith("!"))
        hides_all = spec.match_file("any-note-at-all.md") and all(n.startswith(".") for n in spared)
        return None if hides_all and not prefix else spec
