"""The times that a query names, in English or as ISO dates.

The date libraries that read prose take longer to import than a hook may run.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple


class Period(NamedTuple):
    """From `start` up to `end`, in seconds since 1970."""

    start: float
    end: float


_Span = tuple[datetime, datetime]
_MOST_PERIODS = 3
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])
} | {"sept": 9}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1} | {
    word: n
    for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)  # noqa: SIM905
}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNITS = ("day", "week", "month", "year")
_CUES = frozenset(
    {*_MONTH_NUMBERS, *_WEEKDAYS, *_SEASON_STARTS, *_UNITS, "ago", "past", "last"}
    | {"today", "yesterday", "morning"}
)
_CUE_WORD = re.compile(r"[a-z]+|\d{4}")

_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})"
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})"


def periods_in(query: str, now: datetime) -> tuple[list[Period], str]:
    """The first few periods that `query` names, and the rest of it.

    A date with no year is the latest that has begun.
    """
    text = query.lower()
    if not any(word in _CUES or word.isdigit() for word in _CUE_WORD.findall(text)):
        return [], query
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    periods: list[Period] = []
    for pattern, read in _forms():
        for match in pattern.finditer(text):
            with suppress(ValueError, OverflowError):  # As with 31 February.
                start, end = read(match.groupdict(), today)
                periods.append(Period(start.timestamp(), end.timestamp()))
        text = pattern.sub("|", text)
    return list(dict.fromkeys(periods))[:_MOST_PERIODS], text


@cache
def _forms() -> list[tuple[re.Pattern[str], Callable[[dict[str, str], datetime], _Span]]]:
    """The most specific first: what one form reads, the later ones don't see."""
    forms = [
        (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:t\S*)?)?", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
        (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_DAY} (?:of )?(?!may (?:be|not|have))" + _MONTH.removesuffix(r"\.?"), _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"(?:in|during|last|this(?! may)|of|from|early|late|mid)[ -]{_MONTH}", _calendar),
        (rf"{_SEASON},? (?:of )?{_YEAR}", _season),
        (rf"(?:last|this|in the|during the) {_SEASON}", _season),
        (rf"(?:in|during|of|from) {_YEAR}", _calendar),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s", _recent),
        (rf"(?:the last|past) {_UNIT}", _recent),
        (rf"(?P<which>last|this) {_UNIT}", _ago),
        (r"(?P<which>yesterday|last night|today|this morning)", _ago),
        (rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    ]
    return [(re.compile(rf"\b{pattern}\b"), read) for pattern, read in forms]


def _calendar(parts: dict[str, str], today: datetime) -> _Span:
    month, day = parts.get("month"), parts.get("day")
    start = today.replace(
        year=int(parts.get("year") or today.year),
        month=(_MONTH_NUMBERS.get(month) or int(month)) if month else 1,
        day=int(day or 1),
    )
    if start > today and not parts.get("year"):
        start = start.replace(year=start.year - 1)
    return start, _moved(start, "day" if day else "month" if month else "year", 1)


def _season(parts: dict[str, str], today: datetime) -> _Span:
    start, _ = _calendar(parts | {"month": str(_SEASON_STARTS[parts["season"]])}, today)
    return start, _moved(start, "month", 3)


def _ago(parts: dict[str, str], today: datetime) -> _Span:
    unit = parts.get("unit", "day")
    back = 0 if parts.get("which", "").startswith(("this", "today")) else _count(parts)
    current = {
        "day": today,
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }[unit]
    return _moved(current, unit, -back), _moved(current, unit, 1 - back)


def _recent(parts: dict[str, str], today: datetime) -> _Span:
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[parts["unit"]] * _count(parts)
    return today - timedelta(days), today + timedelta(1)


def _weekday(parts: dict[str, str], today: datetime) -> _Span:
    start = today - timedelta((today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7 or 7)
    return start, start + timedelta(1)


def _count(parts: dict[str, str]) -> int:
    count = parts.get("count", "1")
    return _COUNTS.get(count) or int(count)


def _moved(start: datetime, unit: str, count: int) -> datetime:
    if unit in ("day", "week"):
        return start + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(
        start.year * 12 + start.month - 1 + count * (12 if unit == "year" else 1), 12
    )
    return start.replace(year=year, month=month + 1)
