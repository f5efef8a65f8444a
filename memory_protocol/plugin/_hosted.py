"""What a host expects of every memory provider, added to any."""

from dataclasses import replace
from typing import Any

from memory_protocol import model
from memory_protocol._protocol.operations import Operation
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol.errors import InvalidArgument
from memory_protocol.plugin._counter import HOST_COUNTER

_TOKEN_BUDGET = model.Setting(
    name="token_budget", type="number", description="The budget of a Recall that names none."
)
_CAPTURE = model.Setting(
    name="capture",
    type="bool",
    description="Keep the model's final answers as history, for 90 days.",
    default_json="false",
)


class HostedProvider(Relay):
    """Takes the reserved settings, and counts recalled text for the model that it is meant for."""

    def __init__(self, provider: MemoryProvider) -> None:
        self._provider = provider
        self._budget = 0
        self.review = self.captures = False
        self.session = ""
        """That of the latest Recall."""

    def describe(self) -> model.Description:
        return self._provider.describe()

    def get_capabilities(self) -> model.Capabilities:
        own = self._provider.get_capabilities()
        added = (setting for setting in (_TOKEN_BUDGET, _CAPTURE) if not self._declares(setting))
        return replace(
            own,
            default_token_budget=self._budget or own.default_token_budget,
            settings=(*own.settings, *added),
        )

    def configure(self, request: model.ConfigureRequest) -> None:
        config = dict(request.config)
        take = config.get if self._declares(_TOKEN_BUDGET) else config.pop
        budget = take(_TOKEN_BUDGET.name, None)
        captures = None if self._declares(_CAPTURE) else config.pop(_CAPTURE.name, None)
        # The rest goes first: a provider that has seen no settings might open its default store.
        self._provider.configure(replace(request, config=config))
        self._budget = 0 if budget is None else _checked(budget)
        self.review = config.get("review") is True
        if not isinstance(captures, bool | None):
            raise InvalidArgument("config: capture must be of type bool")
        self.captures = bool(captures)

    def close(self) -> None:
        self._provider.close()

    def recall(self, request: model.RecallRequest) -> model.RecallResult:
        budget = request.token_budget or self.get_capabilities().default_token_budget
        self.session = request.session_id or self.session
        HOST_COUNTER.model = request.model_target.id if request.model_target else ""
        result = self._provider.recall(replace(request, token_budget=budget))
        return _recounted(result, budget) if HOST_COUNTER.model else result

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return operation.on(self._provider, request)

    def _declares(self, setting: model.Setting) -> bool:
        return any(own.name == setting.name for own in self._provider.get_capabilities().settings)


class AsTheHost(Relay):
    """The host's own calls name no caller, and tools and hooks must see and write what those do."""

    def __init__(self, provider: HostedProvider) -> None:
        self._provider = provider

    def get_capabilities(self) -> model.Capabilities:
        return self._provider.get_capabilities()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return operation.on(self._provider, replace(request, caller=None))


def _checked(budget: Any) -> int:
    if type(budget) not in (int, float) or not 1 <= budget < 2**31 or budget % 1:
        raise InvalidArgument("config: token_budget must be a whole number, 1 or more")
    return int(budget)


def _recounted(result: model.RecallResult, budget: int) -> model.RecallResult:
    """A stored count may be another model's, and this model's may leave room for fewer."""
    kept = []
    for record in result.records:
        tokens = HOST_COUNTER.exact_count(record.content) or record.tokens
        if tokens <= budget:
            kept.append(replace(record, tokens=tokens))
            budget -= tokens
    left_out_count = result.left_out_count + len(result.records) - len(kept)
    return replace(result, records=tuple(kept), left_out_count=left_out_count)
