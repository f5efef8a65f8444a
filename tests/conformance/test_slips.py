"""The slips of a first store are each told once, and by their cause."""

import pytest
from click.testing import CliRunner
from specimens import certified, unusual

from memory_conformance import certify
from memory_protocol._cli import main
from memory_providers import InMemoryStore


class ForgetsToReturn(InMemoryStore):
    def insert(self, entry):
        super().insert(entry)


def test_one_fault_is_told_once_and_the_stores_own_failure_first(monkeypatch):
    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 0)
    monkeypatch.setattr(unusual, "made", ForgetsToReturn, raising=False)
    command = ["certify", "specimens.unusual:made", "--only", "TAX,ID,STORE-01"]
    brief, whole = (CliRunner().invoke(main, command + more).output for more in ([], ["-v"]))
    headings = [line for line in brief.splitlines() if line.startswith("FAILED")]
    assert headings[:2] == ["FAILED STORE-01 (MUST)", "FAILED TAX-01 (MUST)"]
    assert headings[-1].startswith("FAILED too (-v says why): TAX-02, ID-01, ID-02")
    assert "FAILED ID-01 (MUST)" not in headings
    assert "FAILED ID-01 (MUST)" in whole


def test_a_store_with_coroutines_is_pointed_to_async_store():
    class Awaited(InMemoryStore):
        async def get(self, namespace, kind, key):
            return super().get(namespace, kind, key)

    [problem] = certified(Awaited()).problems
    assert problem == "Awaited.get is async: subclass AsyncStore, not Store"


def test_a_store_in_place_of_its_factory_is_refused():
    [problem] = certify(InMemoryStore()).problems
    assert problem == "give a function that makes the InMemoryStore, or its class"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_known_failures_are_read_as_an_editor_saved_them(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(unusual, "made", ForgetsToReturn, raising=False)
    (known := tmp_path / "known").write_bytes("id-01: déjà vu\r\n# ID-02\r\n".encode(encoding))
    options = ["--only", "ID-01", "--known-failures", str(known)]
    run = CliRunner().invoke(main, ["certify", "specimens.unusual:made", *options])
    assert (run.exit_code, "KNOWN ID-01" in run.output) == (0, True)


def test_what_a_run_removed_is_scrubbed_once():
    class Scrubbed(InMemoryStore):
        def scrub(self, namespace, ids=()):
            scrubbed.append(ids)

    scrubbed = []
    assert certified(Scrubbed(), only=["ID-01", "TAX-01"]).exit_code == 0
    [ids] = scrubbed
    assert len(ids) > 12
