"""`memp-plugin`: the reference stores as a plugin."""

from importlib.metadata import version

from memory_protocol._client.resolver import identity, open_provider
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.model import Description, Setting
from memory_protocol.plugin._run import run

_SETTINGS = (
    Setting(
        name="store",
        sensitive=True,  # A PostgreSQL URL may hold a password.
        description="A folder or a store's URL. Default: MEMP_STORE, or else the default folder.",
    ),
    Setting(
        name="project",
        description="Owns project-scoped records. Default: MEMP_PROJECT, or this directory's.",
    ),
    Setting(
        name="review",
        type="bool",
        description="Hold every write as pending until it is approved.",
        default_json="false",
    ),
)


def _open(store: str = "", project: str = "", review: bool = False) -> MemoryProvider:
    return open_provider(store, project=identity(project).project, review=review)


def main() -> None:
    description = Description(name="memory-protocol", version=version("memory-protocol"))
    run(_open, settings=_SETTINGS, description=description)
