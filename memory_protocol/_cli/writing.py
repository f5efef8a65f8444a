"""`record`, `put`, `update` and `delete`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import click

from memory_protocol._cli.final_writes import note_final_write
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import as_typed, metadata_option, moment, one_of
from memory_protocol._cli.output import note, report
from memory_protocol._client.editing import edit
from memory_protocol._client.memory import Memory
from memory_protocol._support.text_files import decode_text
from memory_protocol.errors import Conflict, InvalidArgument
from memory_protocol.model import (
    NEVER,
    DeleteResult,
    Extension,
    FindSimilarResult,
    Kind,
    MemoryScope,
    MemoryType,
    RecordResult,
    RecordStatus,
    Sector,
)
from memory_protocol.rules._limits import MAX_MESSAGE_BYTES

_TEXT: dict[str, Any] = {"type": as_typed, "metavar": "TEXT"}
_review = click.option("--review", is_flag=True, help="Hold it as pending until it is approved.")
_expires = click.option(
    "--expires",
    "expires_at",
    type=lambda when: NEVER if when.lower() == "never" else moment(when),
    metavar="DATE|never",
    help="From then on it is not recalled, and `memp purge` deletes it.",
)
_NEW_RECORD = (
    click.option("--type", required=True, type=one_of(MemoryType), help="What kind of knowledge."),
    click.option(
        "--scope",
        type=one_of(MemoryScope),
        help="Who recalls it. By default global for the type user, and else project.",
    ),
    click.option("--title", **_TEXT, help="A short name."),
    click.option("--summary", **_TEXT, default="", help="One line that says what it holds."),
    click.option("--tag", "tags", **_TEXT, multiple=True, help="A label to filter by."),
    click.option("--payload", **_TEXT, default="", help="Kept with it, never searched or counted."),
    metadata_option("A key and value to filter by."),
    _expires,
    click.option("--sector", type=one_of(["auto", *Sector]), default="auto", help="How it ages."),
    click.option(
        "--kind", type=one_of(Kind), help="What it amounts to, which sets its importance."
    ),
    click.option("--importance", type=float, metavar="0..1", help="Set its importance directly."),
    click.option("--pin", "pinned", is_flag=True, help="It never fades."),
)


def _new_record(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_NEW_RECORD):
        command = option(command)
    return command


@click.command()
@click.argument("text", required=False, type=as_typed)
@_new_record
@click.option("--id", type=as_typed, metavar="ID", help="The id to use, if it is free.")
@click.option("--supersedes", metavar="ID", default="", help="The older record that it replaces.")
@click.option("--suggest", is_flag=True, help="Name what it may replace even with --supersedes.")
@click.option(
    "--idempotency-key", metavar="KEY", default="", help="A repeat with this key stores nothing."
)
@_review
def record(text: str | None, review: bool, **fields: Any) -> None:
    """Store TEXT, or standard input, as a new record, and print its id.

    Nothing is overwritten: if the id is taken, another is used. Older records that it repeats or
    may replace are named.
    """
    content = _given_or_piped(text)
    with open_memory(fields["supersedes"], create=True, review=review) as memory:
        similar = _similar(memory, content, fields)
        result = memory.record(content, **fields)
        note_final_write(memory, "record")
    if older := tuple(record.id for record in similar.may_supersede):
        result = replace(result, may_supersede=older)
    for twin in similar.duplicates:
        if twin.id != result.id:
            note(f"It repeats {twin.id}. To keep only that one: `memp delete {result.id}`.")
    if fields["id"] and result.id != fields["id"]:
        note(f"The id {fields['id']!r} was taken or is not valid, so this one is {result.id!r}.")
    _report_write(result)


@click.command()
@click.argument("id", type=as_typed)
@click.argument("text", required=False, type=as_typed)
@_new_record
@_review
def put(id: str, text: str | None, review: bool, **fields: Any) -> None:
    """Store TEXT, or standard input, as the record ID, whether or not there is one.

    `memp history ID` shows what it replaced, and `memp undo` takes it back.
    """
    content = _given_or_piped(text)
    with open_memory(create=True, undoable=True, review=review) as memory:
        result = memory.put(id, content, **fields)
    _report_write(result)


@click.command()
@click.argument("id", type=as_typed)
@click.argument("text", required=False, type=as_typed)
@click.option("--title", **_TEXT, help="A new title.")
@click.option("--summary", **_TEXT, help="A new summary.")
@click.option("--tag", "tags", **_TEXT, multiple=True, help="The new tags. --tag '' clears them.")
@click.option("--payload", **_TEXT, help="A new payload.")
@metadata_option("The new metadata. --meta '' clears it.")
@_expires
@click.option("--append", is_flag=True, help="Add TEXT as a new last line.")
@click.option("--replace", **_TEXT, default="", help="Swap this passage, found once, for TEXT.")
@click.option("--expect", metavar="VERSION", default="", help="Fail unless it is at this version.")
@click.option("--erase", is_flag=True, help="Keep no copy of the text that is replaced.")
@_review
def update(
    id: str,
    text: str | None,
    tags: tuple[str, ...],
    append: bool,
    replace: str,
    expect: str,
    erase: bool,
    review: bool,
    **fields: Any,
) -> None:
    """Replace a record's text with TEXT, or standard input. `memp undo` takes it back.

    With no TEXT but an option that changes something else, the text stays; TEXT `-` then reads
    standard input.
    """
    if append and replace:
        raise click.UsageError("give --append or --replace, not both")
    fields["tags"] = tuple(filter(None, tags)) if tags else None
    edits = append or bool(replace)
    keeps_text = text is None and not edits and any(value is not None for value in fields.values())
    content = "" if keeps_text else _given_or_piped(text)
    with open_memory(id, undoable=not erase, review=review) as memory:
        if keeps_text:
            current = memory.get(id)
            content, expect = current.content, expect or current.version
        change: Callable[..., RecordResult] = memory.update
        if edits:
            change = partial(edit, memory, replacing=replace, review=review)
        try:
            result = change(id, content, expected_version=expect, **fields)
        except Conflict as error:
            raise Conflict(f"{error} (`memp get {id}` shows its text and version)") from None
        if erase:
            note_final_write(memory, "update --erase")
    _report_write(result)


@click.command()
@click.argument("id", type=as_typed)
@click.option("--erase", is_flag=True, help="Erase every copy, also after a delete. No undo.")
def delete(id: str, erase: bool) -> None:
    """Delete a record. `memp undo` brings it back."""
    with open_memory(id, undoable=not erase) as memory:
        memory.delete(id)
        if erase:
            note_final_write(memory, "delete --erase")
    report(DeleteResult(), f"{'Erased' if erase else 'Deleted'} {id}.")


def _similar(memory: Memory, content: str, fields: dict[str, Any]) -> FindSimilarResult:
    offered = memory.provider.get_capabilities().extensions
    if fields["supersedes"] or not {Extension.SEARCH, Extension.COGNITION}.issubset(offered):
        return FindSimilarResult()
    return memory.similar(content, type=fields["type"], scope=fields["scope"])


def _given_or_piped(text: str | None) -> str:
    if text is not None and text != "-":
        return text
    if sys.stdin is None or (text is None and sys.stdin.isatty()):
        raise click.UsageError("give the text as an argument, or pipe it in")
    data = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
    if len(data) > MAX_MESSAGE_BYTES:
        raise InvalidArgument("standard input is too long for one record: split it up")
    piped = decode_text(data, "standard input").replace("\r\n", "\n").rstrip("\n")
    if not piped.strip():
        raise InvalidArgument("standard input is empty: give the text as an argument")
    return piped


def _report_write(result: RecordResult) -> None:
    report(result, result.id)
    if result.status == RecordStatus.PENDING:
        note(f"It waits for review: `memp approve {result.id}`.")
    for older in result.may_supersede:
        note(f"It may replace {older}. If so: `memp supersede {older} {result.id}`.")
