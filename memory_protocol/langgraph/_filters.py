"""LangGraph's filters on values, and its patterns on namespaces."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import takewhile
from typing import Any

from langgraph.store.base import MatchCondition

from memory_protocol.errors import InvalidArgument
from memory_protocol.langgraph._document import Namespace

Test = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_test(filter: Mapping[str, Any]) -> Test:
    """Built before anything is read, so that a bad filter fails on an empty store too."""
    tests = {name: _test_for(wanted) for name, wanted in filter.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())
    )


def _test_for(wanted: object) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return value_test(wanted)
        tests = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = [_test_for(item) for item in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(map(operator.call, tests, value))
        )
    return partial(operator.eq, wanted)


def _operator_test(name: str, operand: object) -> Test:
    if name in _EQUALITIES:
        return partial(_EQUALITIES[name], _as_stored(operand))
    if name not in _ORDERS:
        known = ", ".join([*_EQUALITIES, *_ORDERS])
        raise InvalidArgument(f"filter: unknown operator {name!r:.60}; use one of {known}")
    if not isinstance(operand, str | int | float):
        raise InvalidArgument(
            f"filter: {name} needs a number or text, not {type(operand).__name__}"
        )
    compare, bound = _ORDERS[name], _number(operand)
    if bound is None:
        return lambda value: isinstance(value, str) and compare(value, operand)
    return lambda value: (number := _number(value)) is not None and compare(number, bound)


def _as_stored(operand: object) -> object:
    if isinstance(operand, Mapping):
        return {name: _as_stored(item) for name, item in operand.items()}
    return list(map(_as_stored, operand)) if isinstance(operand, list | tuple) else operand


def _number(value: Any) -> float | None:
    """Integers stay exact, however large."""
    if isinstance(value, int | float):
        return value
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def namespace_test(conditions: Iterable[MatchCondition]) -> Test:
    tests = []
    for side, pattern in conditions:
        if side not in ("prefix", "suffix"):
            raise InvalidArgument(f"match_type must be prefix or suffix; got {side!r:.60}")
        tests.append(partial(_fits, pattern, 1 if side == "prefix" else -1))
    return lambda namespace: all(test(namespace) for test in tests)


def _fits(pattern: Namespace, direction: int, namespace: Namespace) -> bool:
    pairs = zip(pattern[::direction], namespace[::direction], strict=False)
    return len(namespace) >= len(pattern) and all(wanted in ("*", label) for wanted, label in pairs)


def literal_prefix(conditions: Iterable[MatchCondition]) -> Namespace:
    """The labels that every match starts with, which the provider can select by."""
    prefixes = (path for side, path in conditions if side == "prefix")
    literal = (tuple(takewhile(lambda label: label != "*", path)) for path in prefixes)
    return max(literal, key=len, default=())
