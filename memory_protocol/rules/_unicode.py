"""Unicode normalization in linear time."""

import re
import unicodedata
from typing import Literal

# A cut before an ASCII character never changes the result, so that is where one is made if it can.
_PIECE = re.compile(r".{1,1000}(?=[\0-\x7f]|\Z)|.{1,1000}", re.DOTALL)


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """In pieces, because the standard library is quadratic in a run of combining marks."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))
