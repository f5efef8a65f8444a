"""The host's hooks. Memory only watches: it changes no payload and forbids nothing."""

from datetime import timedelta

import grpc

from memory_protocol._agents.hook.options import DEFAULT_KEEP_DAYS
from memory_protocol._client.memory import Memory
from memory_protocol._support.log import warn
from memory_protocol._wire import hook_pb2, hook_pb2_grpc
from memory_protocol._wire.hook_pb2 import DispatchHookResponse as Outcome
from memory_protocol._wire.message_pb2 import Message
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.model import Caller
from memory_protocol.plugin._counter import HOST_COUNTER
from memory_protocol.plugin._hosted import AsTheHost, HostedProvider


class Hooks(hook_pb2_grpc.HookSubscriberServiceServicer):
    def __init__(self, provider: HostedProvider) -> None:
        self._provider = provider

    def add_to(self, server: grpc.Server) -> None:
        hook_pb2_grpc.add_HookSubscriberServiceServicer_to_server(self, server)

    def DispatchHook(
        self, request: hook_pb2.DispatchHookRequest, context: grpc.ServicerContext
    ) -> Outcome:
        message = request.payload.post_model_response.message
        if message.produced_by_provider:
            HOST_COUNTER.providers[message.produced_by_model_id] = message.produced_by_provider
        if self._provider.captures:
            self._capture(message)
        if request.mode == hook_pb2.HOOK_MODE_TRANSFORM:
            return Outcome(transform=Outcome.TransformResult(payload=request.payload))
        if request.mode == hook_pb2.HOOK_MODE_VETO:
            return Outcome(veto=Outcome.VetoResult(decision=hook_pb2.HOOK_DECISION_ALLOW))
        return Outcome(observe=Outcome.ObserveAck())

    def _capture(self, message: Message) -> None:
        text = "\n".join(block.text.text for block in message.content if block.HasField("text"))
        if not text or any(block.HasField("tool_use") for block in message.content):
            return
        try:
            Memory(AsTheHost(self._provider), Caller()).ingest(
                [{"role": "assistant", "content": text}],
                conversation=self._provider.session or "unnamed",  # The hook names none.
                expires_at=timedelta(days=DEFAULT_KEEP_DAYS),
            )
        except MemoryProtocolError as error:
            warn(f"an answer was not captured: {error}")
