"""The `memp` command's entry point."""

import os
import sys


def main() -> None:
    # A hook runs on every prompt: it has no time for the CLI library, nor may it exit as that does.
    if sys.argv[1:2] == ["hook"]:
        from memory_protocol._agents.hook import main as hook

        os._exit(hook(sys.argv[2:]))  # Nothing is buffered, and tidying up would take time.

    from memory_protocol._cli import main as cli

    cli()
