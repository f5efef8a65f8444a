import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from memory_protocol.store import RECORD, Card, Entry

SCRIPT = Path(__file__).parents[3] / "scripts" / "postgres.py"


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
