"""A real switchover, and a real PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memory_protocol import Memory, errors
from memory_protocol.store import RECORD, Entry, Selection
from memory_providers import PostgresStore

SETTINGS = """
    SELECT name, setting FROM pg_settings
    WHERE source = 'session' AND name NOT IN ('application_name', 'transaction_isolation')"""


def eventually(call, *tolerated):
    for _ in range(100):
        with suppress(*tolerated):
            return call()
        time.sleep(0.1)
    return call()


@pytest.fixture
def pooled_url(url, sql, psycopg):
    """The same database behind PgBouncer, in transaction mode, with one server connection."""
    if not (
        program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    ):
        pytest.skip("needs pgbouncer")
    server = urlsplit(url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        Path(folder, "users").write_text(f'"{server.username}" "{server.password}"\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host={server.hostname} port={server.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, "--quiet", *as_user, f"{folder}/ini"]) as process:
            try:
                pooled = url.replace(f"{server.hostname}:{server.port}", f"127.0.0.1:{port}")
                eventually(lambda: sql(pooled, "SELECT 1"), psycopg.OperationalError)
                yield pooled
            finally:
                process.kill()


def test_behind_pgbouncer_it_works_and_leaves_the_session_as_it_was(pooled_url, sql):
    def work(user):
        with Memory.open(pooled_url, project="shop", namespace=f"user{user}") as memory:
            for n in range(8):  # Past the point where the driver would prepare statements.
                id = memory.record(f"Order {n} of user{user}.", type="project").id
                assert memory.recall(f"order {n}").records[0].id == id
            return len(list(memory.list()))

    before = sql(pooled_url, SETTINGS)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, range(3))) == [8, 8, 8]
    assert sql(pooled_url, SETTINGS) == before
    assert sql(pooled_url, "SELECT name FROM pg_prepared_statements") == []


def test_behind_pgbouncer_a_write_is_durable_whatever_others_have_set(pooled_url, sql, record):
    with closing(PostgresStore(pooled_url)) as store:
        sql(
            pooled_url,
            "ALTER TABLE memp.entries ADD CHECK (current_setting('synchronous_commit') = 'on')",
        )
        sql(pooled_url, "RESET ALL; SET synchronous_commit = off")
        assert store.insert(record("a"))
        with pytest.raises(errors.InvalidArgument, match="too large"):
            store.insert(Entry.of("n", "k", os.urandom(10_000).hex(), "{}"))
        assert store.get("n", RECORD, "a") == record("a")


@pytest.mark.full
@pytest.mark.parametrize("options", ["", "?target_session_attrs=read-write"])
def test_writes_follow_a_switchover(own_server, script, sql, record, options):
    first = own_server("start")
    [(first_data,)] = sql(first, "SHOW data_directory")
    with tempfile.TemporaryDirectory() as folder:
        try:
            started = script("start", folder, "--standby-of", first)
            assert started.returncode == 0, started.stderr
            second = started.stdout.strip()
            hosts = f"@127.0.0.1:{urlsplit(first).port},127.0.0.1:{urlsplit(second).port}/memp"
            store = PostgresStore(first.rpartition("@")[0] + hosts + options)
            assert store.insert(record("before"))

            own_server("stop")  # A clean stop sends the standby all that it lacks.
            follow = f"primary_conninfo = '{second}'\n"
            Path(first_data, "standby.signal").touch()
            with open(Path(first_data, "postgresql.auto.conf"), "a") as settings:
                settings.write(follow)
            own_server("start")
            if not options:  # With no primary, reads go on, on connections to the former one.
                assert (
                    eventually(lambda: store.count(Selection("n")), errors.SourceUnavailable) == 1
                )
                with pytest.raises(errors.FailedPrecondition, match="read-only"):
                    store.insert(record("meanwhile"))
            assert sql(second, "SELECT pg_promote()") == [(True,)]

            assert store.insert(record("after"))
            store.close()
            assert sql(second, "SELECT key FROM memp.entries ORDER BY 1") == [
                ("after",),
                ("before",),
            ]
        finally:
            script("stop", folder, "--crash")
