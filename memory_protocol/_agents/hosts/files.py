"""Someone else's settings file, changed so that all else in it stays as it was."""

import json
import os
import re
import tomllib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from memory_protocol._support.atomic import write_atomically
from memory_protocol._support.text_files import decode_bytes
from memory_protocol.errors import Conflict, FailedPrecondition

Json = dict[str, Any]


class TextFile:
    """Set `text`, then `save`. A missing file reads as empty, and an empty one is removed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes = self._read()
        self._decoded = decode_bytes(self._bytes)
        if self._decoded.guessed:
            raise self.refusal("is not in UTF-8")
        self._is_crlf = self._decoded.text.count("\r\n") == self._decoded.text.count("\n") > 0
        self.text = self._decoded.text.replace("\r\n", "\n" if self._is_crlf else "\r\n")

    def refusal(self, problem: str) -> FailedPrecondition:
        return FailedPrecondition(f"{self.path} {problem}; nothing was changed")

    def check(self) -> None:
        """Raise now whatever `save` would, so that a change is made in all its files or none."""
        self.rendered()
        target = Path(os.path.realpath(self.path))
        folder = next(parent for parent in target.parents if parent.exists())
        # A rename would get past a file's own read-only mode, which someone set on purpose.
        if not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
            raise self.refusal("cannot be written")

    def save(self) -> None:
        """Replace the file in one step, keeping its encoding, its mode and any link to it."""
        text = self.rendered().replace("\n", "\r\n" if self._is_crlf else "\n")
        if self._read() != self._bytes:
            raise Conflict(f"{self.path} changed meanwhile: run the command again")
        if not (text or self.path.is_symlink()):
            return self.path.unlink()
        target = Path(os.path.realpath(self.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        # Half a character comes out as the JSON escape that it was read from.
        data = self._decoded.mark + text.encode(self._decoded.codec, "backslashreplace")
        return write_atomically(target, data, mode=0o600)

    def rendered(self) -> str:
        return self.text

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""


class SettingsFile(TextFile, ABC):
    """Edit `value`, then `save`. A file that is missing or blank reads as an empty object."""

    language = "JSON"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.value = self._value_of(self.text)

    def rendered(self) -> str:
        text = self._rewritten()
        if self._value_of(text) != self.value:
            raise self.refusal("is laid out in a way that cannot be edited safely")
        return text

    def _value_of(self, text: str) -> Json:
        try:
            value = self._parsed(text) if text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"is not valid {self.language} ({error})") from None
        if not isinstance(value, dict):
            raise self.refusal("does not hold a JSON object")
        return value

    @abstractmethod
    def _parsed(self, text: str) -> object: ...

    @abstractmethod
    def _rewritten(self) -> str: ...


class JsonFile(SettingsFile):
    def _parsed(self, text: str) -> object:
        return json.loads(text)

    def _rewritten(self) -> str:
        escaped = self.text.isascii() and "\\u" in self.text
        text = json.dumps(self.value, indent=self._indent(), ensure_ascii=escaped)
        return f"{text}\n" if self.text.endswith("\n") or not self.text else text

    def _indent(self) -> str:
        found = re.search(r'^[ \t]+(?=")', self.text, re.MULTILINE)
        return found[0] if found else "  "


class CommentedJsonFile(JsonFile):
    def _parsed(self, text: str) -> object:
        import json5

        return json5.loads(text)

    def _rewritten(self) -> str:
        from memory_protocol._agents.hosts.json_layout import rewritten_json

        text = self.text if self.text.strip() else "{}\n"
        return rewritten_json(text, self._value_of(text), self.value, self._indent())


class TomlFile(SettingsFile):
    language = "TOML"

    def _parsed(self, text: str) -> object:
        return tomllib.loads(text)

    def _rewritten(self) -> str:
        from memory_protocol._agents.hosts.toml_layout import rewritten_toml

        return rewritten_toml(self.text, self._value_of(self.text), self.value)
