"""`recall`, `get`, `list` and `links`. None of them changes anything."""

import sys
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import click

from memory_protocol._cli.display import Column, facts, styled, table
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import (
    as_typed,
    budget_option,
    metadata_option,
    moment,
    one_of,
    settings,
)
from memory_protocol._cli.output import (
    counted,
    local_day,
    local_time,
    note,
    on_terminal,
    one_line,
    print_json,
    say,
    some_of,
    stream_json,
)
from memory_protocol._cli.status import why_empty
from memory_protocol.model import (
    MemoryRecord,
    MemoryScope,
    MemoryType,
    RecallResult,
    RecordStatus,
    Score,
    Sector,
)
from memory_protocol.model._record import TEXT

_GIST_CHARACTERS = 160

_types = click.option(
    "--type", "types", type=one_of(MemoryType), multiple=True, help="Only these types."
)
_scopes = click.option(
    "--scope", "scopes", type=one_of(MemoryScope), multiple=True, help="Only these scopes."
)
_tags = click.option(
    "--tag", "tags", type=as_typed, metavar="TAG", multiple=True, help="Only with all these tags."
)


@click.command()
@click.argument("query", nargs=-1, type=as_typed, metavar="[QUERY]")
@budget_option
@click.option("--limit", type=click.IntRange(0), default=0, metavar="N", help="At most N records.")
@_types
@_scopes
@_tags
@metadata_option("Only with all these keys and values.")
@click.option("--sector", "sectors", type=one_of(Sector), multiple=True, help="Only these sectors.")
@click.option("--since", type=moment, metavar="DATE", help="Only created at or after this.")
@click.option("--until", type=moment, metavar="DATE", help="Only created before this.")
@click.option("--as-of", type=moment, metavar="DATE", help="From the records as they were then.")
@click.option(
    "--file",
    "files_touched",
    type=as_typed,
    metavar="PATH",
    multiple=True,
    help="Favour records that mention this file.",
)
@click.option("--pending", "include_pending", is_flag=True, help="Include pending records.")
@click.option("--archived", "include_archived", is_flag=True, help="Include archived records.")
@click.option("--strict", is_flag=True, help="Only strong matches, or nothing.")
@click.option("--explain", is_flag=True, help="Show why each record ranks where it does.")
def recall(query: tuple[str, ...], budget: int, **filters: Any) -> None:
    """Print the records that best answer QUERY and fit a token budget.

    With no QUERY, the weightiest: what an agent should know at the start of a session.
    """
    with open_memory() as memory:
        result = memory.recall(" ".join(query), token_budget=budget, **filters)
        if settings().json:
            return print_json(result)
        budget = budget or memory.provider.get_capabilities().default_token_budget
        if not (result.records or result.left_out_count):
            return note(_in_the_archive(result) if result.archived else why_empty(memory))
    for record in result.records:
        details = [
            record.type,
            f"{record.scope} scope",
            counted(record.tokens, "token"),
            *_marks(record),
        ]
        styled((record.id, "bold cyan"), (f"  {', '.join(details)}", "dim"))
        if record.score:
            styled((_reasons(record.score), "yellow"))
        if record.title not in ("", record.id) and not record.content.startswith(record.title):
            styled((one_line(record.title), "bold"))
        styled(record.content.strip("\n"), "\n")
    return _sum_up(result, budget, filters["limit"])


def _sum_up(result: RecallResult, budget: int, limit: int) -> None:
    note(f"{counted(len(result.records), 'record')}, {result.tokens:,} of {budget:,} tokens.")
    if result.left_out_count:
        sized = [f"{record.id} ({counted(record.tokens, 'token')})" for record in result.left_out]
        named = some_of(sized, result.left_out_count)
        larger = "--limit" if len(result.records) == limit > 0 else "--budget"
        note(f"Left out for lack of room: {named}. Raise {larger} to see them.")
    if result.archived:
        note(_in_the_archive(result))


def _in_the_archive(result: RecallResult) -> str:
    named = ", ".join(record.id for record in result.archived)
    return f"The best match is archived: {named}. Add --archived to see it."


def _reasons(score: Score) -> str:
    added = {"text": score.text, "meaning": score.vector, "context": score.context}
    added |= {"date": score.date, f"link from {score.via}": score.link}
    factors = {"label": score.label, "files": score.files}
    reasons = [f"{name} {value:.2f}" for name, value in added.items() if value]
    reasons += [f"{name} x{value:.2f}" for name, value in factors.items() if value != 1]
    reasons.append(f"weight x{score.weight:.2f}")
    matched = f"; matched {', '.join(score.terms)}" if score.terms else ""
    changed = f"; may be changed by {score.changed_by}" if score.changed_by else ""
    return f"score {score.total:.2f}: {', '.join(reasons)}{matched}{changed}"


@click.command()
@click.argument("id", type=as_typed)
@click.option("--text", is_flag=True, help="Only its text, exactly as stored when piped.")
def get(id: str, text: bool) -> None:
    """Print one record, with its version and any revision that waits for review."""
    with open_memory(id) as memory:
        record = memory.get(id)
    if settings().json:
        print_json(record)
    elif text and not on_terminal():
        sys.stdout.buffer.write(record.content.removesuffix("\n").encode() + b"\n")
    elif text:
        say(record.content)
    else:
        _show(record)


def _show(record: MemoryRecord) -> None:
    edited = record.updated_at != record.created_at
    facts(
        [
            ("id", record.id),
            ("title", record.title),
            ("summary", record.summary),
            ("type", record.type),
            ("scope", f"{record.scope} ({record.owner})" if record.owner else record.scope),
            ("state", ", ".join(_marks(record))),
            ("tags", ", ".join(record.tags)),
            ("links", ", ".join(record.links)),
            ("supersedes", record.supersedes),
            ("sector", f"{record.sector}, salience {record.salience:.2f}"),
            ("kind", record.kind),
            ("created", local_time(record.created_at)),
            ("updated", local_time(record.updated_at) if edited else ""),
            ("tokens", record.tokens),
            ("version", record.version),
            ("expires", _spelled(record.expires_at)),
            ("metadata", _spelled(record.metadata)),
            ("payload", record.payload),
        ]
    )
    styled("\n", record.content.strip("\n"))
    if revision := record.revision:
        styled((f"\nProposed on {local_time(revision.proposed_at)}, pending review:", "yellow"))
        changed = [
            (name, _spelled(value))
            for name in TEXT
            if name != "content" and (value := getattr(revision, name)) != getattr(record, name)
        ]
        if changed:
            facts((name, value or "(cleared)") for name, value in changed)
        styled(revision.content.strip("\n"))


def _spelled(value: Any) -> str:
    if isinstance(value, Mapping):
        value = tuple(f"{key}={text}" for key, text in value.items())
    if isinstance(value, datetime):
        return local_time(value)
    return ", ".join(value) if isinstance(value, tuple) else value or ""


@click.command("list")
@_types
@_scopes
@_tags
@metadata_option("Only with all these keys and values.")
@click.option("--pending", is_flag=True, help="Only what waits for review.")
@click.option("--names-only", is_flag=True, help="Only the ids, one a line.")
def list_(pending: bool, names_only: bool, **filters: Any) -> None:
    """List every record that this project and session can see, in order of id.

    In a pipe each line holds id, type, scope, tokens, date and summary, separated by tabs.
    """
    with open_memory() as memory:
        records = memory.list(status=RecordStatus.PENDING if pending else None, **filters)
        if settings().json:
            return stream_json("records", ({"id": r.id} if names_only else r for r in records))
        if names_only:
            sys.stdout.writelines(f"{one_line(record.id)}\n" for record in records)
            return None
        columns = [
            Column("id", style="cyan"),
            Column("type", optional=True),
            Column("scope", optional=True),
            Column("tokens", number=True, optional=True),
            Column("updated", optional=True),
            Column("summary", prose=True),
        ]
        rows = (
            (r.id, r.type, r.scope, r.tokens, local_day(r.updated_at), _gist(r)) for r in records
        )
        if not table(columns, rows):
            note("Nothing waits for review." if pending else why_empty(memory))
    return None


def _gist(record: MemoryRecord) -> str:
    text = record.summary or record.title or record.content
    marks = "".join(f"[{mark}] " for mark in _marks(record))
    return marks + (text if len(text) <= _GIST_CHARACTERS else f"{text[:_GIST_CHARACTERS]}...")


def _marks(record: MemoryRecord) -> list[str]:
    marks = {
        "pending": record.status == RecordStatus.PENDING,
        "revision pending": record.revision and record.status != RecordStatus.PENDING,
        "pinned": record.pinned,
        "archived": record.archived,
        f"superseded by {record.superseded_by}": record.superseded_by,
    }
    return [mark for mark, applies in marks.items() if applies]


@click.command()
@click.argument("id", default="", type=as_typed)
@click.option("--dangling", is_flag=True, help="Only links that lead to no record.")
def links(id: str, dangling: bool) -> None:
    """List the [[links]] from and to the record ID or, with no ID, all links."""
    with open_memory(id) as memory:
        found = memory.links(id, dangling_only=dangling)
        if settings().json:
            return stream_json("links", found)
        columns = [Column("from", style="cyan"), Column("to"), Column("as", optional=True)]
        rows = ((k.source, k.target or f"{k.name} (dangling)", f"[[{k.name}]]") for k in found)
        if not table(columns, rows):
            note("No dangling links." if dangling else "No links.")
    return None
