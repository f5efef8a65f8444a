"""Keeps what one step of a sleep leaves in this process until the next step takes it."""

from __future__ import annotations

from contextlib import suppress
from threading import Timer
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from memory_protocol._engine.cognition.sleeping import Carried

_MOST_KEPT = 4
_KEPT_SECONDS = 300


class Key(NamedTuple):
    store: int
    namespace: str
    page_token: str
    dry_run: bool


_kept: dict[Key, tuple[Carried, Timer]] = {}


def keep(key: Key, carried: Carried) -> None:
    for other in (*list(_kept)[: 1 - _MOST_KEPT], key):
        _drop(other)
    timer = Timer(_KEPT_SECONDS, _drop, (key,))  # Nobody says when a sleep is abandoned.
    timer.daemon = True
    _kept[key] = carried, timer
    with suppress(RuntimeError):  # The interpreter is shutting down.
        timer.start()


def take(key: Key) -> Carried | None:
    carried, timer = _kept.pop(key, (None, None))
    if timer:
        timer.cancel()
    return carried


def drop_those_of(store: object) -> None:
    for key in list(_kept):
        if key.store == id(store):
            _drop(key)


def _drop(key: Key) -> None:
    if carried := take(key):
        carried.survey.close()
