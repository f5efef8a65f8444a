import pytest

from memory_protocol.model import to_json


def test_nothing_that_a_caller_holds_can_change_the_store(memory):
    tags = ["a"]
    id = memory.record("see [[b]]", type="user", tags=tags).id
    before = to_json(record := memory.get(id))
    tags.append("b")
    with pytest.raises(AttributeError):
        record.content = "changed"
    vars(record)["content"] = "forced"
    assert to_json(memory.get(id)) == before
    assert memory.recall().records[0].content == "see [[b]]"
