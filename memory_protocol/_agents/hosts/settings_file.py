"""Someone else's JSON file, changed so that all else in it stays as it was."""

import codecs
import json
import os
import re
from pathlib import Path
from typing import Any

from memory_protocol._support.atomic import write_atomically
from memory_protocol._support.text_files import marked_encoding
from memory_protocol.errors import Conflict, FailedPrecondition

Json = dict[str, Any]


class SettingsFile:
    """Edit `value`, then `save`. A file that is missing or blank reads as an empty object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes = self._read()
        self._encoding = marked_encoding(self._bytes[:4]) or "utf-8"
        try:
            self._text = self._bytes.decode(self._encoding)
            self.value: Json = json.loads(self._text) if self._text.strip() else {}
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise self.refusal(f"is not valid JSON ({error.msg}, {where})") from None
        except (ValueError, RecursionError):
            raise self.refusal("is not JSON in UTF-8") from None
        if not isinstance(self.value, dict):
            raise self.refusal("does not hold a JSON object")

    def refusal(self, problem: str) -> FailedPrecondition:
        return FailedPrecondition(f"{self.path} {problem}; nothing was changed")

    def save(self) -> None:
        """Replace the file in one step, keeping its layout, its mode and any link to it."""
        target = Path(os.path.realpath(self.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        if self._read() != self._bytes:
            raise Conflict(f"{self.path} changed meanwhile: run the command again")
        write_atomically(target, self._rendered(), mode=0o600)

    def check_writable(self) -> None:
        """A rename would get past a file's own read-only mode, which someone set on purpose."""
        target = Path(os.path.realpath(self.path))
        folder = next(parent for parent in target.parents if parent.exists())
        if not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
            raise self.refusal("cannot be written")

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""

    def _rendered(self) -> bytes:
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        escaped = self._text.isascii() and "\\u" in self._text
        text = json.dumps(self.value, indent=indent[0] if indent else 2, ensure_ascii=escaped)
        if self._text.endswith("\n") or not self._text:
            text += "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        # Half a character comes out as the JSON escape that it was read from.
        return codecs.encode(text, self._encoding, "backslashreplace")
