"""A seeded year in the life of a coding agent: what it writes down, and what it later needs.

Nothing here knows how a memory ranks. Keep it so: a world tuned to the result would show nothing.
"""

import random
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, product
from pathlib import Path
from typing import Any

START = datetime(2025, 1, 6, tzinfo=UTC)
DAYS = 365
PHRASES = tomllib.loads((Path(__file__).parent / "data" / "year.toml").read_text(encoding="utf-8"))

_NOISE = 600
_KINDS = ("insight", "decision", "goal", "experience", "learning", "preference", "observation")
_KIND_GIVEN, _KIND_WRONG, _REWORDED, _CURE_TOLD = 0.7, 0.15, 0.5, 0.5
_MANNERS = ("declared", "offered", "silent")
_CHANGED = {manner: f"Changed fact, {manner}" for manner in _MANNERS}
QUESTIONS = (
    "Steady fact",
    *_CHANGED.values(),
    "Procedure",
    "Old decision",
    "Recurring incident",
    "Old event",
    "Opening: standing rule",
    "Opening: needed this week",
)

Phrases = dict[str, Any]


@dataclass(frozen=True)
class Write:
    at: datetime
    id: str
    text: str
    type: str
    kind: str | None
    gist: str
    """What another record must quote from this one to stand in for it."""
    replaces: str = ""
    manner: str = ""
    """The writer names what it replaces (`declared`), agrees if `offered`, or is `silent`."""


@dataclass(frozen=True)
class Need:
    """Any of `right` meets it. `stale` hold answers that are no longer true."""

    question: str
    right: tuple[Write, ...]
    stale: tuple[Write, ...] = ()


@dataclass(frozen=True)
class Ask:
    at: datetime
    query: str
    """Empty at the start of a conversation."""
    needs: tuple[Need, ...]


def year(seed: int) -> list[Write | Ask]:
    """Everything that happens, in time order."""
    world = _World(seed)
    world.add_facts()
    world.add_procedures()
    world.add_one_offs("decisions", "Old decision", "decision", 24)
    world.add_one_offs("events", "Old event", "experience", 15)
    world.add_incidents()
    world.add_noise()
    world.add_openings()
    return sorted(world.events, key=lambda event: event.at)


class _World:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.events: list[Write | Ask] = []
        self._serials = count()
        self._needed_in_week: dict[int, list[list[Write]]] = defaultdict(list)

    def add_facts(self) -> None:
        subjects = [
            (service, phrases, self._history(phrases, service, "learning", 3))
            for service, phrases in self._subjects("facts", 50)
        ]
        for (service, phrases, history), at in self._demand(subjects, 170):
            if known := _known(history, at):
                question = _CHANGED.get(known[-1].manner, "Steady fact")
                self._ask(at, phrases, service, _latest(question, known))
                self._needed_in_week[(at - START).days // 7].append(history)

    def add_procedures(self) -> None:
        subjects = [
            (service, phrases, self._history(phrases, service, "learning", 1))
            for service, phrases in self._subjects("procedures", 18)
        ]
        for (service, phrases, history), at in self._demand(subjects, 70):
            if known := _known(history, at):
                self._ask(at, phrases, service, _latest("Procedure", known))
                self._needed_in_week[(at - START).days // 7].append(history)

    def add_one_offs(self, table: str, question: str, kind: str, number: int) -> None:
        """Written once, and asked about once, at least three months later."""
        for service, phrases in self._subjects(table, number):
            day = self.random.randrange(200)
            write = self._write(self._moment(day), self._fill(phrases["said"], service), kind)
            self._chatter(write, service, phrases["topic"])
            at = self._moment(self.random.randrange(day + 90, DAYS))
            self._ask(at, phrases, service, Need(question, (write,)))

    def add_incidents(self) -> None:
        for service, phrases in self._subjects("incidents", 10):
            days = sorted(self.random.sample(range(DAYS - 30), self.random.randint(3, 6)))
            cured = []
            for day in days:
                text = self._fill(self.random.choice(phrases["said"]), service)
                is_cured = day == days[0] or self.random.random() < _CURE_TOLD
                gist = phrases["cure"] if is_cured else ""
                write = self._write(self._moment(day), f"{text} {gist}".strip(), "experience", gist)
                self._chatter(write, service, phrases["topic"])
                cured += [write] if is_cured else []
            for _ in range(3):
                at = self._moment(self.random.randrange(days[2] + 1, DAYS))
                self._ask(at, phrases, service, Need("Recurring incident", _known(cured, at)))

    def add_noise(self) -> None:
        tables = ("facts", "procedures", "decisions", "incidents", "events")
        topics = [phrases["topic"] for table in tables for phrases in PHRASES[table]]
        for _ in range(_NOISE):
            at = self._moment(self.random.randrange(DAYS))
            self._noise(at, self.random.choice(PHRASES["services"]), self.random.choice(topics))

    def add_openings(self) -> None:
        """Each week starts with a recall that has no query."""
        rules = [self._history(phrases, "", "preference", 2) for phrases in PHRASES["rules"]]
        for week in range(1, DAYS // 7):
            at = START + timedelta(weeks=week, hours=8)
            wanted = (
                ("Opening: standing rule", rules),
                ("Opening: needed this week", self._needed_in_week[week]),
            )
            needs = [
                _latest(question, known)
                for question, histories in wanted
                for history in histories
                if (known := _known(history, at))
            ]
            self.events.append(Ask(at, "", tuple(needs)))

    def _history(self, phrases: Phrases, service: str, kind: str, most_changes: int) -> list[Write]:
        """The successive values of one thing. A third or more never change."""
        first = self.random.randrange(90)
        changes = max(0, self.random.randint(-1, most_changes))
        days = [first, *sorted(self.random.sample(range(first + 1, DAYS), changes))]
        wording, history = self.random.choice(phrases["said"]), list[Write]()
        for day, value in zip(days, self.random.sample(phrases["values"], len(days)), strict=True):
            change = {}
            if history:
                change = {"replaces": history[-1].id, "manner": self.random.choice(_MANNERS)}
                if self.random.random() < _REWORDED:
                    wording = self.random.choice([w for w in phrases["said"] if w != wording])
            text, type = self._fill(wording, service, v=value), phrases.get("type", "project")
            history.append(self._write(self._moment(day), text, kind, type=type, **change))
            if service:
                self._chatter(history[-1], service, phrases["topic"])
        return history

    def _subjects(self, table: str, number: int) -> list[tuple[str, Phrases]]:
        return self.random.sample(list(product(PHRASES["services"], PHRASES[table])), number)

    def _demand(self, subjects: list[Any], number: int) -> list[tuple[Any, datetime]]:
        """A few subjects are wanted often and most seldom, by Zipf's law."""
        weights = [1 / rank for rank in range(2, len(subjects) + 2)]
        chosen = self.random.choices(subjects, weights, k=number)
        return [(subject, self._moment(self.random.randrange(30, DAYS))) for subject in chosen]

    def _write(
        self,
        at: datetime,
        text: str,
        kind: str,
        gist: str = "",
        type: str = "project",
        **change: str,
    ) -> Write:
        if self.random.random() < _KIND_WRONG:
            kind = self.random.choice(_KINDS)
        given = kind if self.random.random() < _KIND_GIVEN else None
        write = Write(at, f"r{next(self._serials)}", text, type, given, gist or text, **change)
        self.events.append(write)
        return write

    def _chatter(self, about: Write, service: str, topic: str) -> None:
        """Half of what matters is written amid small talk on the same subject."""
        if self.random.random() < 0.5:
            self._noise(about.at + timedelta(minutes=self.random.uniform(-20, 20)), service, topic)

    def _noise(self, at: datetime, service: str, topic: str) -> None:
        text = self._fill(self.random.choice(PHRASES["noise"]), service, topic=topic)
        self._write(at, text, "observation")

    def _ask(self, at: datetime, phrases: Phrases, service: str, need: Need) -> None:
        query = self._fill(self.random.choice(phrases["asked"]), service)
        self.events.append(Ask(at, query, (need,)))

    def _fill(self, wording: str, service: str, **more: str) -> str:
        person, number = self.random.choice(PHRASES["people"]), self.random.randrange(12, 900)
        return wording.format(s=service, p=person, n=number, **more)

    def _moment(self, day: int) -> datetime:
        return START + timedelta(days=day, hours=self.random.uniform(9, 18))


def _known(history: list[Write], at: datetime) -> tuple[Write, ...]:
    return tuple(write for write in history if write.at < at)


def _latest(question: str, known: tuple[Write, ...]) -> Need:
    return Need(question, known[-1:], known[:-1])
