"""Cuts a failing trial down to the few calls, entries and conditions that it takes."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from memory_conformance._session import Session
from memory_conformance._store.calls import BATCHES, WRITES, Call
from memory_conformance._store.trial import Fault, trial
from memory_protocol.store import Selection

SECONDS = 5.0
_LISTINGS = ("scan", "cards", "count")
_Item = TypeVar("_Item")


def shrunk(session: Session, fault: Fault) -> Fault:
    method, give_up_at = fault.calls[-1].method, time.monotonic() + SECONDS

    def fails(calls: Sequence[Call]) -> bool:
        nonlocal fault
        if time.monotonic() >= give_up_at:
            raise TimeoutError
        found = next(iter(trial(session, calls, [method]).values()), None)
        if found and len(found.calls) == len(calls):
            fault = found
        return fault is found

    try:
        # Earlier questions matter only to a cache.
        *earlier, last = fault.calls
        if not fails([*(call for call in earlier if call.method in WRITES), last]):
            fails([call for call in fault.calls if call.method in (*WRITES, method)])
        size = None
        while size != (size := len(str(list(map(str, fault.calls))))):
            *earlier, last = fault.calls
            _fewest(earlier, lambda kept: fails([*kept, fault.calls[-1]]))
            for position in range(len(fault.calls)):
                _simplify(list(fault.calls), position, fails)
    except TimeoutError:
        pass
    return fault


def _simplify(calls: list[Call], position: int, fails: Callable[[Sequence[Call]], bool]) -> None:
    def fails_with(index: int, argument: Any) -> bool:
        arguments = list(calls[position].arguments)
        arguments[index] = argument
        call = calls[position]._replace(arguments=tuple(arguments))
        if does := fails([*calls[:position], call, *calls[position + 1 :]]):
            calls[position] = call
        return does

    method, arguments, _ = calls[position]
    if method in BATCHES:
        _fewest(arguments[0], lambda kept: fails_with(0, kept))
    elif method == "around":
        _fewest(arguments[1], lambda kept: fails_with(1, kept))
    elif method == "search_text":
        _fewest(list(arguments[1].items()), lambda kept: fails_with(1, dict(kept)))
    if isinstance(arguments[0], Selection):
        for change in _loosenings(arguments[0], is_search=method not in _LISTINGS):
            fails_with(0, calls[position].arguments[0]._replace(**change))


def _loosenings(selection: Selection, is_search: bool) -> Iterator[dict[str, Any]]:
    needed = ("kind", "audiences", "states", "limit") if is_search else ("kind",)
    for name, default in Selection._field_defaults.items():
        if name not in needed and getattr(selection, name) != default:
            yield {name: default}
    for name in ("audiences", "states") if is_search else ():
        yield from ({name: (value,)} for value in getattr(selection, name))
    if selection.limit:
        yield {"limit": 1}


def _fewest(items: Sequence[_Item], fails: Callable[[list[_Item]], bool]) -> None:
    """Try without each half, then without each quarter, and so on."""
    kept, size = list(items), len(items)
    while size:
        size, start = size // 2, 0
        while start < len(kept):
            rest = kept[:start] + kept[start + max(size, 1) :]
            kept, start = (rest, start) if fails(rest) else (kept, start + max(size, 1))
        size *= size > 1
