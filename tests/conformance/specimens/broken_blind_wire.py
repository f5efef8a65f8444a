"""Like `broken_blind`, with bugs that only a gRPC message can show."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from google.rpc import status_pb2

from memory_protocol._wire import memory_pb2
from memory_protocol.grpc import Server
from specimens import breaks
from specimens.broken_blind import Sound


class SoundOnTheWire(grpc.GenericRpcHandler):
    """Relays the core's calls to `Sound`, so that a subclass can get the wire wrong."""

    @contextmanager
    def serving(self):
        with (
            Server(Sound(), "127.0.0.1:0") as inner,
            grpc.insecure_channel(inner.address) as self.channel,
        ):
            server = grpc.server(ThreadPoolExecutor(16), handlers=[self])
            port = server.add_insecure_port("127.0.0.1:0")
            server.start()
            try:
                yield f"127.0.0.1:{port}"
            finally:
                server.stop(0).wait()

    def service(self, details):
        if not details.method.startswith("/pluggableharness."):
            return None
        name = details.method.rpartition("/")[2]

        def relay(data, context):
            request = getattr(memory_pb2, f"{name}Request").FromString(data)
            self.read(name, request)
            try:
                return self.channel.unary_unary(details.method)(request.SerializeToString())
            except grpc.RpcError as error:
                if trailer := dict(error.trailing_metadata()).get("grpc-status-details-bin"):
                    status = status_pb2.Status.FromString(trailer)
                    self.refuse(status)
                    trailer = status.SerializeToString()
                    context.set_trailing_metadata([("grpc-status-details-bin", trailer)])
                context.abort(error.code(), error.details())

        return grpc.unary_unary_rpc_method_handler(relay)

    def read(self, name, request):
        pass

    def refuse(self, status):
        pass


@breaks("TXT-02")
class UpdateJoinsBlocksWithNewlines(SoundOnTheWire):
    def read(self, name, request):
        if name == "UpdateRecord":
            for block in request.content[:-1]:
                if block.HasField("text"):
                    block.text.text += "\n"


@breaks("TXT-05")
class SkipsBlocksOfNoKnownKind(SoundOnTheWire):
    """It refuses the kinds that it knows, and a block of a newer kind falls through the switch."""

    def read(self, name, request):
        if name in ("Record", "UpdateRecord"):
            known = [block for block in request.content if block.WhichOneof("block")]
            request.ClearField("content")
            request.content.extend(known)


@breaks("ERR-03")
class NumbersCategoriesInTableOrder(SoundOnTheWire):
    """`invalid_scope` is third in the specification's table, but 7 in the enum."""

    def refuse(self, status):
        error = memory_pb2.MemoryError()
        for detail in status.details:
            if detail.Unpack(error) and error.category == 7:
                error.category = 3
                detail.Pack(error)
