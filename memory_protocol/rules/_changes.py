"""What wording can tell of whether one text repeats another, or changes what it said.

Only `repeats` is certain. The rest are guesses, mostly from English, and must never hide a record.
"""

import re
from collections import defaultdict
from functools import cached_property
from itertools import pairwise

from memory_protocol.rules._english import STOP_WORDS
from memory_protocol.rules._unicode import normalized


def _phrases(listed: str) -> frozenset[str]:
    return frozenset(phrase.replace("-", " ") for phrase in listed.split())


_NEW_STATE = _phrases("""
    now anymore any-more no-longer instead nowadays lately used-to from-here henceforth
    going-forward up-from down-from correction obsolete deprecated
    jetzt inzwischen nicht-mehr statt stattdessen ahora ya-no maintenant désormais agora adesso
    teraz artık теперь больше-не вместо الآن
""")
EVENT = _phrases("""
    changed switched moved migrated replaced replaces renamed relocated upgraded downgraded updated
    bumped raised lowered increased decreased reduced extended shortened dropped removed retired
    reverted stopped quit left shifted swapped rescheduled postponed handed-over took-over
    taken-over geändert umgestellt gewechselt
""")
_IN_USE = _phrases("is-used are-used be-used")
_RULE = _phrases("never always don not")
_TENTATIVE = _phrases("""
    whether maybe perhaps might tried considering considered proposed proposal suggested
    open-question what-if should-we thinking-of
""")
STANCE = _phrases("""
    like likes love loves enjoy enjoys enjoying prefer prefers favorite favourite fan appreciate
    admire dislike dislikes hate hates
""")
_PAST = _phrases("""
    did was were had originally previously formerly initially earlier used-to at-first back-then
    history old former previous original früher vorher antes auparavant раньше ранее
""")
# "What did we decide?" asks for what holds now.
_DECIDING = _phrases("decide decided agree agreed settle settled choose pick end-up")
_AUXILIARIES = _phrases("did was were had")
_AMOUNT = _phrases("how-many how-much how-long how-often how-big what-time")
_NUMBERS = _phrases("one two three four five six seven eight nine ten twelve once twice")
_UNSAID = _phrases('a an the please just also really " ` , ; : . ! 。 、')
_READ_CHARACTERS = 4000
_TOKEN = r"\d+(?:[.,:]\d+)*|[^\W\d]+|[$€£¥%.,;:!?()]"


class Wording:
    """The start of a text, read for signs of a change."""

    def __init__(self, text: str) -> None:
        self._words = re.findall(_TOKEN, text[:_READ_CHARACTERS].lower())
        self._phrases = {*self._words, *map(" ".join, pairwise(self._words))}
        if self.has(_IN_USE):
            self._phrases.discard("used to")

    def has(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self._phrases)

    @property
    def asks_about_past(self) -> bool:
        """As "before the move" does, while "before I merge" and "before merging" do not."""
        return self.has(_PAST - _AUXILIARIES if self.has(_DECIDING) else _PAST) or any(
            word == "before" and following not in ("i", "we", "you", "a", "each", "every")
            for word, following in pairwise([*self._words, ""])
            if not following.endswith("ing")
        )

    @cached_property
    def figures(self) -> dict[str, set[str]]:
        """Its numbers, by the start of the word on either side of them."""
        words = [word for word in self._words if word not in STOP_WORDS and word not in ",:("]
        figures = defaultdict(set)
        for at, word in enumerate(words):
            if word[0].isdigit() or word in _NUMBERS:
                for beside in words[max(at - 1, 0) : at + 2]:
                    if beside != word and beside not in ".;!?)":
                        figures[_start(beside)].add(word)
        return figures

    def may_follow(self, earlier: "Wording", question: "Wording") -> bool:
        """Whether this could answer `question` in place of `earlier`."""
        lacks_the_amount = question.has(_AMOUNT) and earlier.figures and not self.figures
        return not (
            self.has(_TENTATIVE) or lacks_the_amount or self._is_about_another(earlier, question)
        )

    def changes(self, earlier: "Wording") -> bool:
        """Whether it says so, or gives another number for a thing, or a taste where that gave one.

        A rule outlasts the report of an event, which more often tells how it was broken.
        """
        theirs = earlier.figures
        figures = self.figures if theirs else {}
        return (
            self.announces_a_change(of_a_rule=not _RULE.isdisjoint(earlier._words[:2]))
            or (self.has(STANCE) and earlier.has(STANCE))
            or any(not ours <= theirs[thing] for thing, ours in figures.items() if thing in theirs)
        )

    def announces_a_change(self, *, of_a_rule: bool = False) -> bool:
        return self.has(_NEW_STATE) or (self.has(EVENT) and not of_a_rule)

    def _is_about_another(self, earlier: "Wording", question: "Wording") -> bool:
        """As "staging database" is, when the question is about the "production database"."""
        return any(
            (kind, thing) not in self._compounds and any(thing == t for _, t in self._compounds)
            for kind, thing in earlier._compounds
            if kind in question._starts and thing in question._starts
        )

    @cached_property
    def _starts(self) -> set[str]:
        return set(map(_start, self._words))

    @cached_property
    def _compounds(self) -> set[tuple[str, str]]:
        names = [
            word if word.isalpha() and word not in STOP_WORDS and word not in STANCE else ""
            for word in self._words
        ]
        return {(_start(kind), _start(thing)) for kind, thing in pairwise(names) if kind and thing}


def _start(word: str) -> str:
    return word.removesuffix("s")[:5]


def repeats(new: str, old: str) -> bool:
    """Whether `old` has the words and signs of `new`, in order, but for case and articles."""
    return _said(new) == _said(old)


def _said(text: str) -> list[str]:
    """An option keeps its case, since `-v` is not `-V`, and so does the name in "plan A"."""
    plain = normalized("NFKC", text).translate(str.maketrans("’‘“”", "''\"\""))
    tokens = re.findall(
        r"(?<![\w.!])(?:-\w\b|[.!]\w+)|\d+(?:[.,:]\d+)+|[\u2e80-\ud7ff]|\w+|!=|\S", plain
    )
    folded = (t if t[0] == "-" or (t == "A" and n) else t.casefold() for n, t in enumerate(tokens))
    return [token for token in folded if token not in _UNSAID]
