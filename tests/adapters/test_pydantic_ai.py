import pytest

pydantic_ai = pytest.importorskip("pydantic_ai")
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart  # noqa: E402
from pydantic_ai.models.function import FunctionModel  # noqa: E402

from memory_protocol.adapters.pydantic_ai import MemoryCapability  # noqa: E402

FACT = "Is allergic to peanuts."


class Script:
    """A model that gives these parts in turn, and keeps what it was sent."""

    def __init__(self, *parts):
        self.parts, self.sent = list(parts), []

    def answer(self, messages, info):
        self.sent.append([str(getattr(p, "content", "")) for m in messages for p in m.parts])
        self.tools = [tool.name for tool in info.function_tools]
        return ModelResponse(parts=[self.parts.pop(0)])

    def agent(self, capability):
        return pydantic_ai.Agent(FunctionModel(self.answer), capabilities=[capability])


def test_what_one_user_saved_and_said_reaches_their_next_conversation_alone(memory):
    save = ToolCallPart("memory_remember", {"text": FACT, "type": "user"})
    script = Script(save, TextPart("Noted."), TextPart("Kiwi."), TextPart("No idea."))
    agent = script.agent(MemoryCapability(lambda run: memory.for_user(run.deps)))
    agent.run_sync("My parrot is called Kiwi.", deps="ann")
    result = agent.run_sync("Name my parrot.", deps="ann")
    agent.run_sync("Name my parrot.", deps="bob")

    (added, question), for_bob = script.sent[2:]
    assert (question, for_bob) == ("Name my parrot.", ["Name my parrot."])
    assert FACT in added
    assert "User: My parrot is called Kiwi." in added
    assert b"memp-memory" not in result.all_messages_json()


def test_a_conversation_that_goes_on_is_kept_once_and_not_recalled_to_itself(memory):
    script = Script(TextPart("Nine kiwi."), TextPart("Done."))
    agent = script.agent(MemoryCapability(memory))
    first = agent.run_sync("Any kiwi left?")
    agent.run_sync("Reserve a kiwi.", message_history=first.all_messages())
    assert script.sent[1] == ["Any kiwi left?", "Nine kiwi.", "Reserve a kiwi."]
    assert len(list(memory.list())) == 4


def test_a_bad_call_is_explained_to_the_model(memory):
    script = Script(ToolCallPart("memory_get", {"id": "nope"}), TextPart("Sorry."))
    script.agent(MemoryCapability(memory)).run_sync("Hi")
    assert script.sent[1][-1].startswith("Error: no record")


def test_it_can_be_made_to_only_read_and_keeps_its_budget(memory):
    memory.load({"content": f"Kiwi fact {n}.", "type": "user"} for n in range(100))
    script = Script(TextPart("Yes."))
    capability = MemoryCapability(memory, token_budget=300, tools=False, ingest=False)
    script.agent(capability).run_sync("Kiwi?")
    assert 600 < len(script.sent[0][0].encode()) <= 4 * 300
    assert (script.tools, len(list(memory.list()))) == ([], 100)
