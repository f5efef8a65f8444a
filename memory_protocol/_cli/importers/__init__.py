"""Reads what other products export. An importer is a module with `recognises` and `read`."""

from pathlib import Path

from memory_protocol._cli.importers import basic_memory, mcp_graph, mem0
from memory_protocol._cli.importers.haul import Haul
from memory_protocol._cli.json_input import JsonFile
from memory_protocol.errors import InvalidArgument

# These are shown a file's first JSON value, and then read all of them, each after its line.
_OF_FILES = {"an MCP memory server's graph": mcp_graph, "a mem0 export": mem0}


def from_file(source: JsonFile) -> Haul | None:
    """None if no other product wrote it."""
    _, first = next(source.values("records"), (0, None))
    for product, importer in _OF_FILES.items():
        if isinstance(first, dict) and importer.recognises(first):
            importer.read(source.values("records"), haul := Haul(product, source.name))
            return haul
    return None


def from_folder(folder: Path) -> Haul:
    if basic_memory.recognises(folder):
        basic_memory.read(folder, haul := Haul("a basic-memory folder", str(folder)))
        return haul
    raise InvalidArgument(
        f"{folder} is a folder, and not basic-memory's: use it in place with --store, or copy its "
        "records with `memp export --store FOLDER | memp import -`"
    )
