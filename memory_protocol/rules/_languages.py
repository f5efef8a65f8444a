"""Which language some words are in, and their stems in it.

A text of three words must be told in microseconds, and alike in every version, since stores keep
what follows from it. The libraries that detect languages promise neither.
"""

import unicodedata
from _thread import allocate_lock
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from memory_protocol.rules._english import STOP_WORDS
from memory_protocol.rules._function_words import ACCENTED_LETTERS, ALSO_ENGLISH, IN_LATIN_LETTERS


class Guess(NamedTuple):
    """What the words in Latin letters of one text seem to be."""

    languages: tuple[str, ...] = ()
    """Those other than English that fit equally well."""
    function_words: frozenset[str] = frozenset()
    """Theirs, unless there is doubt."""
    is_english: bool = False
    """With no languages either, nothing speaks for any, as in a few keywords."""


UNKNOWN = "unknown"
_FOREIGN = {name: frozenset(words.split()) for name, words in IN_LATIN_LETTERS.items()}
_ALL_FOREIGN = frozenset[str]().union(*_FOREIGN.values())
_ONLY_ENGLISH = STOP_WORDS - _ALL_FOREIGN
_ONLY_FOREIGN = frozenset(
    word for word in _ALL_FOREIGN - STOP_WORDS - set(ALSO_ENGLISH.split()) if len(word.encode()) > 1
)
_SURE_FIT = 3
_READ_WORDS = 2000
_STEMMER_OF_SCRIPT = {
    "CYRILLIC": "russian",
    "ARABIC": "arabic",
    "GREEK": "greek",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
_AS_RUSSIAN = str.maketrans("іїєґў", "ииегу")  # Its neighbours inflect much as it does.
_UNSTEMMED = ("vietnamese", UNKNOWN)
LATIN_LANGUAGES = tuple(dict.fromkeys((*_FOREIGN, *_UNSTEMMED)))
_stemming = allocate_lock()  # A stemmer has state.


def guess_language(words: Sequence[str]) -> Guess:
    read = list(words[:_READ_WORDS])
    accents = [] if "".join(read).isascii() else list(filter(None, map(_accents, read)))
    if read and read[0].istitle():  # Other capitalized words may be names.
        read[0] = read[0].lower()
    if _ONLY_FOREIGN.isdisjoint(read) and not accents:
        return Guess(is_english=not _ONLY_ENGLISH.isdisjoint(read))
    counts = Counter(read)

    def fit(known: frozenset[str], telling: frozenset[str]) -> int:
        return sum(counts[word] * (1 + (word in telling)) for word in known.intersection(counts))

    fits = {
        name: fit(known, _ONLY_FOREIGN) + sum(not a.strip(ACCENTED_LETTERS[name]) for a in accents)
        for name, known in _FOREIGN.items()
    } | {UNKNOWN: len(accents)}
    best = max(fits.values())
    if best <= fit(STOP_WORDS, _ONLY_ENGLISH):
        return Guess(is_english=True)
    names = tuple(name for name in _FOREIGN if fits[name] == best)
    dropped = frozenset[str]().union(*map(_FOREIGN.__getitem__, names if best >= _SURE_FIT else ()))
    return Guess(names or (UNKNOWN,), dropped)


def stem(word: str, language: str) -> str:
    """Of a word in lower case, with its accents."""
    if language in _UNSTEMMED:
        return word
    if language == "russian":
        word = word.translate(_AS_RUSSIAN)
    with _stemming:
        return _stemmer(language)(word) or word


def language_by_script(word: str) -> str:
    """What to stem a word as, or "" for one in Latin letters, whose script does not tell."""
    script = script_of(word[0]) if word[0].isalpha() else script_of(word[-1])
    return "" if script in ("LATIN", "DIGIT", "") else _STEMMER_OF_SCRIPT.get(script, UNKNOWN)


@lru_cache(maxsize=1 << 16)
def script_of(character: str) -> str:
    return unicodedata.name(character, "").replace("-", " ").partition(" ")[0]


def _accents(word: str) -> str:
    """None of a capitalized word, which may be a name, but for those of German nouns."""
    if word.isascii():
        return ""
    accents = "".join(c for c in word.lower() if c > "\x7f" and script_of(c) == "LATIN")
    return accents if word[0].islower() or not accents.strip(ACCENTED_LETTERS["german"]) else ""


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    stem_word: Callable[[str], str]
    try:
        from Stemmer import Stemmer

        stem_word = Stemmer(language, 0).stemWord
    except ImportError:  # Where PyStemmer has no wheel: the same algorithms, in Python.
        from snowballstemmer import stemmer

        stem_word = stemmer(language).stemWord
    return stem_word
