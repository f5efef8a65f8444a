import os
import socket
import time
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit

import pytest

from memory_protocol import Memory, errors
from memory_protocol.store import RECORD, Selection
from memory_providers import PostgresStore

END_OUR_SESSIONS = """
    SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'memory-protocol'"""


class Relay:
    """Passes bytes to and from the test server, until it is told to lose the replies."""

    def __init__(self, url):
        parts = urlsplit(url)
        if not parts.port:
            pytest.skip("needs a host and a port in MEMP_TEST_POSTGRES")
        self.on_reply = "pass"
        self.seconds_to_wake = 0
        self._server = parts.hostname, parts.port
        self.listener = socket.create_server(("127.0.0.1", 0))
        login = parts.netloc.rpartition("@")[0]
        self.url = parts._replace(
            netloc=f"{login}@127.0.0.1:{self.listener.getsockname()[1]}"
        ).geturl()
        Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                time.sleep(self.seconds_to_wake)
                server = socket.create_connection(self._server)
                for ends in ((client, server, False), (server, client, True)):
                    Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target, is_reply):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                action = self.on_reply if is_reply else "pass"
                if action == "hang up" and b"INSERT 0 1" in data:
                    self.on_reply = "pass"
                    break
                if action != "swallow":
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(url):
    with (relay := Relay(url)).listener:
        yield relay


def test_a_write_whose_reply_is_lost_is_not_made_again(relay):
    with Memory.open(relay.url, project="shop") as memory:
        relay.on_reply = "hang up"
        with pytest.raises(errors.SourceUnavailable):
            memory.record("Prices are in cents.", type="project")
        assert [record.content for record in memory.list()] == ["Prices are in cents."]


def test_a_server_that_falls_silent_is_given_up_on(relay, monkeypatch):
    store = PostgresStore(relay.url)
    store.count(Selection("n"))
    with monkeypatch.context() as patch:
        patch.setattr("memory_providers._postgres.database._SILENCE_SECONDS", 0.1)
        relay.on_reply = "swallow"
        with pytest.raises(errors.SourceUnavailable):
            store.count(Selection("n"))
    relay.on_reply = "pass"
    assert eventually(lambda: store.count(Selection("n"))) == 0
    store.close()


@pytest.mark.full
def test_a_server_that_is_slow_to_wake_is_given_the_connect_timeout(relay, url, sql):
    store = PostgresStore(f"{relay.url}?connect_timeout=20", connections=1)
    store.count(Selection("n"))
    relay.seconds_to_wake = 5
    sql(url, END_OUR_SESSIONS)
    assert store.count(Selection("n")) == 0
    store.close()


def test_a_port_that_never_answers_is_unavailable(psycopg):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://me:hunter2@127.0.0.1:{mute.getsockname()[1]}/db"
        with pytest.raises(errors.SourceUnavailable, match="cannot be reached") as caught:
            PostgresStore(url)
    assert "hunter2" not in str(caught.value)


def test_a_connection_that_ended_while_idle_costs_no_call(store, url, sql, record):
    store.insert(record("a"))
    assert (True,) in sql(url, END_OUR_SESSIONS)
    assert store.insert(record("b"))


def test_service_resumes_after_a_crash(own_server, record):
    url = own_server("start")
    assert own_server("start") == url
    store = PostgresStore(url)
    store.insert(record("a"))
    own_server("stop", "--crash")
    for call in (lambda: store.insert(record("b")), lambda: PostgresStore(url)):
        with pytest.raises(errors.SourceUnavailable) as caught:
            call()
        assert urlsplit(url).password not in str(caught.value)
    assert own_server("restart") == url
    assert eventually(lambda: store.get("n", RECORD, "a")) == record("a")
    store.close()


def test_the_script_says_where_to_get_postgresql(script, tmp_path):
    done = script("start", tmp_path, env={**os.environ, "PATH": str(tmp_path)})
    assert done.returncode == 1
    assert "conda-forge postgresql pgvector" in done.stderr


def test_the_script_leaves_a_folder_of_other_files_alone(script, own_server, tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "holds other files" in script("start", tmp_path).stderr
    assert "holds no server" in script("stop", tmp_path).stderr
    assert os.listdir(tmp_path) == ["notes.txt"]


def eventually(call):
    for _ in range(5):
        with suppress(errors.SourceUnavailable):
            return call()
        time.sleep(0.1)
    return call()
