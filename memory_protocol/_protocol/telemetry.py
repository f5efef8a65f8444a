"""OpenTelemetry spans. They hold counts and names of ours: no text, query, id or user's name."""

from collections.abc import Callable
from typing import Any

from opentelemetry.trace import StatusCode, get_tracer

from memory_protocol.model import Request
from memory_protocol.rules._users import split_user

_tracer = get_tracer("memory_protocol")


def traced(name: str, call: Callable[[Request], Any], request: Request) -> Any:
    with _tracer.start_as_current_span(
        f"memory.{name}", record_exception=False, set_status_on_exception=False
    ) as span:
        if not span.is_recording():
            return call(request)
        span.set_attribute("memory.operation", name)
        span.set_attribute("memory.tenant", split_user(request.namespace)[0])
        if budget := getattr(request, "token_budget", 0):
            span.set_attribute("memory.token_budget", budget)
        try:
            result = call(request)
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)  # Its message may quote.
            span.set_status(StatusCode.ERROR)
            raise
        if isinstance(records := getattr(result, "records", None), tuple):
            span.set_attribute("memory.records", len(records))
        if isinstance(tokens := getattr(result, "tokens", None), int):
            span.set_attribute("memory.tokens", tokens)
        return result
