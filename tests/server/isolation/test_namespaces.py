"""No namespace learns anything of another, and none changes another.

Two servers hold the same tenant. One of them also holds neighbours, with the same ids, project and
session and with much the same text. The tenant makes the same requests of both, through every
route and RPC. It must get the same answers, and the neighbours' data must stay as it was.
"""

import os
import re
import secrets
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count, zip_longest
from string import ascii_lowercase
from urllib.parse import urlsplit

import pytest

pytest.importorskip("uvicorn", reason="needs the http extra")

from memory_protocol import Memory, StoreProvider, model, open_provider
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol.store import RECORD
from memory_providers import InMemoryStore

from .doors import PROJECT, Route, Rpc, Site, all_calls
from .tenants import CALLER, FAILURE, NOW, Tenant, attempts

CALLS = {str(call): call for call in all_calls()}
ALWAYS_REFUSED = {"GET /metrics", "/pluggableharness.memory.v1.MemoryService/Render"}
STORES = ["sqlite", "postgres", pytest.param("file", marks=pytest.mark.full)]
OPTIONS = {"clock": lambda: NOW, "project": PROJECT, "session": "server"}
# A held item's id and sleep's nonce are random, and a change's id ends in the real time.
_UNREPEATABLE = re.compile(
    r"held-[0-9a-f]{12}|(?:[-/]|(?:nonce|undoes)\W+)[0-9a-f]{16}(?:-[0-9a-f]{8}\b)?"
)


class Experiment(ExitStack):
    def __init__(self, alone, shared):
        super().__init__()
        self.sites = self.enter_context(Site(alone)), self.enter_context(Site(shared))
        # Code that forgets a namespace ends up in the default one, so that is a neighbour too.
        self.neighbours = [
            neighbour(self.sites[1], "acme", "zanzibar"),
            neighbour(self.sites[1], model.DEFAULT_NAMESPACE, "quince"),
        ]
        self.neighbours[1].memory.sleep()
        self._serial = count()

    def leaks(self, call):
        """What `call` let a new tenant learn or change."""
        before = [other.everything() for other in self.neighbours]
        namespace = f"acme/{next(self._serial)}"
        alone, shared = (self._transcript(site, namespace, call) for site in self.sites)
        found = [
            f"learned: {difference(without, beside)}"
            for without, beside in zip(alone, shared, strict=True)
            if without != beside
        ]
        if [other.everything() for other in self.neighbours] != before:
            found.append("changed: a neighbour's data")
        return found

    def _transcript(self, site, namespace, call):
        tenant = Tenant(site, namespace, "walnut")
        tried = [
            (fields, call.send(site, tenant.token, fields))
            for fields in attempts(call, tenant, self.neighbours[0])
        ]
        worked = any(answer.ok for _, answer in tried)
        assert worked != (str(call) in ALWAYS_REFUSED), f"{call} was not put to the test: {tried}"
        return [_UNREPEATABLE.sub("*", repr(step)) for step in (*tried, tenant.everything())]


def difference(without, beside):
    same = next(n for n, (a, b) in enumerate(zip_longest(without, beside)) if a != b)
    start = max(0, same - 100)
    return f"{without[:200]}: {without[start:][:200]} became {beside[start:][:200]}"


def neighbour(site, namespace, word):
    tenant = Tenant(site, namespace, word)
    memory = tenant.memory
    memory.load({"type": "project", "content": f"{FAILURE}, {word} {n}"} for n in range(5))
    memory.record(f"{word} links to [[runbook]] and [[walnut]]", type="project")
    Memory(site.provider, replace(CALLER, project="theirs"), namespace=namespace).record(
        f"Their {word} deploy", type="project"
    )
    memory.set_policy(model.Policy(default_importance=0.4))
    memory.archive_project("blog")
    memory.reinforce("runbook")
    tenant.entries = [item["entry"] for item in memory.export() if "entry" in item]
    return tenant


class LetterCounts:
    """An embedder to which all English is alike, so that a neighbour's vectors are always near."""

    name = "letter-counts"

    def embed(self, texts):
        return [[text.count(letter) + 0.1 for letter in ascii_lowercase] for text in texts]


@contextmanager
def experiment_on(kind, folder, **options):
    with ExitStack() as stack:
        urls = [new_database(stack) if kind == "postgres" else f"{kind}:{folder / n}" for n in "ab"]
        providers = [open_provider(url, **OPTIONS, **options) for url in urls]
        yield stack.enter_context(Experiment(*providers))


@pytest.fixture(scope="module", params=STORES)
def experiment(request, tmp_path_factory):
    with experiment_on(request.param, tmp_path_factory.mktemp("isolation")) as running:
        yield running


def new_database(stack):
    if not (url := os.environ.get("MEMP_TEST_POSTGRES")):
        pytest.skip("set MEMP_TEST_POSTGRES to the URL that `scripts/postgres.py start DIR` prints")
    psycopg = pytest.importorskip("psycopg", reason="needs the postgres extra")
    connection = stack.enter_context(psycopg.connect(url, autocommit=True))
    name = f"memp_test_{secrets.token_hex(6)}"
    connection.execute(f"CREATE DATABASE {name}")
    stack.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)")
    server = urlsplit(url)
    return f"postgresql://{server.netloc}/{name}?{server.query}".rstrip("?")


@pytest.mark.parametrize("call", CALLS)
def test_nothing_crosses_a_namespace(experiment, call):
    assert not (leaks := experiment.leaks(CALLS[call])), "\n".join(leaks)


@pytest.mark.parametrize("store", STORES)
def test_nor_does_anything_cross_by_vectors(store, tmp_path):
    pytest.importorskip("simsimd", reason="needs the semantic extra")
    with experiment_on(store, tmp_path, semantic=LetterCounts()) as experiment:
        assert experiment.neighbours[0].memory.status().embedder == LetterCounts.name
        for operation in ("record", "recall", "find_similar", "timeline", "list_clusters", "sleep"):
            assert not (leaks := experiment.leaks(CALLS[f"POST /v1/{operation}"])), "\n".join(leaks)


@pytest.mark.parametrize("door", [Route, Rpc])
def test_every_operation_is_tried_through_each_door(door):
    tried = {call.request for call in CALLS.values() if isinstance(call, door)}
    assert tried >= {operation.request for operation in OPERATIONS.values()}


class FindsTheirIds(InMemoryStore):
    def get(self, namespace, kind, key):
        theirs = super().get("acme", kind, key) if key == "zanzibar" else None
        return super().get(namespace, kind, key) or theirs


class FollowsTheirLinks(InMemoryStore):
    def cards(self, selection):
        theirs = super().cards(selection._replace(namespace="acme")) if selection.keys else []
        return list({card.key: card for card in (*theirs, *super().cards(selection))}.values())


class CountsTheirRecords(InMemoryStore):
    def count(self, selection):
        return super().count(selection) + super().count(selection._replace(namespace="acme"))


class ScoresByTheirWords(InMemoryStore):
    def search_text(self, selection, terms):
        theirs = super().search_text(selection._replace(namespace="acme"), terms)
        ours = super().search_text(selection, terms)
        return ours._replace(statistics=theirs.statistics) if theirs.cards else ours


class RemovesTheirsToo(InMemoryStore):
    def remove(self, entry):
        if entry.kind == RECORD and (theirs := self.get("acme", RECORD, entry.key)):
            super().remove(theirs)
        return super().remove(entry)


class ArchivesTheirsToo(InMemoryStore):
    def replace(self, entry, expected_version):
        if entry.key == "faded" and (theirs := self.get("acme", RECORD, entry.key)):
            super().replace(entry._replace(namespace="acme"), theirs.version)
        return super().replace(entry, expected_version)


@pytest.mark.parametrize(
    ("store", "call", "finding"),
    [
        (FindsTheirIds, "/pluggableharness.memory.v1.MemoryService/GetRecord", "learned"),
        (FollowsTheirLinks, "POST /v1/list_links", "learned"),
        (CountsTheirRecords, "GET /api/v1/memory/status", "learned"),
        (ScoresByTheirWords, "POST /v1/recall", "learned"),
        (RemovesTheirsToo, "/memory_protocol.v1.MemoryService/Purge", "changed"),
        (ArchivesTheirsToo, "POST /v1/sleep", "changed"),
    ],
)
def test_a_leaky_store_is_caught(store, call, finding):
    with Experiment(*(StoreProvider(store(), **OPTIONS) for _ in range(2))) as experiment:
        assert any(leak.startswith(finding) for leak in experiment.leaks(CALLS[call]))
