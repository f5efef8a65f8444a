"""The ways in which a call or a check can end, other than well."""

from collections.abc import Sequence
from traceback import extract_tb
from typing import Any

from memory_protocol.errors import MemoryProtocolError

CODES = {
    "not_found": "NOT_FOUND",
    "invalid_type": "INVALID_ARGUMENT",
    "invalid_scope": "INVALID_ARGUMENT",
    "ratification_unsupported": "FAILED_PRECONDITION",
    "budget_exceeded": "RESOURCE_EXHAUSTED",
    "source_unavailable": "UNAVAILABLE",
}
"""The gRPC code of each error category that has its own."""


class Violation(Exception):
    """The provider broke the requirement being checked."""


class Skip(Exception):
    """The requirement does not apply to this provider, or can't be observed on it."""


class CannotRun(Exception):
    """The target is unreachable, hung, dead or not set up, so nothing more can be checked."""


class Refusal(Exception):
    """The provider answered a call with an error."""

    def __init__(
        self,
        code: str,
        message: str,
        category: str = "",
        retryable: bool = False,
        details: Sequence[Any] = (),
    ) -> None:
        super().__init__(f"{code}{f' ({category})' if category else ''}: {message:.300}")
        self.code = code
        self.message = message
        self.category = category
        self.retryable = retryable
        self.details = details
        """The protocol's detail messages, when the call went over the core's wire."""

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        """What a server would answer for `error`."""
        if isinstance(error, MemoryProtocolError):
            return cls(error.code, str(error), str(error.category), error.retryable)
        frames = extract_tb(error.__traceback__)[-1:]
        place = "".join(f" (at {f.filename}:{f.lineno}, in {f.name})" for f in frames)
        return cls("INTERNAL", f"{type(error).__name__}: {error!s:.150}{place}", "unknown")

    def means(self, category: str) -> bool:
        """Without details the code decides, so that their absence breaks only ERR-03."""
        return self.category == category if self.category else self.code == CODES[category]

    @property
    def is_bad_argument(self) -> bool:
        return self.code in ("INVALID_ARGUMENT", "INTERNAL")

    @property
    def is_past_a_limit(self) -> bool:
        """The specification names no code for it, and gRPC has its own for a large message."""
        codes = ("RESOURCE_EXHAUSTED", "OUT_OF_RANGE", "FAILED_PRECONDITION")
        return self.is_bad_argument or self.code in codes


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Violation(otherwise)


def expect_equal(actual: object, wanted: object, what: str) -> None:
    if actual == wanted:
        return
    if isinstance(actual, str) and isinstance(wanted, str) and len(actual + wanted) > 120:
        pairs = enumerate(zip(actual, wanted, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(actual), len(wanted)))
        near = slice(max(at - 10, 0), at + 30)
        raise Violation(
            f"{what} differs at character {at:,}: it has {actual[near]!a} where {wanted[near]!a} "
            f"belongs ({len(actual):,} characters, for {len(wanted):,})"
        )
    raise Violation(f"{what} is {shown(actual)}; expected {shown(wanted)}")


def shown(value: object) -> str:
    """`value` for a message: short, and with look-alike characters told apart."""
    text = ascii(str(value)) if isinstance(value, str) else str(value)
    return text if len(text) <= 200 else f"{text[:200]}…"
