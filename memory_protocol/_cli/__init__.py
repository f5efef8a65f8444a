"""The `memp` command. A command's module is imported only when that command is used."""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from memory_protocol._cli.failures import reporting_failures
from memory_protocol._cli.options import add_shared_options

# Group, then command, then `module` or `module:attribute`.
COMMANDS = {
    "Write": dict.fromkeys(("record", "put", "update", "delete"), "writing"),
    "Read": {
        "recall": "reading",
        "context": "context",
        "get": "reading",
        "history": "review",
        "list": "reading:list_",
        "links": "reading",
    },
    "Review": dict.fromkeys(("approve", "reject", "changes", "undo"), "review"),
    "Weigh": dict.fromkeys(
        ("reinforce", "pin", "unpin", "archive", "restore", "supersede", "explain"), "weighing"
    ),
    "Consolidate": dict.fromkeys(("timeline", "sleep", "purge", "policy"), "consolidating"),
    "Store": {
        "status": "status",
        "doctor": "doctor",
        "project": "status",
        "user": "users",
        "import": "transfer:import_",
        "export": "transfer",
        "model": "semantic",
    },
    "Agents": {
        **dict.fromkeys(("install", "uninstall", "mcp", "hook"), "agents"),
        **dict.fromkeys(("ingest", "conversations"), "conversations"),
    },
    "Serve": {"serve": "serve", "token": "tokens", "ui": "ui", "protos": "protos"},
    "Measure": {"eval": "evaluating:eval_", "certify": "certify"},
}
_LOCATIONS = {name: place for group in COMMANDS.values() for name, place in group.items()}
# No option's name holds a space, so `- buy milk` is text.
_DASHED_TEXT = re.compile(r"-[^=\s]*\s")


class _Memp(click.Group):
    def main(self, args: Sequence[str] | None = None, *_: Any, **extra: Any) -> NoReturn:
        extra.update(prog_name="memp", standalone_mode=False, windows_expand_args=False)
        with reporting_failures():
            status = super().main(args, **extra)
        raise SystemExit(status if isinstance(status, int) else 0)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_LOCATIONS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _LOCATIONS:
            return None
        module, _, attribute = _LOCATIONS[cmd_name].partition(":")
        return add_shared_options(
            getattr(import_module(f"{__name__}.{module}"), attribute or cmd_name)
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _LOCATIONS and not ctx.resilient_parsing:
            from memory_protocol._cli.hints import did_you_mean

            ctx.fail(f"there is no command {args[0]!r}{did_you_mean(args[0], _LOCATIONS)}")
        name, command, rest = super().resolve_command(ctx, args)
        return name, command, _dashed_text_last(command, rest) if command else rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(group, ", ".join(names)) for group, names in COMMANDS.items()])


def _dashed_text_last(command: click.Command, args: list[str]) -> list[str]:
    """Move text that only looks like an option behind `--`."""
    if "--" in args:
        return args
    options = (param for param in command.params if isinstance(param, click.Option))
    take_values = {name for option in options if not option.is_flag for name in option.opts}
    for position, arg in enumerate(args):
        if _DASHED_TEXT.match(arg) and not (position and args[position - 1] in take_values):
            return [*args[:position], *args[position + 1 :], "--", arg]
    return args


@add_shared_options
@click.group(
    "memp",
    cls=_Memp,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`memp COMMAND --help` describes a command. The options above also work after it.",
)
@click.version_option(package_name="memory-protocol", message="memp %(version)s")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Memory for AI agents.

    \b
      memp record "Deploys need two approvals" --type feedback
      memp recall "how do we deploy?" --budget 500
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
