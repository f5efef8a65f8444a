"""Keeps each file's note and history with it when its id changes, and the ids that it has had.

An id follows from the files alone, so it changes when a namesake comes or goes, or on a rename.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from memory_providers._files import _names, _notes
from memory_providers._files._ledger import Ledger

_KEY = "register"
_FORMAT_1_KEY = "displaced"
_MOST_MARKS = 8


@dataclass
class _Filing:
    at: str
    """The id that its note and history are under."""
    given: list[str]
    marks: list[str] = field(default_factory=list)
    """How to know it again: its claim and its text, each time that it left."""

    def is_plain(self, place: str) -> bool:
        """Whether the file is at the top, and only ever had its own name."""
        return place == f"{self.at}.md" and self.given == [self.at]


class Survey(NamedTuple):
    """What one look at the folder found. All is by place."""

    ids: Mapping[str, str]
    claims: Mapping[str, str]
    before: Mapping[str, str]
    """The ids at the last look."""
    arrived: Mapping[str, str]
    """The mark of each that is new since then, the oldest file first."""
    left: Mapping[str, str]
    """The mark of each that is gone."""
    moved: Mapping[str, str]
    """Where some of the new ones plainly came from."""


class Register:
    """A plain file needs no filing. Use this with the store's lock held."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        stored = ledger.own(_KEY) or {}
        self._filings = {place: _Filing(*rest) for place, *rest in stored.get("filings", ())}
        self._moves: list[list[str]] = stored.get("moves", [])
        self._is_format_1 = not stored and bool(ledger.existing())
        if self._is_format_1:
            displaced = ledger.own(_FORMAT_1_KEY) or {}
            self._filings = {path: _Filing(id, [id]) for path, id in displaced.items()}

    def settle(self, survey: Survey) -> None:
        """File everything under its present id. If it is cut short, the next call finishes it."""
        self._carry_out()
        self._follow_files(survey)
        copies, moves = self._plan(survey)
        for place, id in survey.ids.items():
            filing = self._filings.setdefault(place, _Filing(id, []))
            filing.at = id
            filing.given += [id] if id not in filing.given else []
            if filing.is_plain(place):
                del self._filings[place]
        notes = self._ledger.notes(copies.values())
        # By way of names that no id can have, since one file may take what another gives up.
        self._moves = [[old, f".{new}"] for old, new in moves.items()]
        self._save()
        self._carry_out()
        self._ledger.keep_notes(
            {new: _notes.orphaned(notes[old]) for new, old in copies.items() if old in notes}
        )

    def awaits(self, mark: str, present: Container[str]) -> bool:
        """Whether a file that is away has this mark."""
        return any(mark in f.marks for place, f in self._filings.items() if place not in present)

    def former_ids(self, ids: Mapping[str, str]) -> dict[str, str]:
        """Each id that is no longer in use, with that of the first file here that had it."""
        former: dict[str, str] = {}
        for place, filing in self._filings.items():
            for id in filing.given if place in ids else ():
                former.setdefault(id, ids[place])
        return {old: former[old] for old in former.keys() - set(ids.values())}

    def erase(self, ids: Iterable[str]) -> list[str]:
        """Forget the files that were filed under these ids, and return their places."""
        ids = set(ids)
        if places := [place for place, filing in self._filings.items() if filing.at in ids]:
            self._filings = {p: f for p, f in self._filings.items() if f.at not in ids}
            self._save()
        return places

    def _follow_files(self, survey: Survey) -> None:
        """Give each new place the filing of the file that it is, if we have seen it before."""
        filings, before = self._filings, survey.before
        for place, mark in survey.left.items():
            filing = filings.setdefault(place, _Filing(before[place], [before[place]]))
            filing.marks = list(dict.fromkeys([mark, *filing.marks]))[:_MOST_MARKS]
        aside = {place: self._set_aside(place) for place in survey.left if place in survey.ids}
        absent = {place: filing for place, filing in filings.items() if place not in survey.ids}
        by_mark = {mark: place for place, filing in absent.items() for mark in filing.marks}
        # With no mark, a file left unseen, and whatever has its id now is the best guess.
        unmarked = {filing.at: place for place, filing in absent.items() if not filing.marks}
        filed = {filing.at for filing in filings.values()} | set(survey.ids.values())
        for place, mark in survey.arrived.items():
            origin = survey.moved.get(place) or by_mark.get(mark, "")
            origin = aside.get(origin, origin)
            if own := filings.get(place):
                if mark in own.marks or origin not in filings:
                    continue
                self._set_aside(place)
            origin = origin or unmarked.get(survey.ids[place], "")
            if origin in absent and filings.get(origin) is absent[origin]:
                filings[place] = filings.pop(origin)
            elif self._is_format_1 and (claim := survey.claims[place]) not in filed:
                filings[place] = _Filing(claim, [claim])  # There, the first to come had its claim.
                filed.add(claim)
        for place in survey.left.keys() & filings.keys() - survey.ids.keys():
            if filings[place].is_plain(place) and self._ledger.is_silent_on(filings[place].at):
                del filings[place]

    def _set_aside(self, place: str) -> str:
        """Another file has taken the place, but some branch may still have this one."""
        filing = self._filings.pop(place)
        self._filings[key := f"{place}//{filing.marks[0] if filing.marks else filing.at}"] = filing
        return key

    def _plan(self, survey: Survey) -> tuple[dict[str, str], dict[str, str]]:
        """The notes to copy, by new id, and the ids to move, by old id."""
        filings, ids = self._filings, survey.ids
        copies: dict[str, str] = {}
        moves: dict[str, str] = {}
        # Where two are filed as one, the history stays with the one that was here.
        for place in sorted(ids, key=lambda place: place not in survey.before):
            stayed = "" if place in survey.left else survey.before.get(place, "")
            old = filings[place].at if place in filings else stayed
            if old in moves:
                copies[ids[place]] = old
            elif old:
                moves[old] = ids[place]
        absent = {filing.at: place for place, filing in filings.items() if place not in ids}
        taken = {*ids.values(), *survey.claims.values(), *moves, *absent}
        arriving = {new for old, new in moves.items() if old != new}
        for id in ids.values():
            if id in moves:
                continue
            # What is filed under an id that changes hands makes way, and waits for its file.
            if id in absent or (id in arriving and not self._ledger.is_silent_on(id)):
                place = absent.get(id, f"{id}.md")
                filings.setdefault(place, _Filing(id, [id]))
                moves[id] = _names.long_id(place, id, taken)
                taken.add(moves[id])
        for place, filing in filings.items():
            if place not in ids:
                filing.at = moves.get(filing.at, filing.at)
        return copies, {old: new for old, new in moves.items() if old != new}

    def _carry_out(self) -> None:
        while self._moves:
            for old, new in self._moves:
                self._ledger.refile(old, new)
            self._moves = [[new, new[1:]] for _, new in self._moves if new.startswith(".")]
            self._save()

    def _save(self) -> None:
        if self._filings or self._ledger.existing():
            filings = [[place, f.at, f.given, f.marks] for place, f in self._filings.items()]
            self._ledger.keep_own(_KEY, {"filings": filings, "moves": self._moves})
            self._ledger.keep_own(_FORMAT_1_KEY, None)
