import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "scripts" / "postgres.py"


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
