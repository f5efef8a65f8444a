"""The `memp` command's entry point."""

import sys


def main() -> None:
    # A hook runs on every prompt: it has no time for the CLI library, nor may it exit as that does.
    if sys.argv[1:2] == ["hook"]:
        from memory_protocol._agents.hook import main as hook

        sys.exit(hook(sys.argv[2:]))

    from memory_protocol._cli import main as cli

    cli()
