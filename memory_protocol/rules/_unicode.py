"""Unicode text made plain, in linear time."""

import re
import unicodedata
from typing import Literal

# A cut before an ASCII character never changes the result, so that is where one is made if it can.
_PIECE = r"(?s).{1,1000}(?=[\0-\x7f]|\Z)|.{1,1000}"


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """In pieces, because the standard library is quadratic in a run of combining marks."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in re.findall(_PIECE, text))


def plain_words(text: str) -> str:
    """`text` in which all but ASCII, letters, digits and their marks has become a space."""
    return normalized("NFKC", text).translate(_PLAIN)


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    return normalized("NFC", normalized("NFKD", word).translate(_UNACCENTED))


class _Plain(dict[int, str]):
    """A translation table that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if any(code in unsaid for unsaid in _UNSAID):
            plain = ""
        elif character.isdecimal():
            plain = str(int(character))
        elif character.isascii() or unicodedata.category(character)[0] in "LNM":
            plain = character
        else:
            plain = " "
        self[code] = plain
        return plain


# The soft hyphen, accents that compose with nothing, Hebrew and Arabic vowel signs, the Arabic
# stretching stroke, and variation selectors.
_UNSAID = (
    range(0xAD, 0xAE),
    range(0x300, 0x370),
    range(0x591, 0x5BE),
    range(0x640, 0x641),
    range(0x64B, 0x660),
    range(0xFE00, 0xFE10),
)
_PLAIN = _Plain({ord("ی"): "ي", ord("ک"): "ك"})  # Persian keyboards give other codes for them.
_UNACCENTED = str.maketrans("øØłŁđĐı", "oOlLdDi") | dict.fromkeys(
    (*range(0x300, 0x370), *range(0x653, 0x656))
)
