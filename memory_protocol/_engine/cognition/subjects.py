"""What a record is about: its search terms, less those that any record might hold."""

import re
from collections import Counter
from functools import lru_cache

from memory_protocol.rules._terms import FAMILY, index_terms
from memory_protocol.store._card import TAG
from memory_protocol.store._entry import Card

TROUBLE = "!"
"""Stands for every word that says something went wrong, since writers seldom pick the same one."""

_MOST_TERMS = 32

_TROUBLE_WORDS = """
    abort break crash error fail failure freeze hang outage revert rollback stall stuck timeout
"""
_FILLER_WORDS = """
    above across after again along among before below done down few further more most off once only
    onto other out over own same toward under up upon via
    today yesterday tomorrow tonight morning afternoon evening night noon day week weekend month
    year hour minute second time moment ago earlier early late later last next recently soon
    monday tuesday wednesday thursday friday saturday sunday january february march april may june
    july august september october november december pm utc
    one two three four five six seven eight nine ten first third half couple several many much
    lot bit little big small long short new old another every everything everyone something someone
    anything anyone nothing thing stuff way kind sort part whole
    actually almost already always anyway around away back basically definitely else even ever
    finally however instead like maybe never often perhaps pretty probably quite rather really right
    since sometimes still sure though together totally usually well within without yet
    ask begin bring come decide end feel find finish get give go happen hear help hope keep know let
    look make mean mention need note notice put say see seem spend start take talk tell think try
    turn use want work meet discuss
    amazing awesome bad best better cool fine glad good great nice love sound super wonderful
    hello hey hi oh ok okay sorry thank wow yeah yep yes
    user assistant agent team people session http https www com
    aber auch auf aus bei das dass dem den der des ein eine einem einen einer es für gestern habe
    haben hat heute ich im ist mit nach nicht sich sie sind und vom von wir wurde zu zum zur
    au aujourd avec avons ce cette dans de du elle en est et été hier hui il je la le les mais ne
    nous par pas pour que qui se sont sur un une
    al ayer como con del el fue ha hemos hoy las lo los más para pero por su una
    ao com da dos em foi hoje mas na não ontem os um uma
    abbiamo che della di gli ho ieri nel non oggi per
    dat een gisteren heb hebben het ik met naar niet op te van vandaag voor
    был была было вчера для за из как мы на не но он она от по сегодня что это
    今天 昨天 我们 今日 昨日 一个 오늘 어제 니다 습니 했습 했다
"""
_TROUBLE = frozenset(index_terms(_TROUBLE_WORDS))
_FILLER = frozenset(index_terms(_FILLER_WORDS))
# A single character, a number or a time of day, or Japanese grammar.
_SAYS_NOTHING = re.compile(r".|[\d.]+(?:[ap]m|st|nd|rd|th|m?s|[hmk])?|.?[\u3041-\u309f].?")


def subjects_of(card: Card) -> tuple[str, ...]:
    """Of a long record, the most repeated. Tags are left out: they file records, and say little."""
    counts = card.terms
    if tags := [label[len(TAG) :] for label in card.labels if label.startswith(TAG)]:
        counts = Counter(counts) - Counter(index_terms(" ".join(tags)))
    if len(counts) <= _MOST_TERMS:
        return tuple(sorted(set(filter(None, map(_subject, counts)))))
    ranked = sorted(counts, key=lambda term: (-counts[term], -len(term), term))
    return tuple(sorted(list(dict.fromkeys(filter(None, map(_subject, ranked))))[:_MOST_TERMS]))


@lru_cache(maxsize=1 << 16)
def _subject(term: str) -> str:
    if term in _FILLER or term.endswith(FAMILY) or _SAYS_NOTHING.fullmatch(term):
        return ""
    return TROUBLE if term in _TROUBLE else term
