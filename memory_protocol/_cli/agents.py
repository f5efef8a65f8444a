"""`mcp`, `hook`, `install` and `uninstall`."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from memory_protocol._agents.hook import main as run_hook
from memory_protocol._agents.hook.options import DEFAULT_BUDGET, DEFAULT_DEADLINE
from memory_protocol._agents.host import host_directory
from memory_protocol._agents.hosts import claude_code
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import note, print_json, say
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import anchored, identity, local_path, store_url
from memory_protocol.errors import InvalidArgument

_CREDENTIAL = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=password=)[^&\s'\"]+|(?<=token=)[^&\s'\"]+")

_read_only = click.option("--read-only", is_flag=True, help="The agent can only search and read.")
_review = click.option(
    "--review", is_flag=True, help="The agent's writes wait for `memp approve`; it cannot delete."
)
_agent = click.argument("agent", type=click.Choice(["claude-code"]))
_scope = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    help="Your own settings (the default), or the shared ones in this directory.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change without making it.")
_yes = click.option("--yes", "-y", is_flag=True, help="Don't ask first, as it does on a terminal.")


@click.command()
@_read_only
@_review
def mcp(read_only: bool, review: bool) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    from memory_protocol._agents.mcp.stdio import serve
    from memory_protocol._agents.mcp.tools import Toolbox

    chosen = settings()
    serve(
        lambda: Memory.open(
            chosen.store,
            project=identity(chosen.project, directory=host_directory()).project,
            session=chosen.session,
            namespace=chosen.namespace,
            semantic=chosen.semantic,
        ),
        Toolbox(read_only, review),
    )


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog="Also takes --store, --project, --session, --namespace and --semantic.",
)
@click.option(
    "--budget", metavar="TOKENS", help=f"The most to add at a time: 100 to 2500. [{DEFAULT_BUDGET}]"
)
@click.option("--deadline", metavar="SECONDS", help=f"When to give up. [{DEFAULT_DEADLINE:g}]")
@click.argument("rest", nargs=-1, metavar="", type=click.UNPROCESSED)
def hook(budget: str | None, deadline: str | None, rest: tuple[str, ...]) -> None:
    """Answer a Claude Code hook event, read as JSON from standard input.

    It adds standing memory at the start of a conversation, and relevant memory to a prompt.
    It always exits with 0. `memp install claude-code` sets it up.
    """
    # Reached only when options came before the command's name.
    own = _flags(budget=budget, deadline=deadline)
    run_hook([*_shared_flags(settings().store), *own, *rest])


@click.command()
@_agent
@_scope
@_read_only
@_review
@_dry_run
@_yes
def install(
    agent: str, scope: str, read_only: bool, review: bool, dry_run: bool, yes: bool
) -> None:
    """Add the hooks and the MCP server to an agent's settings.

    The store, and the other options given here, are written into their commands.
    """
    store = settings().store
    if scope == "user":
        program, store = claude_code.launcher(), anchored(store_url(store))
    elif store and _CREDENTIAL.search(store):
        raise InvalidArgument(
            "a project's settings are shared, so they must not hold the store's credentials: "
            "leave out --store, and set MEMP_STORE"
        )
    else:
        program = ["memp"]  # Each of the team has it somewhere else.
    if store and (path := local_path(store)) and not os.path.exists(path):
        note(f"memp: there is no store at {path} yet; the first note will make one")
    flags = _shared_flags(store)
    modes = [flag for flag, on in (("--read-only", read_only), ("--review", review)) if on]
    server = [*program, "mcp", *flags, *modes] if find_spec("mcp") else None
    if not server:
        note(
            "memp: adding the hooks only; for the tools, install the 'mcp' extra and run this again"
        )
    hooks = [*program, "hook", *flags]
    done = "Installed. It takes effect in Claude Code's next session."
    _apply(lambda: claude_code.plan(_folder(scope), hooks, server), dry_run, yes, done)


@click.command()
@_agent
@_scope
@_dry_run
@_yes
def uninstall(agent: str, scope: str, dry_run: bool, yes: bool) -> None:
    """Take the hooks and the MCP server out of an agent's settings. Your records stay."""
    done = "Uninstalled. Your records are untouched."
    _apply(lambda: claude_code.plan(_folder(scope), None, None), dry_run, yes, done)


def _apply(
    plan: Callable[[], list[claude_code.Change]], dry_run: bool, yes: bool, done: str
) -> None:
    changes = plan()
    if not settings().json:
        _show(changes)
    if changes and not dry_run:
        if not (yes or settings().json) and sys.stdin and sys.stdin.isatty():
            click.confirm("Make this change?", default=True, abort=True)
            changes = plan()  # A running agent rewrites its settings often.
        for file in dict.fromkeys(change.file for change in changes):
            file.save()
    if settings().json:
        listed = [
            {"file": str(file.path), "place": place, "before": _masked(old), "after": _masked(new)}
            for file, place, old, new in changes
        ]
        print_json({"changes": listed, "applied": bool(changes) and not dry_run})
    else:
        say("Nothing to change." if not changes else "Nothing was written." if dry_run else done)


def _show(changes: Sequence[claude_code.Change]) -> None:
    for file in dict.fromkeys(change.file for change in changes):
        say(str(file.path))
        for change in (change for change in changes if change.file is file):
            for sign, entry in (("-", change.before), ("+", change.after)):
                if entry:
                    say(
                        f"  {sign} {change.place}: {json.dumps(_masked(entry), ensure_ascii=False)}"
                    )


def _masked(value: object) -> object:
    if isinstance(value, dict):
        return {key: "***" if key == "env" else _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return _CREDENTIAL.sub("***", value) if isinstance(value, str) else value


def _folder(scope: str) -> Path | None:
    return Path.cwd() if scope == "project" else None


def _shared_flags(store: str | None) -> list[str]:
    chosen = settings()
    flags = _flags(
        store=store, project=chosen.project, session=chosen.session, namespace=chosen.namespace
    )
    if chosen.semantic is not None:
        flags.append("--semantic" if chosen.semantic else "--no-semantic")
    return flags


def _flags(**values: str | None) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]
