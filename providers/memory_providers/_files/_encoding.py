"""A file's bytes to text and back, however an editor saved them."""

import codecs
from typing import NamedTuple

from memory_protocol.store import guess_text, marked_encoding


class Unreadable(Exception):
    """A file holds no record. The message completes "FILE was skipped: …"."""


class Encoding(NamedTuple):
    """How a file was saved."""

    codec: str = "utf-8"
    mark: str = ""
    guessed: bool = False


def decode(data: bytes) -> tuple[str, Encoding]:
    codec = marked_encoding(data[:4])
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    if codec and codec != "utf-8-sig":
        try:
            text, encoding = data.decode(codec), Encoding(codec)
        except UnicodeDecodeError:
            raise Unreadable(f"it starts as {codec.upper()} but is cut short or damaged") from None
    else:
        text, encoding = _decode_bytewise(data)
    unmarked = text.lstrip("\ufeff")
    return unmarked, encoding._replace(mark=text[: len(text) - len(unmarked)])


def encode(text: str, encoding: Encoding) -> bytes:
    """`text` as the file was saved before, or as UTF-8 where that would not read back."""
    try:
        data = (encoding.mark + text).encode(encoding.codec)
        if decode(data)[0] == text:
            return data
    except (UnicodeEncodeError, Unreadable):
        pass
    return text.encode()


def _decode_bytewise(data: bytes) -> tuple[str, Encoding]:
    try:
        return data.decode(), Encoding()
    except UnicodeDecodeError:
        if b"\0" in data:
            raise Unreadable("it is not text") from None
    text, codec = guess_text(data)
    return text, Encoding(codec, guessed=True)
