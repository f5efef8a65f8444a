"""The one tokenizer that every provider searches with.

A word gives one term whatever stands around it, so its exact form is always found. Outside English
it also gives its *family*: the start of its stem and a star, which its other forms share.

Stores keep the output, so a change here is a change of their format.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import accumulate, chain, groupby

from memory_protocol.rules._english import BASE_FORMS, STOP_WORDS
from memory_protocol.rules._function_words import IN_OTHER_SCRIPTS
from memory_protocol.rules._languages import (
    LATIN_LANGUAGES,
    Guess,
    guess_language,
    language_by_script,
    script_of,
    stem,
)
from memory_protocol.rules._unicode import plain_words, unaccented

FAMILY = "*"
_FAMILY_LETTERS = 5
_LONGEST_SYLLABLE = 7
_MAX_TERM_CHARACTERS = 64
# In text from `plain_words`. C++ and C# keep their signs, and 1.2.3 and 7,500 their points.
_WORD = re.compile(
    r"[^\0-/:-@\[-^`{-\x7f]+"
    r"(?:(?<=\d)(?:[.,]\d\w*)+|(?:\+\+|#)(?![A-Za-z]))?"
)
_IDENTIFIER_PART = r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+[a-z]*"
_NUMBER = r"(\d+(?:[.,]\d+)+)"

# Scripts that are written without spaces (or, in Korean, with particles attached).
_SYLLABIC = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_ALPHABETIC = ("THAI", "LAO", "KHMER", "MYANMAR")
_ONE_CHARACTER_WORDS = ("CJK", "HANGUL")
# An Arabic word inflects within, by its long vowels, as well as at both ends.
_ARABIC_AFFIXES = "^(?:[وفبك]?ال|لل)|[اويىةء]"


def index_terms(text: str) -> list[str]:
    """The terms of `text`, repeats included: stems, families, parts of identifiers, CJK bigrams."""
    words, guess = _read(text)
    terms = _IN_A_RECORD.of(words)
    if guess.languages or not text.isascii():
        terms += _families(words, guess.languages)
    return terms


def query_terms(text: str) -> list[str]:
    """The distinct terms to look for. Any text is a valid query; none of it is syntax."""
    return list(dict.fromkeys(_IN_A_QUERY.of(_read(text)[0])))


def query_families(text: str) -> list[str]:
    """The families to look for besides. A short note's language is a guess, so each is tried."""
    words, guess = _read(text)
    return list(dict.fromkeys(_families(words, () if guess.is_english else LATIN_LANGUAGES)))


def is_english(terms: Collection[str]) -> bool:
    """Whether these index terms are of English text, give or take some names."""
    foreign = sum(not term.isascii() or term.endswith(FAMILY) for term in terms)
    return 4 * foreign <= len(terms)


def _read(text: str) -> tuple[list[str], Guess]:
    """The words that may name a topic, as they are spelled, and their language."""
    if text.isascii():
        words = _WORD.findall(text)
    else:
        words = list(chain.from_iterable(map(_runs, _WORD.findall(plain_words(text)))))
    guess = guess_language(words)
    if dropped := guess.function_words:
        # One in capitals is an abbreviation.
        words = [w for w in words if w.lower() not in dropped or (w.isupper() and len(w) > 1)]
    return words, guess


def _runs(word: str) -> list[str]:
    if word.isascii():
        return [word]
    return ["".join(run) for _, run in groupby(word, _unspaced_script)]


@lru_cache(maxsize=1 << 16)
def _unspaced_script(character: str) -> str:
    return script if (script := script_of(character)) in _SYLLABIC + _ALPHABETIC else ""


class _KnownTerms(dict[str, tuple[str, ...]]):
    """The terms of the words seen lately."""

    def __init__(self, *, with_parts: bool) -> None:
        self._with_parts = with_parts

    def of(self, words: list[str]) -> list[str]:
        return list(chain.from_iterable(map(self.__getitem__, words)))

    def __missing__(self, word: str) -> tuple[str, ...]:
        terms = _terms(word, self._with_parts)
        if len(self) >= 1 << 16:
            self.clear()
        if len(word) <= _MAX_TERM_CHARACTERS:
            self[word] = terms
        return terms


_IN_A_RECORD, _IN_A_QUERY = _KnownTerms(with_parts=True), _KnownTerms(with_parts=False)


def _terms(word: str, with_parts: bool) -> tuple[str, ...]:
    """A record also gives the parts that a query could name alone: `1.2` of `1.2.3`."""
    if script := _unspaced_script(word[0]):
        pieces = _pieces(word, script, with_parts)
        return tuple(piece for piece in pieces if piece not in _other_function_words())
    word = word[:_MAX_TERM_CHARACTERS]
    if (bare := word.rstrip("+#")) != word:
        is_a_name = bare.isascii() and bare.isalpha() and len(bare) == 1
        return (word.lower(),) if is_a_name else _terms(bare, with_parts) if bare else ()
    if "." in word or "," in word:
        return tuple(_number_terms(word, with_parts))
    if language := language_by_script(word):
        parts = [part for part in word.lower().split("_") if part]
        kept = (part for part in parts if part not in _other_function_words())
        return tuple(unaccented(stem(part, language)).casefold() for part in kept)
    forms = map(str.casefold, _whole_and_parts(unaccented(word)))
    return tuple(stem(BASE_FORMS.get(f, f), "english") for f in forms if f and f not in STOP_WORDS)


def _whole_and_parts(word: str) -> list[str]:
    if word.isalpha() and (len(word) == 1 or word[1:].islower()):
        return [word]
    parts = re.findall(_IDENTIFIER_PART, word) if word.isascii() else word.split("_")
    whole = word.replace("_", "")
    return [whole, *parts] if len(parts) > 1 else [whole]


def _pieces(run: str, script: str, with_parts: bool) -> Iterator[str]:
    """Pairs of characters, or threes where a character is only a letter."""
    usual = min(3 if script in _ALPHABETIC else 2, len(run))
    shortest = 1 if script in _ONE_CHARACTER_WORDS else 2
    for size in range(usual, shortest - 1, -1)[: None if with_parts else 1]:
        yield from (run[i : i + size] for i in range(len(run) - size + 1))


def _number_terms(word: str, with_parts: bool) -> Iterator[str]:
    """`python3.12` is `python` and `3.12`, `v1.2` is `1.2`, and `7,500` is `7500`."""
    word = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", word)
    for n, piece in enumerate(re.split(_NUMBER, word)):
        if n % 2 and "." in piece and "," not in piece:
            starts = list(accumulate(piece.split("."), "{}.{}".format))
            yield from starts if with_parts else starts[-1:]
        else:
            for part in re.findall(r"\w+", piece):
                yield from _terms(part, with_parts) if part.lower() != "v" else ()


def _families(words: list[str], latin: tuple[str, ...]) -> Iterator[str]:
    """`latin` has the languages to read words in Latin letters as."""
    for word in words:
        if (latin or not word.isascii()) and len(word) <= _MAX_TERM_CHARACTERS:
            yield from _word_families(word, latin)


@lru_cache(maxsize=1 << 16)
def _word_families(word: str, latin: tuple[str, ...]) -> tuple[str, ...]:
    is_identifier = re.search(r"[\d_+#]|[a-z][A-Z]", word)
    if is_identifier or _unspaced_script(word[0]) or not _IN_A_RECORD[word]:
        return ()
    word = word.replace("İ", "i").lower()
    languages = [by_script] if (by_script := language_by_script(word)) else latin
    roots = dict.fromkeys(_root(word, language) for language in languages)
    return tuple(root + FAMILY for root in roots if len(root) > 1)


def _root(word: str, language: str) -> str:
    if language == "vietnamese":  # It never inflects, and its accents tell words apart.
        return word if len(word) <= _LONGEST_SYLLABLE else ""
    root = unaccented(stem(word, language)).casefold()
    return (re.sub(_ARABIC_AFFIXES, "", root) if language == "arabic" else root)[:_FAMILY_LETTERS]


@cache
def _other_function_words() -> frozenset[str]:
    return frozenset(plain_words(IN_OTHER_SCRIPTS).split())
