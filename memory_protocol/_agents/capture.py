"""The process that stores a turn. The hook starts it and does not wait, so no turn is held up."""

import faulthandler
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from memory_protocol._agents import history
from memory_protocol._agents.activity import note_capture
from memory_protocol._agents.hook.conversation import Conversation
from memory_protocol._agents.hook.events import PROMPT, Event
from memory_protocol._agents.hook.options import Options, parse
from memory_protocol._agents.host import note_to_write
from memory_protocol._agents.opening import open_for_host, store_of
from memory_protocol._agents.transcripts import FORMATS, claude_code, gemini, rows_in, talk
from memory_protocol._client.memory import Memory
from memory_protocol._engine.context.page import mark_of, pointer_mark

_LONGEST_LIFE_SECONDS = 120
# Each turn is stored as it ends, so only a transcript's end can hold anything new.
_TAIL_BYTES = 2 << 20
_SWEEP_SECONDS = 86_400


def capture(event: Event, options: Options) -> None:
    messages = _messages(event, options.host)
    if not (messages and event.conversation) or history.was_erased(event.conversation):
        return
    named = store_of(options.store, event.directory)
    store = named if history.is_private(named) else history.history_store()
    namespace = options.namespace or None
    with open_for_host(store, options.project, event.directory, namespace=namespace) as memory:
        expiry = history.after(options.keep_days)
        stored = memory.ingest(messages, conversation=event.conversation, expires_at=expiry)
        # The model has these turns already, so the hook must not recall them for it.
        marks = [mark_of(memory.get(id)) for id in stored.turns]
        Conversation(event.conversation).delivered([*marks, *map(pointer_mark, stored.turns)])
        _sweep_daily(memory)


def _messages(event: Event, host: str) -> list[talk.Row]:
    """What the transcript ends with, and what the event says that may not have reached it."""
    written = _transcripts_end(event.transcript, host)
    prompt = event.prompt if event.kind == PROMPT or not written else ""
    told = [
        talk.Said(talk.USER, claude_code.typed(gemini.typed(prompt))),
        talk.Said(talk.ASSISTANT, event.answer),
        talk.Said(talk.SUMMARY, claude_code.summary(event.summary)),
    ]
    news = talk.messages(told)
    if written and news and written[-1]["role"] == news[0]["role"]:
        # An event's answer may begin with what was said on the way to it.
        news = news[news[0]["content"].endswith(written[-1]["content"]) :]
    return written + news


def _transcripts_end(path: str, host: str) -> list[talk.Row]:
    with suppress(OSError, KeyError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        rows, _ = rows_in(file.read().decode(errors="replace"))
        return FORMATS[host].read(rows, Path(path)).messages
    return []


def _sweep_daily(memory: Memory) -> None:
    swept = note_to_write("swept")
    if not swept.exists() or time.time() - swept.stat().st_mtime > _SWEEP_SECONDS:
        swept.touch()
        history.conversations(memory)


def main() -> None:
    faulthandler.dump_traceback_later(_LONGEST_LIFE_SECONDS, exit=True)
    fields, argv = json.load(sys.stdin)
    options = parse(argv)
    try:
        capture(Event(fields, options.host), options)
    except Exception as error:
        note_capture(options.host, failure=str(error) or type(error).__name__)
    else:
        note_capture(options.host)


if __name__ == "__main__":
    main()
