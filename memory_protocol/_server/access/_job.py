"""What is left of a call once the gate has admitted it. Any process can do that part."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from memory_protocol._protocol.operations import OPERATIONS, check_extensions
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.errors import BudgetExceeded
from memory_protocol.model import Request

Encode = Callable[[Any], bytes]
"""Makes a door's answer of a result. It must pickle."""


class Job(NamedTuple):
    operation: str
    request: Request
    is_for_tenant: bool = False
    """Then the result must not tell of the server."""
    encode: Encode | None = None

    def do(self, provider: MemoryProvider) -> Any:
        operation = OPERATIONS[self.operation]
        if self.request.extensions_needed():
            check_extensions(self.request, provider.get_capabilities().extensions)
        result = operation.on(provider, self.request)
        if operation.traits.get("budgeted"):
            _check_budget(provider, self.request, result)
        if self.is_for_tenant:
            for field, instead in operation.traits.get("concealed", {}).items():
                if getattr(result, field):
                    result = replace(result, **{field: instead})
        return self.encode(result) if self.encode else result


def _check_budget(provider: MemoryProvider, request: Any, result: Any) -> None:
    budget = request.token_budget or provider.get_capabilities().default_token_budget
    if (tokens := result.tokens) > budget:
        raise BudgetExceeded(f"the provider recalled {tokens:,} tokens for a budget of {budget:,}")
