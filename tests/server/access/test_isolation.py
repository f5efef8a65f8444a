"""Every RPC answers one tenant the same whether or not another shares the store."""

import dataclasses
import re
from contextlib import contextmanager

from memory_protocol import Memory, errors, model, open_provider
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._server.access import Tokens
from memory_protocol.grpc import GrpcProvider, Server

CALLER = model.Caller(project="shop", session="s1")
TEXT = "The deploy failed on the canary; see [[runbook]]."
# What the neighbour's requests hold, wherever they have a field of that name.
GUESSES = {
    "id": "deploy",
    "type": "project",
    "scope": "global",
    "content": TEXT,
    "query": "deploy canary",
    "idempotency_key": "k1",
    "sources": ("deploy", "deploy-2"),
    "project": "shop",
    "old_project": "shop",
    "new_project": "mine",
    "policy": model.Policy(max_hops=1),
    "records": (model.MemoryRecord(id="runbook", type="user", scope="global", content="Mine."),),
}


@contextmanager
def neighbour(url, clock):
    with open_provider(url, clock=clock, project="server", session="run") as provider:
        secret = Tokens(provider.store).create("neighbour", "review")[1]
        with (
            Server(provider, "127.0.0.1:0") as server,
            GrpcProvider(server.address, token=secret) as client,
        ):
            yield provider, client


def fill(provider):
    acme = Memory(provider, CALLER, namespace="acme", undoable=True)
    acme.record(TEXT, type="project", scope="global", id="deploy", idempotency_key="k1")
    for scope in model.MemoryScope:
        acme.record(TEXT, type="project", scope=scope, id="deploy", sector="episodic")
    acme.record("The runbook is in the wiki.", type="reference", id="runbook")
    provider.hold(model.HoldRequest(namespace="acme", caller=CALLER, content=TEXT))


def everything_of_acme(provider):
    pages = [provider.export_records(model.ExportRequest(namespace="acme"))]
    while token := pages[-1].next_page_token:
        pages.append(
            provider.export_records(model.ExportRequest(namespace="acme", page_token=token))
        )
    return pages, provider.list_held(model.ListHeldRequest(namespace="acme", caller=CALLER))


def answers(client, page_token):
    # Record goes last, so that until then the guessed id is acme's alone.
    for operation in sorted(OPERATIONS.values(), key=lambda operation: operation.name == "record"):
        names = {field.name for field in dataclasses.fields(operation.request)}
        guesses = {name: GUESSES[name] for name in names & GUESSES.keys()}
        for more in [{}, {"caller": CALLER}] + [{"page_token": page_token}] * (
            "page_token" in names
        ):
            try:
                answer = getattr(client, operation.name)(operation.request(**guesses, **more))
            except errors.MemoryProtocolError as error:
                assert error.code != "INTERNAL", operation.name  # noqa: PT017
                answer = error
            yield operation.name, re.sub(r"held-\w+", "a random id", repr(answer))


def test_no_rpc_reads_or_changes_another_namespace(store_url, clock):
    alone_url = store_url if store_url == "memory:" else f"{store_url}-alone"
    with neighbour(store_url, clock) as (shared, beside), neighbour(alone_url, clock) as (_, alone):
        fill(shared)
        before = everything_of_acme(shared)
        first_page = shared.list_records(model.ListRecordsRequest(namespace="acme", page_size=1))
        token = first_page.next_page_token
        for found, expected in zip(answers(beside, token), answers(alone, token), strict=True):
            assert found == expected
        assert everything_of_acme(shared) == before
