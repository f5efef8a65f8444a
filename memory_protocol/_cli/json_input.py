"""Reads JSON values from a file as people really save it, one at a time.

JSON Lines, an array, pretty-printed objects and `{"records": [...]}` all read alike.
"""

import codecs
import io
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import click

from memory_protocol._support.log import warn
from memory_protocol._support.text_files import decode_bytes, marked_encoding
from memory_protocol.errors import InvalidArgument

_CHUNK_BYTES = 1 << 16
_LONGEST_VALUE = 1 << 25
# A parser that stops this near the end of the text so far may only lack the rest of a token.
_LONGEST_TOKEN = 16
# Joined files leave byte-order marks in the middle, and `copy` leaves Ctrl-Z at the end.
_FILLER = re.compile(r"[\s,\ufeff\x1a]*")
_NOT_DATA = ("#", "//", "```")
_PARSER = json.JSONDecoder()
_UTF8 = codecs.getincrementaldecoder("utf-8")


def _text_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not an encoding; try one like cp1251 or shift_jis") from None
    return name


encoding_option = click.option(
    "--encoding",
    type=_text_encoding,
    metavar="NAME",
    help="The file's code page, if it is not Unicode and the guess is wrong.",
)


class JsonFile:
    """A file that can be read more than once."""

    def __init__(self, file: IO[bytes], name: str, encoding: str | None) -> None:
        self.name = name
        self._file = file
        if encoding or not _is_plain_utf8(file):  # Only that is read without holding it whole.
            file.seek(0)
            text, codec, _, guessed = decode_bytes(file.read(), encoding)
            if guessed and (encoding or "\0" in text):
                raise self.fault(1, f"it is cut short, damaged or not {encoding or 'text'}")
            if guessed:
                warn(f"{name} is not UTF-8, so it is read as {codec.title()}; see --encoding")
            self._file = io.BytesIO(text.encode())

    def values(self, wrapper: str) -> Iterator[tuple[int, Any]]:
        """Each value with the line that it starts on. `{wrapper: [...]}` is read as its list."""
        self._file.seek(0)
        return _Scanner(self, self._chunks()).values(wrapper)

    def fault(self, line: int, problem: object) -> InvalidArgument:
        return InvalidArgument(f"{self.name}, line {line}: {problem}")

    def _chunks(self) -> Iterator[str]:
        decoder = io.IncrementalNewlineDecoder(_UTF8(), translate=True)
        while data := self._file.read(_CHUNK_BYTES):
            yield decoder.decode(data)
        yield decoder.decode(b"", final=True)


def _is_plain_utf8(file: IO[bytes]) -> bool:
    file.seek(0)
    decoder, data = _UTF8(), file.read(_CHUNK_BYTES)
    if marked_encoding(data[:4]):
        return False
    try:
        while data:
            decoder.decode(data)
            data = file.read(_CHUNK_BYTES)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


@contextmanager
def open_json(path: str, encoding: str | None = None) -> Iterator[JsonFile]:
    """Open `path`, or standard input for `-`. A pipe is first copied to a temporary file."""
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("name a file, or pipe one in")
    with ExitStack() as opened:
        file: IO[bytes]
        file = sys.stdin.buffer if path == "-" else opened.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            shutil.copyfileobj(file, copy := opened.enter_context(tempfile.TemporaryFile()))
            file = copy
        yield JsonFile(file, "standard input" if path == "-" else path, encoding)


class _Scanner:
    """A window that moves over the text, and the number of the line where it stands."""

    def __init__(self, source: JsonFile, chunks: Iterator[str]) -> None:
        self._source = source
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._line = 1

    def values(self, wrapper: str) -> Iterator[tuple[int, Any]]:
        opening = re.compile(rf'\{{\s*"{wrapper}"\s*:\s*(?=\[)')
        if not self._peek():
            raise InvalidArgument(f"{self._source.name} is empty")
        while first := self._peek():
            if first == "[":
                yield from self._array()
            elif wrapped := opening.match(self._text, self._at):
                self._move_to(wrapped.end())
                yield from self._array()
                self._skip_other_fields()
            else:
                line, value = self._value()
                inner = value.get(wrapper) if isinstance(value, dict) else None
                is_wrapper = isinstance(inner, list) and not value.keys() & {"content", "text"}
                yield from ((line, item) for item in (value[wrapper] if is_wrapper else [value]))

    def _array(self) -> Iterator[tuple[int, Any]]:
        self._move_to(self._at + 1)
        while not self._closes("]"):
            yield self._value()

    def _skip_other_fields(self) -> None:
        while not self._closes("}"):
            self._value()
            if self._peek() != ":":
                raise self._source.fault(self._line, "not valid JSON: expected ':' or '}'")
            self._move_to(self._at + 1)
            self._peek()
            self._value()

    def _closes(self, bracket: str) -> bool:
        if not (first := self._peek()):
            raise self._source.fault(self._line, f"it is cut short: the last {bracket} is missing")
        if first == bracket:
            self._move_to(self._at + 1)
        return first == bracket

    def _value(self) -> tuple[int, Any]:
        line = self._line
        while True:
            try:
                value, end = _PARSER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or (
                    error.pos + _LONGEST_TOKEN > len(self._text)
                )
                problem = self._described(error)
                if not (unfinished and self._read_more()):
                    raise self._source.fault(line, problem) from None
            except (RecursionError, ValueError):
                raise self._source.fault(line, "a value is too deep or too long") from None
            else:
                self._move_to(end)
                return line, value

    def _described(self, error: json.JSONDecodeError) -> str:
        if error.msg.startswith("Unterminated") or not self._text[error.pos :].strip():
            return "it is cut short in the middle of a value"
        if self._text.startswith("\0", error.pos):
            return "this is not text in one encoding; save it as JSON in UTF-8"
        if error.pos == self._at:
            return 'not JSON: expected an object like {"name": "value"}'
        line = self._line + self._text.count("\n", self._at, error.pos)
        near = self._text[error.pos : error.pos + 20].partition("\n")[0]
        if near.startswith(("]", "}")) and self._text[: error.pos].rstrip().endswith(","):
            return f"not valid JSON: remove the comma before {near[0]} on line {line}"
        where = f"before {near!r}" if near else "at the end of the line"
        where += f" on line {line}" if line != self._line else ""
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} {where}"

    def _peek(self) -> str:
        """Skip to the next value or bracket, and return its first character; "" at the end."""
        while True:
            if filler := _FILLER.match(self._text, self._at):
                self._move_to(filler.end())
            if self._text.startswith(_NOT_DATA, self._at):
                if (end := self._text.find("\n", self._at)) >= 0 or not self._read_more():
                    self._move_to(end if end >= 0 else len(self._text))
            # Enough must lie ahead to tell a wrapper from a plain object.
            elif len(self._text) - self._at > 256 or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        """Double the window, so that parsing a long value again and again stays linear."""
        parts = [self._text[self._at :]]
        size = held = len(parts[0])
        if held > _LONGEST_VALUE:
            raise self._source.fault(self._line, "one value is over 32 MB; put one on each line")
        for chunk in self._chunks:
            parts.append(chunk)
            if (size := size + len(chunk)) > 2 * held:
                break
        self._text, self._at = "".join(parts), 0
        return size > held
