import pytest

from memory_protocol import Memory


@pytest.fixture(params=["sqlite", "file"])
def url(request, tmp_path):
    return f"{request.param}:{tmp_path / 'store'}"


@pytest.fixture
def memory(url):
    with Memory.open(url, project="app") as opened:
        yield opened
