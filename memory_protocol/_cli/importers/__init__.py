"""Reads what other products export. An importer is one module, and one row in a table here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memory_protocol._cli.importers import basic_memory, mcp_graph, mem0
from memory_protocol._cli.importers.haul import Haul
from memory_protocol._cli.json_input import JsonFile
from memory_protocol.errors import InvalidArgument


class _Importer(NamedTuple):
    name: str
    recognises: Callable[[Any], bool]
    read: Callable[[Any, Haul], None]


# These are shown a file's first JSON value, and then read all of them, each after its line.
_OF_FILES = (
    _Importer("an MCP memory server's graph", mcp_graph.recognises, mcp_graph.read),
    _Importer("a mem0 export", mem0.recognises, mem0.read),
)
_OF_FOLDERS = (_Importer("a basic-memory folder", basic_memory.recognises, basic_memory.read),)


def from_file(source: JsonFile) -> Haul | None:
    """None if no other product wrote it."""
    _, first = next(source.values("records"), (0, None))
    for importer in _OF_FILES:
        if isinstance(first, dict) and importer.recognises(first):
            importer.read(source.values("records"), haul := Haul(importer.name, source.name))
            return haul
    return None


def from_folder(folder: Path) -> Haul:
    for importer in _OF_FOLDERS:
        if importer.recognises(folder):
            importer.read(folder, haul := Haul(importer.name, str(folder)))
            return haul
    raise InvalidArgument(
        f"{folder} is a folder, and not basic-memory's: use it in place with --store, or copy its "
        "records with `memp export --store FOLDER | memp import -`"
    )
