import json
import shlex
import sys
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

from memory_protocol._cli import main

MEMP_PLUGIN = "plugin:" + shlex.quote(str(Path(sysconfig.get_path("scripts"), "memp-plugin")))
# What a plugin in another language may be: on TCP, talkative, and with no go-plugin service.
BARE = """
from memory_protocol import open_provider
from memory_protocol.grpc import Server
server = Server(open_provider("memory:"), "127.0.0.1:0").start()
print(f"1|1|tcp|{server.address}|grpc|", flush=True)
print("chatter " * 50_000)
server.wait()
"""


def certify(*arguments):
    return CliRunner().invoke(main, ["certify", *arguments])


def python(program):
    return "plugin:" + shlex.join([sys.executable, "-c", program])


def test_a_plugin_is_launched_restarted_and_killed(tmp_path):
    only = ["--only", "CAP", "--only", "TOK", "--only", "DUR", "--durable"]
    store, report = f"store=sqlite:{tmp_path / 'db'}", tmp_path / "report.json"
    result = certify(MEMP_PLUGIN, "--set", store, *only, "--report", str(report))
    assert result.exit_code == 0, result.output
    outcomes = {r["requirement"]: r["outcome"] for r in json.loads(report.read_text())["results"]}
    assert {outcomes[id] for id in ("CAP-04", "TOK-01", "DUR-01", "DUR-02")} == {"passed"}


@pytest.mark.full
def test_memp_plugin_is_certified(tmp_path):
    result = certify(MEMP_PLUGIN, "--set", f"store=sqlite:{tmp_path / 'db'}", "--strict")
    assert result.exit_code == 0, result.output


def test_the_memory_service_alone_is_enough():
    result = certify(python(BARE), "--only", "CAP")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("print('Starting up')", "first line on stdout is 'Starting up'"),
        ("print('1|1|unix|socket')", "a host needs 1|1|unix|PATH|grpc"),
        ("exit('no licence')", "no handshake; it exited with status 1. Its last output: no lic"),
    ],
)
def test_a_failed_handshake_is_explained(program, cause):
    result = certify(python(program))
    assert result.exit_code == 2
    assert cause in " ".join(result.output.split())


def test_the_suite_counts_tokens_for_the_plugin():
    with_a_wrong_fallback = (
        "from memory_protocol.plugin import run; from memory_providers import InMemoryStore; "
        "from memory_protocol import rules; rules.count_tokens = lambda text: 1; run(InMemoryStore)"
    )
    result = certify(python(with_a_wrong_fallback), "--only", "TOK-02")
    assert result.exit_code == 0, result.output
