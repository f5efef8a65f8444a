import asyncio

import pytest

from memory_protocol import AsyncMemory, errors

agents = pytest.importorskip("agents")
from agents.testing import ScriptedModel, assistant_message, function_call  # noqa: E402

from memory_protocol.adapters.openai_agents import MemorySession, memory_tools  # noqa: E402

FACT = "Is allergic to peanuts."


@agents.function_tool
def stock() -> str:
    return "Warehouse zanzibar has nine."


async def run(memory, conversation, prompt, *steps, user=None, tools=None):
    """Returns the input of each request that the model got."""
    model = ScriptedModel([[step] for step in steps])
    agent = agents.Agent(name="shop", model=model, tools=[stock, *(tools or memory_tools(memory))])
    session = MemorySession(memory, conversation)
    config = agents.RunConfig(call_model_input_filter=session.with_memory, tracing_disabled=True)
    await agents.Runner.run(agent, prompt, session=session, run_config=config, context=user)
    model.assert_complete()
    return [call.input for call in model.calls]


def test_what_one_conversation_saved_and_said_reaches_the_next(memory):
    save = function_call("memory_remember", {"text": FACT, "type": "user"}, call_id="1")
    first = asyncio.run(
        run(memory, "c1", "My parrot is called Kiwi.", save, assistant_message("Noted."))
    )
    assert first[1][-1]["output"].startswith("Saved")
    [[added, question]] = asyncio.run(
        run(memory, "c2", "Name my parrot.", assistant_message("Kiwi."))
    )
    assert question["content"] == "Name my parrot."
    assert "User: My parrot is called Kiwi." in added["content"]
    assert FACT in added["content"]


def test_a_session_replays_every_item_once_and_keeps_tool_output_from_recall(memory):
    call = function_call("stock", {}, call_id="1")
    first = asyncio.run(run(memory, "c1", "Any kiwi left?", call, assistant_message("Nine kiwi.")))
    [second] = asyncio.run(run(memory, "c1", "Reserve a kiwi.", assistant_message("Done.")))
    assert second[:3] == first[1]
    assert (len(second), "memp-memory" in str(second)) == (5, False)
    assert not memory.context("warehouse zanzibar item conversation agent")
    assert not memory.context()


def test_popping_and_clearing_take_the_turns_too(memory):
    async def talk():
        session, other = MemorySession(memory, "c1"), MemorySession(memory, "c2")
        items = [{"role": "user", "content": f"Kiwi number {n}"} for n in range(12)]
        await session.add_items(items)
        await other.add_items(items[:1])
        assert (await session.get_items(2), await session.get_items(0)) == (items[10:], [])
        assert await session.pop_item() == items[11]
        assert await session.get_items(99) == items[:11]
        assert "number 11" not in memory.context("kiwi").text
        with pytest.raises(errors.InvalidArgument, match="over 1 MiB"):
            await session.add_items([items[0], {"role": "user", "content": "x" * 2**20}])
        await session.clear_session()
        assert (await session.pop_item(), await other.get_items()) == (None, items[:1])

    asyncio.run(talk())
    assert len(list(memory.export())) == 2


def test_one_agent_serves_many_users_and_erasing_one_takes_their_session(url):
    async def talk():
        async with AsyncMemory.open(url, project="app") as memory:
            tools = memory_tools(lambda run: memory.for_user(run.context))
            await memory.for_user("ann").record(FACT, type="user")
            found = {}
            for name in ("ann", "bob"):
                steps = (
                    function_call("memory_search", {"query": "peanuts"}, call_id="1"),
                    assistant_message("Ok."),
                )
                inputs = await run(
                    memory.for_user(name), "c1", "Hi", *steps, user=name, tools=tools
                )
                found[name] = FACT in inputs[1][-1]["output"]
            await memory.for_user("ann").erase()
            return found, await MemorySession(memory.for_user("ann"), "c1").get_items()

    assert asyncio.run(talk()) == ({"ann": True, "bob": False}, [])


@pytest.mark.parametrize(
    ("arguments", "said"), [('{"text": "x"}', "type is required"), ("[1", "one JSON object")]
)
def test_a_bad_call_is_explained_to_the_model(memory, arguments, said):
    steps = function_call("memory_remember", arguments, call_id="1"), assistant_message("Sorry.")
    assert said in asyncio.run(run(memory, "c1", "Hi", *steps))[1][-1]["output"]
