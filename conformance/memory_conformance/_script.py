"""The calls that led to a failure, written as Python that repeats them."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from datetime import datetime
from typing import Any

from memory_protocol import model

_MAX_LINES = 40
_MAX_TEXT = 300


@dataclass
class Step:
    """One call, and its result or refusal once there is one."""

    operation: str
    request: model.Request | Mapping[str, Any]
    """A request, or the fields of a raw message."""
    answer: str = "no answer"

    def __str__(self) -> str:
        if isinstance(self.request, Mapping):
            arguments = ", ".join(f"{k}={literal(v)}" for k, v in self.request.items())
            return f"# raw {self.operation}({' '.join(arguments.split())}) -> {self.answer}"
        return f"provider.{self.operation}({literal(self.request)})  # {self.answer}"


def script(steps: Sequence[object]) -> tuple[str, ...]:
    """The steps as lines; of a long run, the first few and the last."""
    if len(steps) <= _MAX_LINES:
        return tuple(map(str, steps))
    head, tail = steps[:5], steps[6 - _MAX_LINES :]
    gap = f"# … {len(steps) - len(head) - len(tail)} more calls"
    return (*map(str, head), gap, *map(str, tail))


def summary(result: object) -> str:
    """A result in a few words. Never content: that may be from someone's real memories."""
    if isinstance(result, model.RecordResult | model.MemoryRecord):
        return f"{result.id!r}, {result.status}"
    if isinstance(records := getattr(result, "records", None), tuple):
        return f"{len(records)} record{'' if len(records) == 1 else 's'}"
    return "ok"


def literal(value: object) -> str:
    if is_dataclass(value):
        given = ((field, getattr(value, field.name)) for field in fields(value))
        changed = (
            f"{field.name}={literal(item)}"
            for field, item in given
            if field.default is MISSING or item != field.default
        )
        return f"{type(value).__name__}({', '.join(changed)})"
    if isinstance(value, str):
        rest = len(value) - _MAX_TEXT
        return ascii(str(value)) if rest <= 0 else f"{value[:40]!a} + 'x' * {len(value) - 40}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, datetime):
        return f"datetime.fromisoformat({value.isoformat()!r})"
    return f"{value!r:.{_MAX_TEXT}}"
