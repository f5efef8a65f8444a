"""The MCP reference memory server's `memory.jsonl`, or the answer of its `read_graph` tool.

Each entity, observation and relation is a record, so a graph that has grown adds only what is new.
"""

from collections.abc import Iterable
from typing import Any

from memory_protocol._cli.importers.haul import Haul, as_text, link_to, list_at, text_at

# The server has one graph for all of a person's projects.
_EVERYWHERE: dict[str, Any] = {"type": "reference", "scope": "global"}
_KNOWN = {"type", "name", "entityType", "observations", "from", "to", "relationType"}


def recognises(first: dict[str, Any]) -> bool:
    is_graph = first.get("type") in ("entity", "relation") or "entities" in first
    return is_graph and "content" not in first


def read(values: Iterable[tuple[int, Any]], haul: Haul) -> None:
    for line, value in values:
        with haul.at(f"line {line}"):
            whole = isinstance(value, dict) and "entities" in value
            items = list_at(value, "entities") + list_at(value, "relations") if whole else [value]
            for item in items:
                (_relation if _is_relation(item) else _entity)(item, haul)
                for key in item.keys() - _KNOWN:
                    haul.leave(f"the field {key!r:.60}")


def _is_relation(item: Any) -> bool:
    return isinstance(item, dict) and (item.get("type") == "relation" or "relationType" in item)


def _entity(item: Any, haul: Haul) -> None:
    name, kind = text_at(item, "name"), as_text(item.get("entityType") or "")
    haul.add(title=name, content=f"{name} ({kind})" if kind else name, **_EVERYWHERE)
    for observation in map(as_text, filter(None, list_at(item, "observations"))):
        haul.add_fact(f"{link_to(name)}: {observation}", **_EVERYWHERE)


def _relation(item: dict[str, Any], haul: Haul) -> None:
    source, verb, target = (text_at(item, key) for key in ("from", "relationType", "to"))
    haul.add_fact(f"{link_to(source)} {verb} {link_to(target)}", **_EVERYWHERE)
