"""Reads small text files however an editor or a shell saved them."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes show, by a byte-order mark or UTF-16's zero bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 4 and start[0] and start[2] and not start[1] and not start[3]:
        return "utf-16-le"
    if len(start) >= 4 and start[1] and start[3] and not start[0] and not start[2]:
        return "utf-16-be"
    return None


def decode_text(data: bytes) -> str:
    """`data` as text: in its marked encoding, else UTF-8, else a Windows code page."""
    try:
        return data.decode(marked_encoding(data[:4]) or "utf-8")
    except UnicodeDecodeError:
        return guess_text(data)[0].removeprefix("\ufeff")


def guess_text(data: bytes) -> tuple[str, str]:
    """The likeliest reading of bytes that are not UTF-8, and its codec."""
    from memory_protocol._support.code_pages import guess

    return guess(data)
