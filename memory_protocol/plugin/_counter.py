"""The host's token counter."""

import threading

import grpc

from memory_protocol import rules
from memory_protocol._support.log import warn
from memory_protocol._wire import content_pb2, kernel_pb2, kernel_pb2_grpc

# The host's offer can arrive just after its first call.
_OFFER_SECONDS = 1.0
_CALL_SECONDS = 5.0


class HostCounter:
    def __init__(self) -> None:
        self._kernel: kernel_pb2_grpc.KernelCallbackServiceStub | None = None
        self._settled = threading.Event()
        self._settled.set()

    def expect_offer(self) -> None:
        self._settled.clear()

    def connect(self, network: str, address: str) -> None:
        target = f"unix:{address}" if network == "unix" else address
        channel = grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)])
        self._kernel = kernel_pb2_grpc.KernelCallbackServiceStub(channel)
        self._settled.set()

    def count(self, text: str) -> int:
        self._settled.wait(_OFFER_SECONDS)
        self._settled.set()
        if kernel := self._kernel:
            block = content_pb2.ContentBlock(text=content_pb2.TextBlock(text=text))
            request = kernel_pb2.CountTokensRequest(content=[block])
            try:
                if (count := kernel.CountTokens(request, timeout=_CALL_SECONDS).count) > 0:
                    return count
            except grpc.RpcError as error:
                # Asking again would be no use, or would hold up every write.
                if error.code().name in ("UNIMPLEMENTED", "DEADLINE_EXCEEDED"):
                    self._kernel = None
                warn(f"the host did not count tokens ({error.code().name}); using bytes / 4")
        return rules.count_tokens(text)


HOST_COUNTER = HostCounter()


def count_tokens(text: str) -> int:
    """The host's count. With no host, or one that does not count, the protocol's default."""
    return HOST_COUNTER.count(text)
