"""How long the commonest calls take and, for a store, which push-down would help most."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import itemgetter
from statistics import median
from typing import Any, cast

from memory_conformance._report import Timing
from memory_conformance._session import Session
from memory_conformance._signals import CannotRun, Refusal
from memory_conformance._store.calls import WRITES, Call, overrides
from memory_conformance._store.entries import WORDS, entry_of
from memory_conformance._store.plan import plan
from memory_conformance._store.questions import CROWD
from memory_conformance._store.trial import Pair, scratch
from memory_protocol import Store, StoreProvider, model
from memory_protocol.store import Selection, decode_record

_RECORDS, _REPEATS = 1000, 3
_NAMES = {"record": "Record", "get_record": "Get", "list_records": "List", "recall": "Recall"}
_HELPS = {
    "scan": "put the selection's conditions, order and limit into its query, as SqlQuery does",
    "cards": "read cards without their bodies",
    "search_text": "use an index of card.terms",
    "heaviest": "use an index on card.decay and card.rank",
    "around": "use an index on card.created",
}
_WORTH_IT = 0.15
"""A share of the time."""


def measure(session: Session) -> tuple[Sequence[Timing], str]:
    """The timings, and the advice. Only a store is filled for it; else the run's calls serve."""
    if session.store is not None:
        try:
            with scratch(session) as pair:
                return _of_a_store(pair, session.seed)
        except (Refusal, CannotRun) as error:  # It may be too slow to time, and yet be right.
            return (), f"The store could not be timed: {error}"
    held = len(session.residents or ())
    taken = ((name, session.durations[operation]) for operation, name in _NAMES.items())
    return [_timing(name, seconds, held) for name, seconds in taken if seconds], ""


def _timing(call: str, seconds: Iterable[float], records: int) -> Timing:
    return Timing(call=call, milliseconds=round(1000 * median(seconds), 2), records=records)


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


class _Stopwatch:
    """Stands for a store, and adds up the time of the methods that the SDK calls."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._spent: dict[str, float] = {}

    def time(self, call: Callable[[], object]) -> tuple[float, dict[str, float]]:
        """The seconds that `call` takes, in all and by method."""
        self._spent = {}
        return _seconds(call), self._spent

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._pair.store, name)
        return partial(self._timed, name, found) if callable(found) else found

    def _timed(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        if name in WRITES:
            self._pair.written.update(entry[:3] for entry in Call(name, arguments).entries)
        start = time.perf_counter()
        result = list(method(*arguments)) if name == "scan" else method(*arguments)
        self._spent[name] = self._spent.get(name, 0) + time.perf_counter() - start
        return result


def _of_a_store(pair: Pair, seed: int) -> tuple[Sequence[Timing], str]:
    batches = (call for call in plan(seed) if call.method == "insert_many")
    crowd = next(call.entries for call in batches if len(call.entries) >= CROWD)[:_RECORDS]
    # Cards made under another policy would all be rewritten within the first timed call.
    entries = [entry_of(decode_record(entry), pair.stem, model.Policy()) for entry in crowd]
    pair.written.update(entry[:3] for entry in entries)
    pair.ask(Call("insert_many", (entries,)))

    watch = _Stopwatch(pair)
    provider = StoreProvider(cast(Store, watch), project="certify")
    where: dict[str, Any] = {"namespace": pair.stem, "caller": model.Caller(project="certify")}
    note: dict[str, Any] = {"type": "user", "scope": "global", "content": "A note to be timed."}
    calls: dict[str, Callable[[], object]] = {
        "Record": partial(provider.record, model.RecordRequest(**note, **where)),
        "List": partial(provider.list_records, model.ListRecordsRequest(page_size=20, **where)),
        "Recall": partial(provider.recall, model.RecallRequest(token_budget=200, **where)),
        "Recall with a query": partial(
            provider.recall,
            model.RecallRequest(token_budget=200, query=" ".join(WORDS[20:23]), **where),
        ),
    }
    timings, total, spent = [], 0.0, dict.fromkeys(_HELPS, 0.0)
    for name, call in calls.items():
        # The first run may fill a cache, and the quickest is the least disturbed.
        runs = [pair.run(name, partial(watch.time, call)) for _ in range(1 + _REPEATS)][1:]
        timings.append(_timing(name, (seconds for seconds, _ in runs), _RECORDS))
        seconds, by_method = min(runs, key=itemgetter(0))
        total += seconds
        spent = {method: so_far + by_method.get(method, 0) for method, so_far in spent.items()}
    return timings, _advice(pair, spent, total)


def _advice(pair: Pair, spent: dict[str, float], total: float) -> str:
    savings = {name: spent[name] for name in _HELPS if not overrides(pair.store, name)}
    if _scan_reads_everything(pair):  # It is the first step: an inherited `cards` gains as much.
        savings["scan"] = spent["scan"] + savings.pop("cards", 0)
    best = max(savings, key=savings.__getitem__, default="")
    if not best or savings[best] < _WORTH_IT * total:
        return "No further push-down would help much at this size."
    return (
        f"The push-down that would help most is {best}, which takes "
        f"{savings[best] / total:.0%} of this time: {_HELPS[best]}."
    )


def _scan_reads_everything(pair: Pair) -> bool:
    def least(selection: Selection) -> float:
        return min(_seconds(partial(pair.ask, Call("scan", (selection,)))) for _ in range(2))

    return least(Selection(pair.stem, limit=1)) > least(Selection(pair.stem)) / 2
