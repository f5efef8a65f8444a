"""Spans say what was called and how it went, and nothing that a user wrote."""

import asyncio

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from memory_protocol import AsyncMemory, Memory
from memory_protocol.errors import NotFound


@pytest.fixture
def exporter():
    return InMemorySpanExporter()


@pytest.fixture
def tracer(exporter, monkeypatch):
    """OpenTelemetry's own global provider can be set only once in a process."""
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    monkeypatch.setattr("memory_protocol._protocol.telemetry._tracer", tracer)
    return tracer


def test_each_call_is_a_span_with_no_text_query_id_or_name(tracer, exporter):
    with Memory.open("memory:") as memory:
        user = memory.for_user("secret-name")
        user.record("secret tea", type="user")
        user.recall("secret", token_budget=50)
        with pytest.raises(NotFound):
            user.get("secret-id")
    spans = wrote, recalled, failed = exporter.get_finished_spans()
    assert wrote.name == "memory.record"
    assert (recalled.attributes["memory.records"], recalled.status.is_ok) == (1, True)
    assert (failed.attributes["error.type"], failed.status.is_ok) == ("NotFound", False)
    assert not any("secret" in span.to_json() for span in spans)


def test_an_awaited_call_is_a_child_of_its_callers_span(tracer, exporter):
    async def serve():
        async with AsyncMemory.open("memory:") as memory:
            with tracer.start_as_current_span("request"):
                await memory.recall()

    asyncio.run(serve())
    recalled, request = exporter.get_finished_spans()
    assert recalled.parent.span_id == request.context.span_id
