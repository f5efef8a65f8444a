"""Turns bytes into text, however an editor or a shell saved them."""

import json
from contextlib import suppress
from typing import NamedTuple

from memory_protocol._support.log import warn

# Nobody saves notes in these now, and a short Western text is easily taken for one of them.
_OBSOLETE = ("cp437", "cp850", "cp852", "cp858", "macroman", "maclatin2", "maciceland")


class Decoded(NamedTuple):
    text: str
    codec: str = "utf-8"
    mark: bytes = b""
    """The byte-order mark that came before the text."""
    guessed: bool = False


def decode_bytes(data: bytes, encoding: str | None = None) -> Decoded:
    """`data` as text: by its byte-order mark, else in `encoding` or UTF-8, else by a guess."""
    if not encoding and not marked_encoding(data[:4]):
        with suppress(UnicodeDecodeError):
            return Decoded(data.decode())  # Spares a hook the import, which takes longer than it.
    import logging

    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Our own warning names the source.
    named = [encoding] if encoding else []
    read = UnicodeDammit(data, user_encodings=named, exclude_encodings=_OBSOLETE)
    codec, mark = read.original_encoding or "utf-8", data[: len(data) - len(read.markup)]
    stated = read.find_codec(read.detector.sniffed_encoding or encoding or "")
    guessed = codec != stated or read.contains_replacement_characters
    return Decoded((read.unicode_markup or "").lstrip("\ufeff"), codec, mark, guessed)


def decode_text(data: bytes, source: str = "") -> str:
    """`data` as text. If the encoding was a guess, a warning says so of `source`."""
    decoded = decode_bytes(data)
    if source and decoded.guessed:
        warn(f"{source} is not UTF-8, so it was read as {decoded.codec}; use UTF-8 to be sure")
    return decoded.text


def guess_text(data: bytes) -> tuple[str, str]:
    """The likeliest reading of bytes that are not UTF-8, and its codec."""
    return decode_bytes(data)[:2]


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes show, by a byte-order mark or UTF-16's zero bytes."""
    encoding = json.detect_encoding(start)
    return None if encoding == "utf-8" else encoding
