"""A support assistant for many users. Run it with `uvicorn app:app` in this folder.

The model is scripted, so that it needs no key: replace `scripted_model` with a call to yours.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Header, Request

from memory_protocol import AsyncMemory


async def scripted_model(messages: list[dict[str, str]]) -> str:
    """Quotes the first note that it is given."""
    notes = (line for line in messages[0]["content"].splitlines() if line.startswith("["))
    note = next(notes, "").partition("] ")[2]
    return f'I remember "{note}"' if note else "Noted."


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, AsyncMemory]]:
    url = os.environ.get("MEMP_STORE", "sqlite:assistant.db")
    async with AsyncMemory.open(url, project="assistant") as memory:
        yield {"memory": memory}


async def users_memory(
    request: Request, x_user: Annotated[str, Header(min_length=1)]
) -> AsyncMemory:
    """Anyone can send this header. A real service takes the name from its own sign-in."""
    return request.state.memory.for_user(x_user)


app = FastAPI(lifespan=lifespan)
Mine = Annotated[AsyncMemory, Depends(users_memory)]
Text = Annotated[str, Body(embed=True, pattern=r"\S", max_length=20_000)]


@app.post("/chat/{conversation}")
async def chat(conversation: str, text: Text, memory: Mine) -> dict[str, str]:
    remembered = await memory.context(text, token_budget=500)
    question = {"role": "user", "content": text}
    reply = await scripted_model([{"role": "user", "content": str(remembered)}, question])
    answer = {"role": "assistant", "content": reply}
    await memory.ingest([question, answer], conversation=conversation)
    return {"reply": reply}


@app.put("/profile/{fact}")
async def set_fact(fact: str, text: Text, memory: Mine) -> dict[str, str]:
    return {"id": (await memory.put(fact, text, type="user")).id}


@app.get("/account")
async def export_account(memory: Mine) -> list[dict[str, Any]]:
    return await memory.export()


@app.delete("/account")
async def delete_account(memory: Mine) -> dict[str, int]:
    return {"erased": await memory.erase()}
