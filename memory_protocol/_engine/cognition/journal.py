"""What sleep writes down about itself, in entries of kind `sleep`.

The journal holds the lessons that were planned and are not yet written. A plan goes in by
compare-and-swap, so of two sleeps only one plans at a time, and any sleep can carry a plan out.

A claim says that an episode went into a lesson. It outlives the lesson, which is how a deleted or
rejected one stays away. It holds digests only, so nothing deleted can be read from it.

Entries can arrive by import, so one that makes no sense is read as absent.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memory_protocol._engine.records.kinds import SLEEP
from memory_protocol._engine.workspace import Workspace
from memory_protocol.rules._derive import digest
from memory_protocol.rules._ids import is_valid_id
from memory_protocol.store._entry import Entry, Selection

_JOURNAL = "journal"
_FORMAT = 1
_GONE = "gone/"
"""Starts the name of a lesson that is known only from claims. No id holds a slash."""


class Task(NamedTuple):
    """Put these episodes in this lesson."""

    lesson: str
    episodes: tuple[str, ...]
    is_new: bool
    review: bool


class Journal:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._entry = workspace.store.get(workspace.namespace, SLEEP, _JOURNAL)
        self.tasks, self.batch = _plan_in(self._entry.body if self._entry else "")
        """`batch` is a digest of the records that were last planned for."""

    def save(self, tasks: Sequence[Task], batch: str = "") -> bool:
        """Replace the tasks, unless another sleep has done so since they were read."""
        # The nonce keeps a journal that was filled and emptied from passing for untouched.
        nonce, batch = os.urandom(8).hex(), batch or self.batch
        body = json.dumps({"format": _FORMAT, "nonce": nonce, "tasks": tasks, "batch": batch})
        store = self._workspace.store
        entry = Entry.of(self._workspace.namespace, SLEEP, _JOURNAL, body)
        if not (store.replace(entry, self._entry.version) if self._entry else store.insert(entry)):
            return False
        self._entry, self.tasks, self.batch = entry, list(tasks), batch
        return True


def claims_on(workspace: Workspace, episodes: Iterable[tuple[float, str]]) -> dict[str, str]:
    """By episode, a stand-in name for the lesson that claimed it."""
    ids = {_claim_key(created, id): id for created, id in episodes}
    entries = workspace.store.scan(Selection(workspace.namespace, SLEEP, keys=tuple(ids)))
    return {ids[entry.key]: _GONE + entry.body.strip('"')[:16] for entry in entries}


def claims(workspace: Workspace, lessons: Mapping[tuple[float, str], str]) -> list[Entry]:
    """Entries that say, for each `(created, id)` of an episode, which lesson it went into."""
    marks = {lesson: json.dumps(_mark(lesson)) for lesson in set(lessons.values())}
    return [
        Entry.of(workspace.namespace, SLEEP, _claim_key(*episode), marks[lesson])
        for episode, lesson in lessons.items()
    ]


def is_gone(lesson: str) -> bool:
    return lesson.startswith(_GONE)


def _mark(lesson: str) -> str:
    return lesson.removeprefix(_GONE) if is_gone(lesson) else digest(lesson)


def _claim_key(created: float, id: str) -> str:
    """With the time, since a later record may be given a deleted one's id."""
    return f"claim/{digest(id, f'{created:.3f}')}"


def _plan_in(body: str) -> tuple[list[Task], str]:
    try:
        values = json.loads(body)
        return [
            Task(lesson, tuple(filter(is_valid_id, episodes)), is_new is True, review is not False)
            for lesson, episodes, is_new, review in values["tasks"]
            if values["format"] == _FORMAT and (is_gone(lesson) or is_valid_id(lesson))
        ], str(values.get("batch", ""))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return [], ""
