import pytest

from memory_protocol import Memory


@pytest.fixture
def memory():
    with Memory.open("memory:", project="shop") as opened:
        yield opened


@pytest.fixture
def add(memory):
    """Stores notes by id. A note is its text, or a dict of fields."""

    def load(**notes):
        usual = {"type": "project", "created_at": "2026-03-01T00:00:00+00:00"}
        memory.load(
            usual | {"id": id} | (note if isinstance(note, dict) else {"content": note})
            for id, note in notes.items()
        )

    return load


@pytest.fixture
def filler():
    """Markdown sections that answer no question."""

    def sections(count, start=0):
        return "".join(
            f"## Chapter {n}\n\n{' '.join(f'w{n}x{i}' for i in range(60))}.\n\n"
            for n in range(start, start + count)
        )

    return sections
