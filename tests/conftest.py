import os
import secrets
import shutil
import subprocess
import tarfile
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

from memory_protocol import Memory

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

if not find_spec("onnxruntime"):  # The model's tests then skip, as they do without the model.
    os.environ.pop("MEMP_TEST_MODEL", None)


@pytest.fixture(autouse=True)
def memp_home(tmp_path_factory, monkeypatch):
    """No test sees the user's own memory or settings."""
    for name in list(os.environ):
        if name.startswith("MEMP_") and not name.startswith("MEMP_TEST_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEMP_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data, which is kept outside the project."""
    folder = os.environ.get("MEMP_TEST_DATA")
    if not folder:
        pytest.skip("set MEMP_TEST_DATA to the folder of public test data")
    return Path(folder).resolve()


class Clock:
    def __init__(self):
        self.now = datetime(2026, 3, 18, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["memory", "file", "sqlite"])
def store_url(request, tmp_path):
    """The URL of an empty store of each embedded kind."""
    return "memory:" if request.param == "memory" else f"{request.param}:{tmp_path / 'store'}"


@pytest.fixture
def memory(store_url, clock):
    with Memory.open(store_url, project="shop", session="s1", clock=clock) as opened:
        yield opened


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


@pytest.fixture
def release(tmp_path):
    """A folder with the first release's packages."""
    archive = ["git", "archive", "c613c76", "memory_protocol", "providers"]
    done = subprocess.run(archive, cwd=Path(__file__).parents[1], capture_output=True)
    if done.returncode:
        pytest.skip("needs a git checkout with its history")
    with tarfile.open(fileobj=BytesIO(done.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def certificate(tmp_path):
    """The paths of a self-signed certificate for loopback, and of its key."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "subjectAltName=DNS:localhost,IP:127.0.0.1"
    arguments = [*command.split(), "-addext", names, "-out", cert, "-keyout", key]
    subprocess.run(arguments, check=True, capture_output=True)
    return cert, key
