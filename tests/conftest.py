import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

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
