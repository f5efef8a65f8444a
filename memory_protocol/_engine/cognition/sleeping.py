"""One bounded step of sleep. The page token says where the next one starts."""

from __future__ import annotations

import json
import os
import time
from contextlib import ExitStack, suppress
from math import log2
from typing import NamedTuple

from memory_protocol import model
from memory_protocol._engine.cognition import carrying, waypoints
from memory_protocol._engine.cognition.archiving import has_faded
from memory_protocol._engine.cognition.journal import Journal
from memory_protocol._engine.cognition.lessons import carry_out
from memory_protocol._engine.cognition.past import Position, position_of
from memory_protocol._engine.cognition.planning import Lessons, plan
from memory_protocol._engine.cognition.survey import Survey, unexamined
from memory_protocol._engine.records import history, misdated, receipts
from memory_protocol._engine.records.kinds import CHANGE, RECEIPT
from memory_protocol._engine.records.paging import page_token, position_in
from memory_protocol._engine.semantic.catch_up import embed_missing
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument, StoreDamaged
from memory_protocol.model import MemoryType
from memory_protocol.rules._derive import amended, digest
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Selection, State

_STEP_SECONDS = 2.0
_TASKS_AT_ONCE = 100
_ARCHIVED_AT_ONCE = 250
_EMBEDDED_AT_ONCE = 32
_PHASES = ("date", "embed", "examine", "archive", RECEIPT, CHANGE, "end")


class Bookmark(NamedTuple):
    run: str
    phase: str
    after: Position | None
    remaining: int
    """Counted once, at the start, so that a sleep ends however fast others write."""


class Carried:
    """What one step leaves in this process for the next. A real sleep only gains speed by it."""

    def __init__(self, backlog: int) -> None:
        self.survey = Survey(backlog)
        self.lessons = Lessons()
        """A dry run's lessons, which exist nowhere else."""

    def begin_again(self, backlog: int) -> None:
        self.survey.close()
        self.survey = Survey(backlog)


def sleep(workspace: Workspace, request: model.SleepRequest) -> model.SleepReport:
    def key(token: str) -> carrying.Key:
        return carrying.Key(id(workspace.store), workspace.namespace, token, request.dry_run)

    bookmark = _bookmark(workspace, request.page_token)
    carried = carrying.take(key(request.page_token)) or Carried(bookmark.remaining)
    with ExitStack() as unless_kept:
        unless_kept.callback(lambda: carried.survey.close())
        step = Step(workspace, request, bookmark, carried)
        token = "" if step.run() else page_token(json.dumps(step.bookmark))
        if step.bookmark.phase == "examine":
            carrying.keep(key(token), carried)
            unless_kept.pop_all()
    return model.SleepReport(
        examined=step.examined,
        waypoints=step.waypoints,
        crystallized=tuple(step.crystallized),
        extended=tuple(id for id in step.extended if id not in step.crystallized),
        archived=step.archived,
        remaining=step.bookmark.remaining,
        next_page_token=token,
    )


class Step:
    """Each phase does some work, moves the bookmark, and returns whether it is finished."""

    def __init__(
        self, workspace: Workspace, request: model.SleepRequest, at: Bookmark, carried: Carried
    ) -> None:
        self.workspace, self.bookmark = workspace, at
        self.examined = self.waypoints = self.archived = 0
        self.crystallized: list[str] = []
        self.extended: list[str] = []
        self._request, self._carried = request, carried
        self._journal = Journal(workspace)
        self._deadline = time.monotonic() + _STEP_SECONDS

    def run(self) -> bool:
        """Return whether the sleep is over."""
        phases = {
            "date": self._date,
            "embed": self._embed,
            "examine": self._examine,
            "archive": self._archive,
        }
        journal = self._journal
        if self._request.dry_run:
            if not self._request.page_token:  # What a killed sleep planned is still to come.
                self._note(*carry_out(self.workspace, journal.tasks, dry_run=True))
                self._carried.lessons.of.update(
                    (key, task.lesson) for task in journal.tasks for key in task.episodes
                )
        elif not self._write_lessons():
            return False
        while (phase := self.bookmark.phase) != "end":
            if is_finished := phases.get(phase, self._expire)():
                following = _PHASES[_PHASES.index(phase) + 1]
                self.bookmark = self.bookmark._replace(phase=following, after=None)
            if not ((self._request.dry_run or self._write_lessons()) and is_finished):
                return False
        return True

    def _date(self) -> bool:
        if self._request.dry_run:
            return True
        for page in misdated.pages(self.workspace, self.bookmark.after):
            misdated.mend(self.workspace, page)
            self.bookmark = self.bookmark._replace(after=(0.0, page[-1].key))
            if self._is_late():
                return False
        return True

    def _embed(self) -> bool:
        if self._request.dry_run or not self.workspace.embedder:
            return True
        workspace = self.workspace
        lacking = unexamined(workspace)._replace(lacking_vector=workspace.embedder)
        while cards := workspace.store.cards(
            lacking._replace(after=self.bookmark.after, limit=_EMBEDDED_AT_ONCE)
        ):
            among = Selection(workspace.namespace, keys=tuple(card.key for card in cards))
            embed_missing(workspace, among, len(cards))
            self.bookmark = self.bookmark._replace(after=position_of(cards[-1]))
            if self._is_late():
                return False
        return True

    def _examine(self, *, may_read_again: bool = True) -> bool:
        workspace, carried, dry_run = self.workspace, self._carried, self._request.dry_run
        _, _, after, remaining = self.bookmark
        found = carried.survey.next(workspace, after, remaining, self._deadline)
        if not (matched := found.answer()):
            carried.begin_again(0)  # A worker failed, so do without.
            return self._examine()
        episodes, joined = matched
        batch = digest(*(version for _, version in joined.marked))
        episodes = [] if batch == self._journal.batch else episodes  # A killed sleep planned them.
        planned = plan(workspace, carried.lessons if dry_run else Lessons(), episodes)
        tasks = [task._replace(review=self._request.review) for task in planned]
        if dry_run:
            self._note(*carry_out(workspace, tasks, dry_run=True))
        elif not self._all_exist(joined.named.union(*(task.episodes for task in tasks))):
            if may_read_again:
                carried.begin_again(remaining)
                return self._examine(may_read_again=False)
            joined = waypoints.join(())  # These records are left for the next sleep.
        elif tasks and not self._journal.save(tasks, batch):
            carried.begin_again(remaining)  # Another sleep planned first.
            return False
        else:
            waypoints.save(workspace, joined)
        self.examined += len(joined.marked)
        self.waypoints += joined.added
        remaining = max(0, remaining - found.passed) if found.end else 0
        self.bookmark = self.bookmark._replace(after=found.end, remaining=remaining)
        return not remaining

    def _all_exist(self, ids: set[str]) -> bool:
        """One may have been erased since it was read, and its id must not be written again."""
        records = Selection(self.workspace.namespace, keys=tuple(ids))
        return not ids or self.workspace.store.count(records) >= len(ids)

    def _write_lessons(self) -> bool:
        """Carry out the journal's tasks, and return whether none is left."""
        if not (tasks := self._journal.tasks):
            return True
        size = 1 if self.workspace.options.summarizer else _TASKS_AT_ONCE
        while tasks:
            self._note(*carry_out(self.workspace, tasks[:size], dry_run=False))
            tasks = tasks[size:]
            if self._is_late():
                break
        return self._journal.save(tasks) and not tasks

    def _archive(self) -> bool:
        workspace, policy = self.workspace, self.workspace.policy
        if not policy.archive_below:
            return True
        # Weight is never above salience, so these include all that have faded.
        light = Selection(
            workspace.namespace,
            states=(State.CANONICAL,),
            types=(MemoryType.PROJECT,),
            lighter_than=(log2(policy.archive_below) + 1e-6, workspace.now.timestamp()),
            by_time=True,
            after=self.bookmark.after,
        )
        for page in workspace.pages(light, _ARCHIVED_AT_ONCE):
            faded = [
                waypoints.replacing(entry, amended(record, archived=True, faded=True))
                for entry in page
                if has_faded(record := decode_record(entry), workspace.now, policy)
            ]
            dry_run = self._request.dry_run
            self.archived += len(faded) if dry_run else sum(workspace.store.replace_many(faded))
            assert page[-1].card
            self.bookmark = self.bookmark._replace(after=position_of(page[-1].card))
            if self._is_late():
                return False
        return True

    def _expire(self) -> bool:
        if self._request.dry_run:
            return True
        workspace, kind = self.workspace, self.bookmark.phase
        is_expired = receipts.is_expired if kind == RECEIPT else history.is_expired
        for page in workspace.pages(
            Selection(workspace.namespace, kind, after=self.bookmark.after)
        ):
            for entry in page:
                with suppress(StoreDamaged):
                    if is_expired(entry, workspace.now.timestamp()):
                        workspace.store.remove(entry)
                if self._is_late():
                    self.bookmark = self.bookmark._replace(after=(0.0, entry.key))
                    return False
        return True

    def _note(self, crystallized: list[str], extended: list[str]) -> None:
        self.crystallized += crystallized
        self.extended += (id for id in extended if id not in self.extended)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline


def _bookmark(workspace: Workspace, token: str) -> Bookmark:
    if not (position := position_in(token)):
        backlog = workspace.store.count(unexamined(workspace))
        return Bookmark(os.urandom(6).hex(), _PHASES[0], None, backlog)
    with suppress(ValueError, RecursionError):
        match json.loads(position):
            case [str(run), str(phase), None, int(remaining)] if phase in _PHASES:
                return Bookmark(run, phase, None, remaining)
            case [str(run), str(phase), [float(at), str(key)], int(remaining)] if phase in _PHASES:
                return Bookmark(run, phase, (at, key), remaining)
    raise InvalidArgument("page_token is not from a sleep")
