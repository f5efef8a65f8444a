"""Turns a missing optional package into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory_protocol.errors import Unsupported


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Wrap the imports that need the extra `name`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unsupported(
            f"this needs the '{name}' extra (no module named {error.name!r}): "
            f'run pip install ".[{name}]" in a checkout of memory-protocol'
        ) from error
