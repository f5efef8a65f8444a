"""The host's token counter."""

import threading
from functools import lru_cache

import grpc

from memory_protocol import rules
from memory_protocol._support.log import warn
from memory_protocol._wire import content_pb2, kernel_pb2, kernel_pb2_grpc
from memory_protocol._wire.model_ref_pb2 import ModelRef

# The host's offer can arrive just after its first call.
_OFFER_SECONDS = 1.0
_CALL_SECONDS = 5.0


class HostCounter:
    def __init__(self) -> None:
        self.model = ""
        """The model that the latest Recall was for."""
        self.providers: dict[str, str] = {}
        """Who serves each model. Recall does not say, but the model's answers do."""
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
        return self._answer(text).count or rules.count_tokens(text)

    def exact_count(self, text: str) -> int:
        """The count of the model's own tokenizer, or 0 if the host has none."""
        answer = self._answer(text)
        return answer.count if answer.exact else 0

    def _answer(self, text: str) -> kernel_pb2.CountTokensResponse:
        self._settled.wait(_OFFER_SECONDS)
        self._settled.set()
        if kernel := self._kernel:
            try:
                answer = _ask(kernel, text, self.providers.get(self.model, ""), self.model)
                if answer.count > 0:
                    return answer
            except grpc.RpcError as error:
                # Asking again would be no use, or would hold up every write.
                if error.code().name in ("UNIMPLEMENTED", "DEADLINE_EXCEEDED"):
                    self._kernel = None
                warn(f"the host did not count tokens ({error.code().name}); using bytes / 4")
        return kernel_pb2.CountTokensResponse()


@lru_cache(maxsize=256)  # The same records are recalled turn after turn.
def _ask(
    kernel: kernel_pb2_grpc.KernelCallbackServiceStub, text: str, provider: str, model: str
) -> kernel_pb2.CountTokensResponse:
    request = kernel_pb2.CountTokensRequest(
        content=[content_pb2.ContentBlock(text=content_pb2.TextBlock(text=text))],
        model_ref=ModelRef(provider=provider, id=model) if model else None,
    )
    return kernel.CountTokens(request, timeout=_CALL_SECONDS)


HOST_COUNTER = HostCounter()


def count_tokens(text: str) -> int:
    """The host's count. With no host, or one that does not count, the protocol's default."""
    return HOST_COUNTER.count(text)
