"""Says what a call would otherwise pass over in silence."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from memory_protocol import model
from memory_protocol._protocol.operations import Operation, Role, check_extensions
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol._support.log import warn


class Honest(Relay):
    """Refuses a field that `provider` would ignore; warns of an ignored caller, and of secrets.

    `chosen` names the caller's fields that somebody set, as opposed to defaults.
    """

    def __init__(self, provider: MemoryProvider, chosen: Collection[str]) -> None:
        self.provider = provider
        self.chosen = chosen
        self._capabilities: model.Capabilities | None = None

    def get_capabilities(self) -> model.Capabilities:
        self._capabilities = self._capabilities or self.provider.get_capabilities()
        return self._capabilities

    def _call(self, operation: Operation, request: model.Request) -> Any:
        if request.extensions_needed():
            check_extensions(request, self.get_capabilities().extensions)
        if self.chosen:
            self._warn_if_caller_is_ignored()
        if operation.role is not Role.READ:
            from memory_protocol._support.secrets import warn_of_secrets

            warn_of_secrets(request)
        result = operation.on(self.provider, request)
        if isinstance(result, model.RecallResult):
            return _at_most(getattr(request, "limit", 0), result)
        return result

    def _warn_if_caller_is_ignored(self) -> None:
        offered = self.get_capabilities().extensions
        chosen, self.chosen = self.chosen, ()
        # Our own entry points always name a writer, which decides neither.
        if set(chosen) - {"writer"} and model.Extension.CALLER not in offered:
            warn(
                f"this provider lacks the 'caller' extension, so it ignores the caller's "
                f"{', '.join(chosen)}: it decides for itself who owns and who sees each record"
            )


def _at_most(limit: int, result: model.RecallResult) -> model.RecallResult:
    """The first release's search extension had no limit, so such a provider ignores it."""
    if not 0 < limit < len(result.records):
        return result
    left_out = result.left_out_count + len(result.records) - limit
    return replace(result, records=result.records[:limit], left_out_count=left_out)
