import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memory_protocol.store import RECORD, Card, Entry

SCRIPT = Path(__file__).parents[2] / "scripts" / "postgres.py"


@pytest.fixture(scope="session")
def psycopg():
    pytest.importorskip("psycopg_pool", reason="needs the postgres extra")
    return pytest.importorskip("psycopg", reason="needs the postgres extra")


@pytest.fixture(scope="session")
def server_url():
    if not (url := os.environ.get("MEMP_TEST_POSTGRES")):
        pytest.skip("set MEMP_TEST_POSTGRES to the URL that `scripts/postgres.py start DIR` prints")
    return url


@pytest.fixture(scope="session")
def sql(psycopg):
    def run(url, statement, values=None):
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    return run


@pytest.fixture(scope="module")
def new_database(server_url, sql):
    """Makes an empty database, and returns its URL."""
    names = []

    def create(options=""):
        names.append(name := f"memp_test_{secrets.token_hex(6)}")
        sql(server_url, f"CREATE DATABASE {name} {options}")
        server = urlsplit(server_url)
        return f"postgresql://{server.netloc}/{name}?{server.query}".rstrip("?")

    yield create
    for name in names:
        sql(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def shared_url(new_database):
    return new_database()


@pytest.fixture
def url(shared_url, sql):
    """A database with no store in it."""
    sql(shared_url, "DROP SCHEMA IF EXISTS memp CASCADE")
    return shared_url


@pytest.fixture
def store(url):
    from memory_providers import PostgresStore

    yield (opened := PostgresStore.from_url(url))
    opened.close()


@pytest.fixture
def script():
    def run(*arguments, **options):
        command = [sys.executable, SCRIPT, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def own_server(script, psycopg):
    """Runs scripts/postgres.py on a folder of this test's own."""
    if not shutil.which("pg_ctl"):
        pytest.skip("needs PostgreSQL's pg_ctl on PATH")
    # Not tmp_path: when root runs the tests, the server's user could not reach it.
    with tempfile.TemporaryDirectory(prefix="memp postgres ") as folder:

        def control(action, *flags):
            done = script(action, folder, *flags)
            assert done.returncode == 0, done.stderr
            return done.stdout.strip()

        yield control
        script("stop", folder, "--crash")


@pytest.fixture(scope="session")
def record():
    """Makes an entry with a card."""

    def make(key, body="{}", namespace="n", **fields):
        terms = fields.pop("terms", {"word": 1})
        card = Card(
            key=key,
            audience="global:",
            state="canonical",
            type="user",
            scope="global",
            sector="semantic",
            created=0.0,
            labels=(),
            decay=0.0,
            rank=0.0,
            terms=terms,
            length=sum(terms.values()),
            tokens=1,
            lead="",
            dated=True,
            links=(),
            successor="",
        )
        return Entry.of(namespace, RECORD, key, body)._replace(card=card._replace(**fields))

    return make
