"""What gRPC adds to a Recall, as a ratio to a bare grpcio call that returns the same message.

Both servers run in a second process, and the calls take turns. The provider returns a ready
result, so all of our time is overhead: the gate, metrics, conversion and transport. The bare server
returns a ready protobuf message, and its client reads none of the fields.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import grpc

from memory_protocol import Memory, model
from memory_protocol._wire import core_pb2, service_pb2_grpc
from memory_protocol.grpc import GrpcProvider, Server
from memory_protocol.grpc._methods import EXTENDED

TARGET = 3.0
REQUEST = model.RecallRequest(
    query="how do we deploy",
    token_budget=100_000,
    caller=model.Caller(project="shop", session="s1"),
)


def serve_both(records: int, pipe: Connection) -> None:
    with Memory.open("memory:", project="shop", session="s1") as memory:
        for number in range(records):
            text = f"Deploy step {number}: see [[runbook]]. " + "Check the canary first. " * 10
            memory.record(text, type="project", title=f"Step {number}", tags=["deploy", "ops"])
        provider = memory.provider
        result = provider.recall(REQUEST)
        provider.recall = lambda request: result  # type: ignore[method-assign]
        message = EXTENDED["recall"].to_response(result)

        class Bare(service_pb2_grpc.MemoryServiceServicer):
            def Recall(self, request: object, context: object) -> object:  # type: ignore[override]
                return message

        bare = grpc.server(ThreadPoolExecutor(32))
        service_pb2_grpc.add_MemoryServiceServicer_to_server(Bare(), bare)  # type: ignore[abstract]
        port = bare.add_insecure_port("127.0.0.1:0")
        bare.start()
        with Server(provider, "127.0.0.1:0") as ours:
            pipe.send((ours.address, f"127.0.0.1:{port}"))
            pipe.recv()
        bare.stop(0).wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20)
    parser.add_argument("--calls", type=int, default=2000)
    arguments = parser.parse_args()

    here, there = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    servers = context.Process(target=serve_both, args=(arguments.records, there), daemon=True)
    servers.start()
    there.close()
    our_address, bare_address = here.recv()
    with GrpcProvider(our_address) as client, grpc.insecure_channel(bare_address) as channel:
        stub = service_pb2_grpc.MemoryServiceStub(channel)
        bare_request = core_pb2.RecallRequest(
            query=REQUEST.query, token_budget=REQUEST.token_budget
        )
        calls: dict[str, Callable[[], object]] = {
            "bare": lambda: stub.Recall(bare_request),
            "ours": lambda: client.recall(REQUEST),
        }
        size, count = stub.Recall(bare_request).ByteSize(), len(client.recall(REQUEST).records)
        seconds: dict[str, list[float]] = {name: [] for name in calls}
        for _ in range(arguments.calls):
            for name, call in calls.items():
                started = time.perf_counter()
                call()
                seconds[name].append(time.perf_counter() - started)
    here.send("stop")
    servers.join()

    bare, ours = (statistics.median(seconds[name]) * 1000 for name in calls)
    print(f"{count} records, {size:,} bytes; medians of {arguments.calls:,} calls")
    print(f"bare grpcio      {bare:.2f} ms")
    print(f"memory-protocol  {ours:.2f} ms")
    print(f"ratio            {ours / bare:.2f} (target: at most {TARGET:g})")


if __name__ == "__main__":
    main()
