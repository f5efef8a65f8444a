"""`memp certify` and the pytest class, as a provider's author meets them."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from click.testing import CliRunner
from specimens import certified
from specimens.broken_in_process import Reference, UpdateChangesTheType
from specimens.broken_writes import LosesTheTitleOnUpdate
from specimens.plain import Fault, Plain, serving

from memory_conformance import Verdict, certify
from memory_conformance._generate import REPORT_SCHEMA
from memory_protocol import model
from memory_protocol._cli import main

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "certify.md"


def memp_certify(*arguments):
    return CliRunner().invoke(main, ["certify", *map(str, arguments)])


@pytest.fixture
def broken():
    with serving(LosesTheTitleOnUpdate()) as address:
        yield address


def test_a_failure_names_its_requirement_and_how_to_see_it_again(broken):
    run = memp_certify(broken, "--only", "WRT-03,CAP", "--seed", 7)
    assert run.exit_code == 1
    assert "FAILED WRT-03 (MUST)" in run.output
    assert "is ''; expected 'First'" in run.output
    assert f"Again: memp certify grpc://{broken} --only WRT-03 --seed 7" in run.output


def test_the_reports_agree_with_the_run(broken, tmp_path):
    files = {name: tmp_path / "out" / name for name in ("report", "junit", "certificate")}
    options = [word for name, path in files.items() for word in (f"--{name}", path)]
    run = memp_certify(broken, "--only", "WRT-03 CAP DUR", "--seed", 7, "--json", *options)
    report = json.loads(files["report"].read_text())
    jsonschema.validate(report, json.loads(REPORT_SCHEMA.read_text()))
    assert json.loads(run.stdout) == report
    assert (report["verdict"], report["seed"], report["levels"]) == ("failed", 7, [])
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["7", "1", "2"]
    certificate = files["certificate"].read_text()
    for fact in ("Not certified", "LosesTheTitleOnUpdate 1", "Specification: 1.0", "Seed: 7"):
        assert fact in certificate


def test_a_script_repeats_the_fault():
    [result] = certified(UpdateChangesTheType(), only=["WRT-05"]).results
    provider = UpdateChangesTheType()
    names = {name: getattr(model, name) for name in model.__all__} | {"provider": provider}
    answers = [eval(line, names) for line in result.script]
    dates = {answer.created_at for answer in answers if isinstance(answer, model.MemoryRecord)}
    assert len(dates) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_known_failure_is_excused(broken, tmp_path, encoding):
    known = tmp_path / "known.txt"
    known.write_bytes("wrt-03: après la v2\r\n\r\n# ID-01\r\n".encode(encoding))
    run = memp_certify(broken, "--only", "WRT-03 ID-01", "--known-failures", known)
    assert run.exit_code == 0
    assert "Passed, but not certified" in run.output


def test_a_stale_known_failure_fails_the_run():
    report = certified(Plain(), only=["WRT-03"], known_failures=["WRT-03"])
    assert report.verdict == Verdict.FAILED
    assert "WRT-03 is listed as a known failure, but did not fail" in report.problems[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-folder"], "is not a provider URL"),
        (["no_such.module:make"], "cannot load"),
        (["memory:", "--only", "ID-99"], "no check matches"),
        (["memory:", "--only", "RAT-01"], "every check was skipped"),
        (["memory:", "--known-failures", "no-such-file"], "cannot read"),
        (["memory:", "--set", "colour=red"], "refused the settings"),
        (
            ["--", sys.executable, "-c", "exit('no database')"],
            "status 1. Its last output:\nno data",
        ),
    ],
)
def test_a_run_that_cannot_start_says_why(arguments, cause):
    run = memp_certify(*arguments)
    assert run.exit_code == 2
    assert cause in run.output


def test_a_silent_address_is_reported_without_its_token():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        report = certify(f"grpc://s3cret@127.0.0.1:{silent.getsockname()[1]}", timeout=0.3)
    assert report.exit_code == 2
    assert "no gRPC server answered" in report.problems[0]
    assert "s3cret" not in repr(report)


@pytest.mark.parametrize("base", [Plain, Reference])
def test_a_hung_provider_ends_the_run(base):
    released = threading.Event()

    class Hangs(base):
        def handle(self, rpc, request):
            return released.wait() if rpc == "UpdateRecord" else super().handle(rpc, request)

        def update_record(self, request):
            released.wait()

    try:
        report = certified(Hangs(), only=["WRT-02"], timeout=2)
    finally:
        released.set()
    assert (report.exit_code, report.left_behind) == (2, ())
    assert re.match("while checking WRT-02, .* hung", report.problems[0])


def test_a_server_that_dies_is_reported_with_what_it_kept():
    class Dies(Plain):
        def UpdateRecord(self, request):
            self.server.stop(0)
            threading.Event().wait(0.5)
            return {}

    provider = Dies()
    report = certified(provider, only=["WRT"])
    assert report.exit_code == 2
    assert "went away during UpdateRecord" in report.problems[0]
    assert list(report.left_behind) == list(provider.records)


@pytest.mark.parametrize("deletable", [True, False])
def test_a_record_that_got_another_id_is_removed_or_reported(deletable):
    class Renames(Plain):
        def DeleteRecord(self, request):
            if not request.id.endswith("-moved") and (record := self.records.pop(request.id, None)):
                record.id += "-moved"
                self.save(record)
            elif not deletable:
                raise Fault("unknown")
            return super().DeleteRecord(request)

        def RejectRecord(self, request):
            raise Fault("ratification_unsupported")

    provider = Renames()
    report = certified(provider, only=["WRT-02"])
    assert report.exit_code == 0
    assert set(report.left_behind) == set(provider.records)
    assert bool(provider.records) != deletable


def test_a_failed_check_leaves_nothing():
    provider = LosesTheTitleOnUpdate()
    assert certified(provider, only=["WRT-03"]).exit_code == 1
    assert not provider.records


def test_an_interrupted_run_leaves_nothing(tmp_path):
    """SIGTERM takes the path of Ctrl-C, which a job started in the background would ignore."""

    class Interrupts(Plain):
        def save(self, record):
            super().save(record)
            if len(self.records) == 5:  # The suite never learns this record's id.
                run.send_signal(signal.SIGTERM)
                threading.Event().wait(0.3)

    provider = Interrupts()
    with serving(provider) as address:
        run = subprocess.Popen(
            [sys.executable, "-m", "memory_protocol", "certify", address],
            cwd=tmp_path,
        )
        assert run.wait(120) == 130
    assert not provider.records
    assert not list(tmp_path.iterdir())


def test_the_guides_pytest_class_runs_and_reports_a_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    example = re.search(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "test_mine.py").write_text(
        f"""{example}
class TestForgetful(ConformanceTests):
    @pytest.fixture
    def provider_factory(self):
        return type("Forgetful", (InMemoryStore,), {{"replace": lambda *_: True}})
"""
    )
    command = [sys.executable, "-m", "pytest", "-q", "-k", "WRT-03 or RAT-01"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "WRT-03 (MUST): in Get, title" in output
    assert "1 failed, 1 passed, 2 skipped" in output


def test_a_token_counter_is_excused_by_its_flag():
    arguments = ["specimens.unusual:HostCountsWords", "--only", "TOK"]
    assert memp_certify(*arguments).exit_code == 1
    assert memp_certify(*arguments, "--own-token-counter").exit_code == 0
