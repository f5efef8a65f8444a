"""`ingest` and `conversations`."""

from collections.abc import Iterator
from pathlib import Path

import click

from memory_protocol._agents import history
from memory_protocol._agents.hook.options import DEFAULT_KEEP_DAYS
from memory_protocol._agents.hosts.mounting import plan_mounts
from memory_protocol._agents.transcripts import conversations_in
from memory_protocol._agents.transcripts.talk import Conversation
from memory_protocol._cli.agents import keep_days_option
from memory_protocol._cli.hints import did_you_mean
from memory_protocol._cli.options import as_typed, settings
from memory_protocol._cli.output import counted, local_day, note, one_line, report
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import identity, named_project, store_url
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import Caller


@click.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE..."
)
@keep_days_option
def ingest(files: tuple[Path, ...], keep_days: int | None) -> None:
    """Keep the conversations in coding agents' transcripts. It is safe to repeat.

    Each goes to the project that it was held in: into your history, or the store that you name.
    """
    found, refusals = _read(files)
    turns, expiry = 0, history.after(keep_days or DEFAULT_KEEP_DAYS)
    if found:
        with _opened() as opened:
            for id, directory, messages in found:
                project = identity(settings().project, directory=directory or ".").project
                caller = Caller(project=project, writer="cli")
                memory = Memory(opened.provider, caller, namespace=opened.namespace)
                try:
                    turns += len(memory.ingest(messages, conversation=id, expires_at=expiry).turns)
                except InvalidArgument as error:
                    refusals.append(f"conversation {id:.60}: {error}")
        _mount_history()
    if found or not refusals:
        done = f"Kept {counted(turns, 'new turn')} from {counted(len(found), 'conversation')}."
        report({"turns": turns, "conversations": len(found)}, done)
    if refusals:
        raise InvalidArgument("; ".join(refusals))


@click.group()
def conversations() -> None:
    """List or erase the conversations that were captured or ingested, in every project."""


@conversations.command("list")
def list_() -> None:
    """List them, the latest last."""
    found = [item for _, held in _kept() for item in held.items()]
    found.sort(key=lambda item: item[1][-1].at)
    listed = [
        {"id": id, "project": turns[0].project, "turns": len(turns), "last_turn": turns[-1].at}
        for id, turns in found
    ]
    lines = (
        f"{id}  {local_day(turns[-1].at)}  {turns[0].project}  {one_line(turns[0].text):.60}"
        for id, turns in found
    )
    report({"conversations": listed}, "\n".join(lines) or "No conversations are kept.")


@conversations.command()
@click.argument("id", type=as_typed)
def erase(id: str) -> None:
    """Erase one for good, and capture no more of it. The agent's own transcript stays."""
    count, ids = 0, list[str]()
    for memory, held in _kept():
        ids += held
        if turns := held.get(id):
            history.erase(memory, id, turns)
            count += len(turns)
    if not count:
        hint = did_you_mean(id, ids) or "; `memp conversations list` shows the ids"
        raise NotFound(f"no conversation has the id {id!r}{hint}")
    report({"count": count}, f"Erased {counted(count, 'turn')}.")


def _read(files: tuple[Path, ...]) -> tuple[list[Conversation], list[str]]:
    """One file that is no transcript does not keep the others out."""
    found, refusals = [], []
    for path in files:
        try:
            found += [one for one in conversations_in(path) if _is_to_keep(one, path)]
        except InvalidArgument as error:
            refusals.append(str(error))
        except OSError as error:
            refusals.append(f"{path}: {error.strerror}")
    return found, refusals


def _is_to_keep(conversation: Conversation, path: Path) -> bool:
    if history.was_erased(conversation.id):
        note(f"memp: left out conversation {conversation.id:.60}, which you erased")
        return False
    if conversation.messages and not (conversation.directory or named_project(settings().project)):
        raise InvalidArgument(f"{path} does not say which project it was held in: give --project")
    return bool(conversation.messages)


def _opened(store: str = "") -> Memory:
    chosen = settings()
    store = store or store_url(chosen.store) or history.history_store()
    return Memory.open(store, namespace=chosen.namespace, semantic=chosen.semantic)


def _kept() -> Iterator[tuple[Memory, dict[str, list[history.Turn]]]]:
    """Each store's conversations. Capture passes over a MEMP_STORE that others could read."""
    stores = [""]
    if not settings().store and (named := store_url()) and not history.is_private(named):
        stores.append(history.history_store())
    for store in stores:
        with _opened(store) as memory:
            yield memory, history.conversations(memory)


def _mount_history() -> None:
    for change in [] if store_url(settings().store) else plan_mounts():
        change.file.save()
        note(f"memp: turned on mounts, so that history is searched: see {change.file.path}")
