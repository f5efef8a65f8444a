"""What the classifier sees in a text. Training and classifying share this module."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import normalize

_MAX_CHARACTERS = 600
_MAX_TOKENS = 80

# Word classes: a rough part of speech, one letter each so that the weights file stays small.
FUNCTION_WORD = "F"  # Also punctuation and placeholders: all that stands for itself in a pattern.
VERB, THIRD_PERSON, PAST, GERUND = "V", "T", "P", "G"
NOUN, PLURAL, ADVERB, FEELING = "N", "S", "A", "E"
FOREIGN = "X"  # Common in another language and rare in English.
UNKNOWN = "U"

_QUOTED_CODE = r"`[^`]+`"
_TOKEN = re.compile(
    rf"{_QUOTED_CODE}"
    r"|\w+(?:(?:(?:[./]|://|(?<=\d)[:,-](?=\d))\w+)+|'\w+)?"  # Paths and dates stay whole.
    r"|->|[.,:;!?→]"
)
_PUNCTUATION = frozenset([".", ",", ":", ";", "!", "?", "->"])
_NUMBER = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d+)|(?P<time>\d\d?(:\d\d)+\w*|\d\d?[ap]m)"
    r"|(?P<year>(19|20)\d\d)|(?P<nth>\d+(st|nd|rd|th))|(?P<step>[1-3])|(?P<number>\d.*)"
)
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = (
    "january february march april june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
_ALIASES = {
    "→": "->",
    **dict.fromkeys(_DAYS.split(), "<day>"),
    **dict.fromkeys(_MONTHS.split(), "<month>"),
}
_ENDINGS = {"ed": PAST, "ing": GERUND, "ly": ADVERB}
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]")
# A text with none of the first, or few of the second, is spared the slower look.
_CODE_OPENING = re.compile(r"[{[(=<>|]")
_IN_CODE_MARKS = "{}[]=<>|\\()\n"
_CODE_MARK = re.compile(r"[{}\[\]=<>|\\]|(?<=\w)\(|\)[;:]$|^(?: {4,}|\t+)[a-z]", re.MULTILINE)
# Marks that prose has too: quoted code, arrows, check boxes, links and block quotes.
_MARKDOWN = re.compile(rf"{_QUOTED_CODE}|[-=]>|(?<!\S)\[\[?[\w :-]*\]\]?|^>", re.MULTILINE)


def tokenize(text: str) -> list[str]:
    """The lower-case words and punctuation that a text starts with; numbers and code by shape."""
    lines = normalize("NFKC", text[:_MAX_CHARACTERS]).lower().replace("’", "'").splitlines()
    # A line break ends a sentence whether or not a full stop says so.
    start = " . ".join(filter(None, (line.strip().rstrip(".") for line in lines)))
    return [
        _ALIASES.get(token) or (token if token.isalpha() else _shape(token))
        for token in _TOKEN.findall(start)[:_MAX_TOKENS]
    ]


def _shape(token: str) -> str:
    if token in _PUNCTUATION or token.replace("'", "").isalpha():
        return token
    number = _NUMBER.fullmatch(token)
    return f"<{number.lastgroup}>" if number else "<code>"


def guess_class(token: str) -> str:
    """A token's class from its spelling alone."""
    if not token[0].isalpha():
        return FUNCTION_WORD
    return _ENDINGS.get(token[-2:]) or _ENDINGS.get(token[-3:]) or UNKNOWN


def is_english_prose(text: str, tokens: Sequence[str], classes: Sequence[str]) -> bool:
    """False for other languages, source code and gibberish, of which the weights know nothing."""
    words = sum([token[0].isalpha() for token in tokens])
    if not words or classes.count(UNKNOWN) + 2 * classes.count(FOREIGN) > words / 2:
        return False
    start = text[:_MAX_CHARACTERS]
    # Scripts without spaces make few words, so they are weighed by the character.
    if not start.isascii() and len(_OTHER_SCRIPT.findall(start)) > words:
        return False
    allowed = max(2, words / 3)
    if not _CODE_OPENING.search(start) or sum(map(start.count, _IN_CODE_MARKS)) < allowed - 1:
        return True
    return len(_CODE_MARK.findall(_MARKDOWN.sub("", start))) < allowed


def find_features(tokens: Sequence[str], classes: Sequence[str]) -> set[str]:
    """Words and their classes, alone and in pairs, with the text's opening and rough length."""
    grammar = [
        token if word_class == FUNCTION_WORD else word_class
        for token, word_class in zip(tokens, classes, strict=True)
    ]
    return {
        *tokens,
        *classes,
        *map(" ".join, pairwise(["^", *tokens])),
        *map(" ".join, pairwise(["^", *grammar, "$"])),
        " ".join(["^", *grammar[:2]]),
        f"<length {len(tokens).bit_length()}>",
    }


def feature_value(tokens: Sequence[str]) -> float:
    """What each feature counts for: less in a long text, so that scores stay on one scale."""
    return 3 / math.sqrt(len(set(tokens)) + 2)
