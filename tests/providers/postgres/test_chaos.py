"""Two servers and 32 clients on one database, while a server is killed and PostgreSQL restarts."""

import json
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from threading import Event

import pytest

from memory_protocol import Memory, errors

CLIENTS = 32
PATIENCE_SECONDS = 60


class Clients:
    """Each writes and recalls in turn. After an error it repeats the call on the other server."""

    def __init__(self, urls):
        self.urls = urls
        self.stopping = Event()
        self.acknowledged = []
        self.failures = []

    def run(self, client):
        with ExitStack() as stack:
            doors = [stack.enter_context(Memory.open(url, project="shop")) for url in self.urls]
            for serial in count():
                # One title for a client's writes, so that a repeat would take the next free id.
                text, title = f"note c{client}n{serial}", f"Client {client} part {serial // 5}"
                fields = {"type": "project", "title": title, "idempotency_key": text}
                door, result = self._persist(doors, client + serial, "record", text, **fields)
                self.acknowledged.append((client, door, result.id, text))
                _, found = self._persist(doors, door + 1, "recall", f"c{client}n{serial}")
                assert text in [record.content for record in found.records]
                if self.stopping.is_set():
                    return

    def _persist(self, doors, first, method, *arguments, **fields):
        deadline = time.monotonic() + PATIENCE_SECONDS
        for turn in count(first):
            try:
                return turn % 2, getattr(doors[turn % 2], method)(*arguments, **fields)
            except errors.SourceUnavailable as error:
                self.failures.append(error)
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        raise AssertionError

    def await_service(self, runs, doors):
        """Wait until every client has had a new write acknowledged, and so has each door."""
        start, began = len(self.acknowledged), time.monotonic()
        while time.monotonic() < began + PATIENCE_SECONDS:
            for run in runs:
                assert not run.done(), run.result()
            new = self.acknowledged[start:]
            if len({write[0] for write in new}) == CLIENTS and {write[1] for write in new} >= doors:
                return round(time.monotonic() - began, 1)
            time.sleep(0.05)
        pytest.fail("service did not resume")


@pytest.mark.full
@pytest.mark.timeout(600)
def test_no_acknowledged_write_is_lost_or_doubled(own_server, tmp_path):
    database = own_server("start")
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "servers.log").open("w"))

        def serve(address):
            command = [sys.executable, "-m", "memory_protocol", "--store", database, "--json"]
            command += ["serve", "--grpc", address]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def await_listening(process):
            announced = ""
            while not announced.rstrip().endswith("}"):
                line = process.stdout.readline()
                assert line, (tmp_path / "servers.log").read_text()
                announced += line
            return json.loads(announced)["grpc"]

        addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
        servers = [serve(address) for address in addresses]  # Both migrate the empty database.
        clients = Clients([await_listening(server) for server in servers])
        threads = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        stack.callback(clients.stopping.set)
        runs = [threads.submit(clients.run, client) for client in range(CLIENTS)]
        clients.await_service(runs, {0, 1})

        resumed = {}
        for victim, how in ((0, ["--crash"]), (1, [])):
            servers[victim].kill()
            clients.await_service(runs, {1 - victim})
            servers[victim] = serve(addresses[victim])
            await_listening(servers[victim])
            clients.await_service(runs, {0, 1})
            failures = len(clients.failures)
            own_server("stop", *how)
            # A quick restart can pass unnoticed, so it stays down until a caller has been told.
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not any("postgresql://" in str(error) for error in clients.failures[failures:]):
                assert time.monotonic() < deadline
                time.sleep(0.1)
            assert own_server("start") == database
            resumed["crash" if how else "clean"] = clients.await_service(runs, {0, 1})
        clients.stopping.set()
        for run in runs:
            run.result()

    with Memory.open(database, project="shop") as memory:
        stored = Counter((record.id, record.content) for record in memory.list())
    assert stored == Counter((id, text) for _, _, id, text in clients.acknowledged)
    assert all(error.retryable for error in clients.failures)
    print(f"{stored.total()} writes, {len(clients.failures)} retries; seconds to resume: {resumed}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
