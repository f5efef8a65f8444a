"""`export` and `import`. docs/reference/import-export.md describes the format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from memory_protocol._cli import importers
from memory_protocol._cli.display import progress
from memory_protocol._cli.final_writes import note_final_write
from memory_protocol._cli.importers.haul import Haul
from memory_protocol._cli.json_input import JsonFile, encoding_option, open_json
from memory_protocol._cli.opening import mention_users, open_memory
from memory_protocol._cli.output import counted, json_line, on_terminal, report
from memory_protocol._client.loading import parse_item
from memory_protocol._client.memory import Memory
from memory_protocol._support.log import warn
from memory_protocol.errors import Conflict, InvalidArgument, MemoryProtocolError
from memory_protocol.model import Caller, ImportResult, MemoryRecord, to_json
from memory_protocol.rules._visibility import owner_for

FORMAT = "memory-protocol-export"
VERSION = 1
_FOR_MARKDOWN = "; Markdown notes need no import: open the file or its folder with --store"


@click.command()
@click.option(
    "--visible-only", is_flag=True, help="Only the records that this project and session can see."
)
def export(visible_only: bool) -> None:
    """Print the whole namespace as JSON Lines: every project's records, the policy and history.

    `memp export > FILE` is a backup, which `memp import FILE` restores into any store. Each
    of an application's users is a namespace of their own: export one with --user NAME.
    """
    with open_memory() as memory, progress("Exporting", shown=not on_terminal()) as advance:
        items = memory.export(visible_only=visible_only)
        # Read first, so that a refused export leaves no file that looks like an empty store's.
        first = list(islice(items, 1))
        print(json_line({"format": FORMAT, "version": VERSION}))
        for done, item in enumerate(chain(first, items), 1):
            print(json_line(item))
            advance(done, None)
        mention_users(memory)


@click.command("import")
@click.argument("file", default="-")
@encoding_option
@click.option("--review", is_flag=True, help="Hold the records as pending until approved.")
@click.option("--dry-run", is_flag=True, help="Check the file, and store nothing.")
def import_(file: str, encoding: str | None, review: bool, dry_run: bool) -> None:
    """Store the records of FILE, or of standard input.

    That is an export, any JSON of records with `content` and `type`, a mem0 export, the MCP memory
    server's graph or a basic-memory folder. All of it is checked first. Nothing is overwritten and
    what is already there is skipped, so it is safe to run again. The status is 1 if a different
    record holds one of the ids.
    """
    if file != "-" and os.path.isdir(file):
        notes = importers.from_folder(Path(file))
        with open_memory(create=True, review=review) as memory:
            _import_haul(memory, notes, dry_run)
        return
    with open_json(file, encoding) as source, open_memory(create=True, review=review) as memory:
        with _before_storing(_FOR_MARKDOWN if file.lower().endswith(".md") else ""):
            haul = importers.from_file(source)
        if haul:
            _import_haul(memory, haul, dry_run)
        else:
            _import_records(memory, _Items(source, records_only=review), dry_run)


def _import_records(memory: Memory, items: "_Items", dry_run: bool) -> None:
    with _before_storing():
        total = _check(items, memory.caller)
    if dry_run:
        report({"records": total}, f"{counted(total, 'record')} can be read.")
        return
    with progress("Importing") as advance:
        try:
            result = memory.load(items, progress=lambda done: advance(done, total))
        except MemoryProtocolError as error:
            raise type(error)(
                f"{error}; the import stopped by line {items.line} of {items.source.name}, "
                "and running it again skips what was stored"
            ) from None
    _report(memory, [result], "", {})


def _import_haul(memory: Memory, haul: Haul, dry_run: bool) -> None:
    """One person's records go to this memory. Each of several people gets their own."""
    users = list(filter(None, haul.by_user))
    users = users if len(users) > 1 else []
    total = sum(map(len, haul.by_user.values()))
    origin = f" from {haul.product}"
    if users:
        origin += f", for {counted(len(users), 'user')} apart (see `memp list --user NAME`)"
    facts = {"users": users, "not_carried": haul.not_carried()}
    for loss in facts["not_carried"]:
        warn(f"not carried over: {loss}")
    if dry_run:
        report({"records": total, **facts}, f"{counted(total, 'record')} can be read{origin}.")
        return
    results = []
    with progress("Importing") as advance:
        theirs = {user: memory.for_user(user) for user in users}
        done = 0
        for user, items in haul.by_user.items():
            results.append(theirs.get(user, memory).load(items))
            advance(done := done + len(items), total)
    _report(memory, results, origin, facts)


def _report(
    memory: Memory, results: list[ImportResult], origin: str, facts: dict[str, Any]
) -> None:
    result = ImportResult(
        imported=sum(result.imported for result in results),
        skipped=sum(result.skipped for result in results),
        conflicts=tuple(id for result in results for id in result.conflicts),
    )
    if result.imported:
        note_final_write(memory, "import")
    skipped = f"; skipped {result.skipped:,} already there" if result.skipped else ""
    report(
        to_json(result) | facts, f"Imported {counted(result.imported, 'record')}{origin}{skipped}."
    )
    if result.conflicts:
        raise Conflict(
            f"{counted(len(result.conflicts), 'conflict')}, such as {result.conflicts[0]!r}: "
            "change the id in the file or delete the stored record, then import again"
        )


@contextmanager
def _before_storing(hint: str = "") -> Iterator[None]:
    try:
        yield
    except InvalidArgument as error:
        raise InvalidArgument(f"{error} (nothing was imported){hint}") from None


class _Items:
    """A file's items without its format lines. `line` is where the latest one starts."""

    def __init__(self, source: JsonFile, *, records_only: bool) -> None:
        self.source = source
        self.line = 1
        self._records_only = records_only

    def __iter__(self) -> Iterator[Any]:
        for line, value in self.source.values("records"):
            self.line = line
            fields = value if isinstance(value, dict) else {}
            if "format" in fields and "content" not in fields:
                self._check_format(fields)
            elif not (self._records_only and fields.keys() == {"entry"}):
                yield value

    def _check_format(self, header: dict[str, Any]) -> None:
        version = header.get("version")
        if header["format"] != FORMAT or not str(version).isdecimal():
            raise self.source.fault(self.line, "this format line is not from `memp export`")
        if int(str(version)) > VERSION:
            raise self.source.fault(
                self.line,
                f"the export is in format {version}, which is newer than this memp reads "
                f"({VERSION}); upgrade memory-protocol",
            )


def _check(items: _Items, caller: Caller) -> int:
    """Read the file through, storing nothing, and count its records."""
    total, warned = 0, set[str]()
    with progress("Checking") as advance:
        for item in items:
            try:
                if isinstance(parsed := parse_item(item, warned), MemoryRecord):
                    total += 1
                    if not parsed.owner:
                        owner_for(parsed.scope, caller)
            except InvalidArgument as error:
                raise items.source.fault(items.line, error) from None
            advance(total, None)
    return total
