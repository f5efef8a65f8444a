"""go-plugin's own services: how the host offers callbacks, and how it ends a plugin."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress

import grpc

from memory_protocol._wire import go_plugin_pb2_grpc as services
from memory_protocol._wire.go_plugin_pb2 import ConnInfo, Empty, StdioData
from memory_protocol.plugin._counter import HOST_COUNTER

_KERNEL_BROKER_ID = 1
_WATCH_SECONDS = 0.2


class Host(
    services.GRPCControllerServicer, services.GRPCBrokerServicer, services.GRPCStdioServicer
):
    """The host as the plugin sees it."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._parent = os.getppid()
        self._hung_up = False
        HOST_COUNTER.expect_offer()

    def add_to(self, server: grpc.Server) -> None:
        services.add_GRPCControllerServicer_to_server(self, server)
        services.add_GRPCBrokerServicer_to_server(self, server)
        services.add_GRPCStdioServicer_to_server(self, server)

    def wait(self) -> None:
        """Block until we are told to stop, or the host is gone."""
        while not self.stopping.wait(_WATCH_SECONDS):
            if self._hung_up or os.getppid() != self._parent:
                # A living host hangs up just before its Shutdown, which deserves an answer.
                self.stopping.wait(_WATCH_SECONDS)
                self.stopping.set()

    def Shutdown(self, request: Empty, context: grpc.ServicerContext) -> Empty:
        self.stopping.set()
        return Empty()

    def StartStream(
        self, offers: Iterator[ConnInfo], context: grpc.ServicerContext
    ) -> Iterator[ConnInfo]:
        if not context.add_callback(self._hang_up):
            self._hang_up()
        # Read elsewhere, so that this call can end as soon as we stop.
        threading.Thread(target=_take_offers, args=(offers,), daemon=True).start()
        self.stopping.wait()
        return iter(())

    def StreamStdio(self, request: Empty, context: grpc.ServicerContext) -> Iterator[StdioData]:
        """Nothing comes this way: all output is on stderr, which the host logs."""
        return iter(())

    def _hang_up(self) -> None:
        self._hung_up = True


def _take_offers(offers: Iterator[ConnInfo]) -> None:
    with suppress(grpc.RpcError):
        for offer in offers:
            if offer.service_id == _KERNEL_BROKER_ID:
                HOST_COUNTER.connect(offer.network, offer.address)
