"""`mcp`, `hook`, `install` and `uninstall`."""

import os
from pathlib import Path

import click

from memory_protocol._agents.hook import main as run_hook
from memory_protocol._agents.hook.options import (
    CLAUDE_CODE,
    DEFAULT_BUDGET,
    DEFAULT_DEADLINE,
    DEFAULT_KEEP_DAYS,
    LONGEST_KEEP_DAYS,
)
from memory_protocol._agents.host import host_directory
from memory_protocol._agents.hosts import HOSTS, mounting
from memory_protocol._agents.hosts.commands import launcher
from memory_protocol._agents.hosts.entries import Change, Wiring
from memory_protocol._agents.hosts.inspecting import is_found, tuning_of
from memory_protocol._agents.opening import open_for_host, store_of
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import note
from memory_protocol._cli.previews import CREDENTIAL, apply
from memory_protocol._client.resolver import anchored, local_path, store_url
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import DEFAULT_NAMESPACE

_read_only = click.option("--read-only", is_flag=True, help="The agent can only search and read.")
_review = click.option(
    "--review", is_flag=True, help="The agent's writes wait for `memp approve`; it cannot delete."
)
_capture = click.option(
    "--capture", is_flag=True, help="Keep your prompts and the final answers, on this machine."
)
_agent = click.argument("agent", type=click.Choice([*HOSTS]), required=False)
_scope = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    help="Your own settings (the default), or the shared ones in this directory.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change without making it.")
_yes = click.option("--yes", "-y", is_flag=True, help="Don't ask first, as it does on a terminal.")
keep_days_option = click.option(
    "--keep-days",
    type=click.IntRange(1, LONGEST_KEEP_DAYS),
    metavar="N",
    help=f"How long conversations are kept, from when they are stored. [{DEFAULT_KEEP_DAYS}]",
)


@click.command()
@_read_only
@_review
def mcp(read_only: bool, review: bool) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    from memory_protocol._agents.mcp.stdio import serve
    from memory_protocol._agents.mcp.tools import Toolbox

    chosen, directory = settings(), host_directory()
    serve(
        lambda: open_for_host(
            store_of(chosen.store, directory),
            chosen.project,
            directory,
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
@click.option("--host", metavar="AGENT", help=f"Whose event it is. [{CLAUDE_CODE}]")
@click.option(
    "--budget", metavar="TOKENS", help=f"The most to add at a time: 100 to 2500. [{DEFAULT_BUDGET}]"
)
@click.option("--deadline", metavar="SECONDS", help=f"When to give up. [{DEFAULT_DEADLINE:g}]")
@_capture
@keep_days_option
@click.argument("rest", nargs=-1, metavar="", type=click.UNPROCESSED)
def hook(rest: tuple[str, ...], **own: str | int | None) -> None:
    """Answer a coding agent's hook event, read as JSON from standard input.

    It adds standing memory at the start of a conversation, and relevant memory to a prompt.
    It always exits with 0. `memp install` sets it up.
    """
    # Reached only when options came before the command's name.
    run_hook([*_shared_flags(settings().store), *_flags(**own), *rest])


@click.command()
@_agent
@_scope
@_read_only
@_review
@_capture
@keep_days_option
@_dry_run
@_yes
def install(
    agent: str | None,
    scope: str,
    read_only: bool,
    review: bool,
    capture: bool,
    keep_days: int | None,
    dry_run: bool,
    yes: bool,
) -> None:
    """Add the hooks and the MCP server to an agent's settings; with no name, to each one found.

    The options given here are written into their commands.
    """
    names = [agent] if agent else _found()
    store, team_folder = _place(scope)
    if capture:
        _check_capture(store, scope)
    elif keep_days:
        raise click.UsageError("--keep-days goes with --capture")
    # Each of a team has the program somewhere else.
    program, flags = launcher() if scope == "user" else ["memp"], _shared_flags(store)
    server = [*program, "mcp", *flags, *_flags(read_only=read_only, review=review)]

    def plan() -> list[Change]:
        changes = [] if store else mounting.plan_mounts(team_folder)
        for name in names:
            own = _flags(host=name != CLAUDE_CODE and name, capture=capture, keep_days=keep_days)
            own += tuning_of(name, _folder(scope))
            wiring = Wiring([*program, "hook", *flags, *own], server, capture)
            changes += HOSTS[name].plan(_folder(scope), wiring)
        return changes

    titles = ", ".join(HOSTS[name].TITLE for name in names)
    done = f"Installed for {titles}. It takes effect in the next session."
    if scope == "project":
        done += " An agent may ask each of its users to trust these settings."
    apply(plan, dry_run=dry_run, yes=yes, done=done)


@click.command()
@_agent
@_scope
@_dry_run
@_yes
def uninstall(agent: str | None, scope: str, dry_run: bool, yes: bool) -> None:
    """Take our entries out of an agent's settings; with no name, out of all. Your records stay."""
    hosts = [HOSTS[agent]] if agent else HOSTS.values()
    apply(
        lambda: [change for host in hosts for change in host.plan(_folder(scope), None)],
        dry_run=dry_run,
        yes=yes,
        done="Uninstalled. Your records and your mounts are untouched.",
    )


def _found() -> list[str]:
    names = [name for name, host in HOSTS.items() if is_found(host)]
    if not names:
        raise NotFound(f"no coding agent was found: name one of {', '.join(HOSTS)}")
    return names


def _place(scope: str) -> tuple[str, str]:
    """The store for the commands to name, if any, and the folder to mount for the team."""
    store = anchored(store_url(settings().store)) if scope == "user" else settings().store or ""
    if mounting.is_an_agents_folder(store, HOSTS[CLAUDE_CODE].folder()):
        note("memp: that folder is one project's, so it is mounted there and not made the store")
        return "", ""
    if scope == "project" and (team_folder := mounting.team_folder(store)):
        return "", team_folder
    if scope == "project" and CREDENTIAL.search(store):
        raise InvalidArgument(
            "a project's settings are shared, so they must not hold the store's credentials: "
            "leave out --store, and set MEMP_STORE"
        )
    if store and (path := local_path(store)) and not os.path.exists(path):
        note(f"memp: there is no store at {path} yet; the first note will make one")
    return store, ""


def _check_capture(store: str, scope: str) -> None:
    from memory_protocol._agents.history import is_private

    if scope == "project":
        raise InvalidArgument("capture is for each person to choose: leave out --scope project")
    if not store and settings().namespace not in (None, DEFAULT_NAMESPACE):
        raise InvalidArgument("history is searched only in the default namespace: give --store too")
    if store and not is_private(store):
        raise InvalidArgument(
            "conversations stay on this machine and out of git, so that store cannot take them: "
            "leave out --store and MEMP_STORE, and they go to a history of their own"
        )


def _folder(scope: str) -> Path | None:
    return Path.cwd() if scope == "project" else None


def _shared_flags(store: str | None) -> list[str]:
    chosen = settings()
    return _flags(
        store=store,
        project=chosen.project,
        session=chosen.session,
        namespace=chosen.namespace,
        semantic=chosen.semantic,
        no_semantic=chosen.semantic is False,
    )


def _flags(**values: str | int | None) -> list[str]:
    words = []
    for name, value in values.items():
        if value:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return words
