"""The one tokenizer that every provider searches with.

Stores keep its output, so a change here is a change of their format.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, groupby

from memory_protocol.rules._english import BASE_FORMS, STOP_WORDS
from memory_protocol.rules._unicode import normalized

_MAX_TERM_CHARACTERS = 64
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_IDENTIFIER_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+[a-z]*")

# Scripts that are written without spaces (or, in Korean, with particles attached).
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_ONE_CHARACTER_WORDS = ("CJK", "HANGUL")
_UNDECOMPOSED = dict(zip("øØłŁđĐı", "oOlLdDi", strict=True))

try:
    from Stemmer import Stemmer

    _stem = Stemmer("english", 0).stemWord
except ImportError:  # Where PyStemmer has no wheel: the same algorithm, in Python.
    from snowballstemmer.english_stemmer import EnglishStemmer

    def _stem(word: str) -> str:
        return str(EnglishStemmer().stemWord(word))  # It has state, so threads cannot share one.


def index_terms(text: str) -> list[str]:
    """The terms of `text`, repeats included: stems, parts of identifiers, CJK bigrams."""
    return _terms(text, single_characters=True)


def query_terms(text: str) -> list[str]:
    """The distinct terms to look for. Any text is a valid query; none of it is syntax."""
    return list(dict.fromkeys(_terms(text, single_characters=False)))


def _terms(text: str, single_characters: bool) -> list[str]:
    if text.isascii():
        return list(chain.from_iterable(map(_word_terms, _ASCII_WORD.findall(text))))
    terms: list[str] = []
    folded = normalized("NFKD", text).translate(_FOLDED)
    for word in normalized("NFC", folded).split():
        if word.isascii():
            terms += _word_terms(word)
            continue
        for script, characters in groupby(word, _unspaced_script):
            run = "".join(characters)
            if not script:
                terms += _word_terms(run)
                continue
            terms += (run[i : i + 2] for i in range(len(run) - 1))
            if script in _ONE_CHARACTER_WORDS and (single_characters or len(run) == 1):
                terms += run
    return terms


def _word_terms(word: str) -> tuple[str, ...]:
    return _short_word_terms(word[:_MAX_TERM_CHARACTERS])


@lru_cache(maxsize=1 << 16)
def _short_word_terms(word: str) -> tuple[str, ...]:
    parts = _IDENTIFIER_PART.findall(word) if word.isascii() else word.split("_")
    whole = word.replace("_", "")
    forms = (form.casefold() for form in ([whole, *parts] if len(parts) > 1 else [whole]))
    return tuple(_stem(BASE_FORMS.get(f, f)) for f in forms if f and f not in STOP_WORDS)


@lru_cache(maxsize=1 << 16)
def _unspaced_script(character: str) -> str:
    name = unicodedata.name(character, "")
    return next((script for script in _UNSPACED if name.startswith(script)), "")


class _Folding(dict[int, str]):
    """A translation table that drops accents and turns all but letters and digits into spaces."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if 0x300 <= code <= 0x36F or 0xFE00 <= code <= 0xFE0F or code == 0xAD:
            folded = ""
        elif character == "_" or unicodedata.category(character)[0] in "LNM":
            folded = _UNDECOMPOSED.get(character, character)
        else:
            folded = " "
        self[code] = folded
        return folded


_FOLDED = _Folding()
