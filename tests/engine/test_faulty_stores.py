"""A store's first bugs must give an error, where a retry would never end."""

import pytest

from memory_protocol import Caller, Memory, StoreProvider, errors
from memory_protocol._server.access import Tokens
from memory_providers import InMemoryStore


def answering(method, answer):
    """A store whose `method` does nothing. It fails the test rather than hang it."""
    store, calls = InMemoryStore(), iter(range(1000))

    def faulty(*_):
        assert next(calls, None) is not None, "retried without end"
        return answer

    setattr(store, method, faulty)
    return store


@pytest.mark.parametrize("method", ["insert", "replace", "remove"])
@pytest.mark.parametrize(
    ("answer", "fault"), [(None, "returned None"), (False, "keeps returning False")]
)
def test_the_faulty_method_is_named(method, answer, fault):
    memory = Memory(StoreProvider(answering(method, answer)), Caller(project="p"))

    def write():
        id = memory.record("Tea", type="user").id
        memory.update(id, "Coffee")
        memory.delete(id)

    with pytest.raises(errors.MemoryProtocolError, match=f"InMemoryStore.{method} {fault}"):
        write()


def test_so_it_is_when_a_token_is_made():
    with pytest.raises(errors.MemoryProtocolError, match="insert returned None"):
        Tokens(answering("insert", None)).create("acme", "read")


def test_so_it_is_when_a_write_is_undone():
    memory = Memory(StoreProvider(answering("restore", False)), Caller(project="p"), undoable=True)
    memory.update(memory.record("Tea", type="user").id, "Coffee")
    with pytest.raises(errors.MemoryProtocolError, match="restore keeps returning False"):
        memory.undo()
