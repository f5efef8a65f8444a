"""`memp serve` and `memp token`, as real processes."""

import json
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from memory_protocol import Memory, errors
from memory_protocol._cli import main

MEMP = [sys.executable, "-m", "memory_protocol"]


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMP_STORE", url := f"sqlite:{tmp_path / 'store.db'}")
    return url


@pytest.fixture
def memp(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@contextmanager
def serving(*flags):
    command = [*MEMP, "serve", "--json", "--grpc", "127.0.0.1:0", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            line = server.stdout.readline()
            assert line, server.stderr.read()
            yield server, json.loads(line)
        finally:
            server.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_serves_until_a_signal_and_keeps_what_was_written(number, store):
    with (
        serving("--review", "--log-requests") as (server, urls),
        Memory.open(urls["grpc"]) as remote,
    ):
        assert remote.record("Keeps a secret diary.", type="user").status == "pending"
        server.send_signal(number)
        log = server.communicate(timeout=60)[1]
    assert server.returncode == 0
    assert " record OK " in log
    assert "diary" not in log
    with Memory.open(store) as local:
        assert len(list(local.list())) == 1


def test_a_tokens_life_on_both_doors(memp, monkeypatch):
    pytest.importorskip("starlette")
    secret = memp(
        "token", "create", "--role", "write", "--namespace", "acme", "--name", "ci"
    ).strip()
    (listed,) = json.loads(memp("token", "list", "--json"))["tokens"]
    assert (listed["namespace"], listed["role"], listed["name"]) == ("acme", "write", "ci")
    assert listed["id"] in memp("token", "list")
    assert secret[-64:] not in memp("token", "list") + memp("token", "list", "--json")

    scraper = memp("token", "create", "--role", "read", "--namespace", "metrics").strip()
    monkeypatch.setenv("MEMP_TOKEN", secret)
    with serving("--http", "127.0.0.1:0") as (_, urls), Memory.open(urls["grpc"]) as remote:
        remote.record("Deploy from main.", type="feedback")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.addheaders = [("Authorization", f"Bearer {scraper}")]
        with direct.open(f"{urls['http']}/metrics") as metrics:
            assert b'code="OK",operation="record"} 1.0' in metrics.read()
        assert "--store" in memp("token", "list", "--store", urls["grpc"], status=1)

        memp("token", "revoke", listed["id"])
        memp("token", "revoke", scraper)
        with pytest.raises(errors.Unauthenticated):
            remote.recall()
        with pytest.raises(urllib.error.HTTPError, match="401"):
            direct.open(f"{urls['http']}/metrics")


def test_the_timer_archives_what_has_faded(store):
    with Memory.open(store) as local:
        local.load([{"content": "Old news.", "type": "project", "created_at": "2001-01-01T00:00Z"}])
        with serving("--sleep-every", "0.05s"):
            deadline = time.monotonic() + 60
            while not local.status().archived and time.monotonic() < deadline:
                time.sleep(0.05)
        assert local.status().archived == 1


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--grpc 0.0.0.0:0", 1, "memp token create"),
        ("--grpc 127.0.0.1:0 --http 0.0.0.0:0", 1, "memp token create"),
        ("--grpc 127.0.0.1:port", 1, "HOST:PORT"),
        ("--sleep-every 5", 2, "a duration like"),
        ("--sleep-every 0s", 2, "a duration like"),
        ("--rate-limit -1", 2, "--rate-limit"),
        ("--tls-key nowhere.pem", 2, "nowhere.pem"),
    ],
)
def test_a_bad_start_is_one_line_and_binds_nothing(flags, status, words, memp, monkeypatch):
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("it tried to bind"))
    (line,) = memp("serve", *flags.split(), status=status).splitlines()
    assert words in line
