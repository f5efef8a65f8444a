"""A file's bytes to text and back, however an editor saved them."""

from contextlib import suppress

from memory_protocol._support.text_files import Decoded, decode_bytes


class Unreadable(Exception):
    """A file holds no record. The message completes "FILE was skipped: …"."""


def decode(data: bytes) -> Decoded:
    decoded = decode_bytes(data)
    if decoded.guessed and "\0" in decoded.text:
        raise Unreadable("it is not text, or is cut short")
    return decoded


def encode(text: str, like: Decoded) -> bytes:
    """`text` as the file was saved before, or as UTF-8 where that would not read back."""
    with suppress(UnicodeEncodeError):
        data = like.mark + text.encode(like.codec)
        if decode_bytes(data).text == text:
            return data
    return text.encode()
