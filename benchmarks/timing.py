"""Timing that a busy machine disturbs evenly: the contenders take turns."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

Timer = Callable[[Any], float]
_TURN = 10


def timed(call: Callable[[Any], object]) -> Timer:
    def timer(argument: Any) -> float:
        started = time.perf_counter()
        call(argument)
        return time.perf_counter() - started

    return timer


def race(
    timers: Mapping[str, Timer], arguments: Sequence[Any], warm_up: int = 20
) -> dict[str, float]:
    """Each timer's median milliseconds over the same arguments, after the first `warm_up`."""
    samples: dict[str, list[float]] = {name: [] for name in timers}
    for start in range(0, len(arguments), _TURN):
        for name, timer in timers.items():
            samples[name] += map(timer, arguments[start : start + _TURN])
    return {name: round(1000 * median(times[warm_up:]), 3) for name, times in samples.items()}
