"""The host's hooks. Memory only watches: it changes no payload and forbids nothing."""

import grpc

from memory_protocol._wire import hook_pb2, hook_pb2_grpc
from memory_protocol._wire.hook_pb2 import DispatchHookResponse as Outcome
from memory_protocol.plugin._counter import HOST_COUNTER


class Hooks(hook_pb2_grpc.HookSubscriberServiceServicer):
    def add_to(self, server: grpc.Server) -> None:
        hook_pb2_grpc.add_HookSubscriberServiceServicer_to_server(self, server)

    def DispatchHook(
        self, request: hook_pb2.DispatchHookRequest, context: grpc.ServicerContext
    ) -> Outcome:
        message = request.payload.post_model_response.message
        if message.produced_by_provider:
            HOST_COUNTER.providers[message.produced_by_model_id] = message.produced_by_provider
        if request.mode == hook_pb2.HOOK_MODE_TRANSFORM:
            return Outcome(transform=Outcome.TransformResult(payload=request.payload))
        if request.mode == hook_pb2.HOOK_MODE_VETO:
            return Outcome(veto=Outcome.VetoResult(decision=hook_pb2.HOOK_DECISION_ALLOW))
        return Outcome(observe=Outcome.ObserveAck())
