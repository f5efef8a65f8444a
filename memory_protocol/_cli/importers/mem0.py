"""What mem0's `get_all` returns: an object with `results`, or the bare list."""

from collections.abc import Iterable
from typing import Any

from memory_protocol._cli.importers.haul import Haul, as_text, list_at, text_at

_LABELS = ("user_id", "agent_id", "app_id", "run_id", "actor_id", "role")
_DATES = {"created_at": "created_at", "updated_at": "updated_at", "expiration_date": "expires_at"}
_KNOWN = {*_LABELS, *_DATES, "id", "memory", "metadata", "categories"}
_KNOWN |= {"hash", "score", "structured_attributes"}  # These follow from the rest.


def recognises(first: dict[str, Any]) -> bool:
    return "content" not in first and ("memory" in first or isinstance(first.get("results"), list))


def read(values: Iterable[tuple[int, Any]], haul: Haul) -> None:
    relations = []
    for line, value in values:
        if not (isinstance(value, dict) and "results" in value):
            with haul.at(f"line {line}"):
                _memory(value, haul)
            continue
        for number, item in enumerate(list_at(value, "results"), 1):
            with haul.at(f"result {number}"):
                _memory(item, haul)
        relations += list_at(value, "relations")
        if value.get("next"):
            with haul.at(f"line {line}"):
                haul.leave("any page of results that the export names in `next` but lacks")
    users = list(filter(None, haul.by_user))
    for number, relation in enumerate(relations, 1):
        with haul.at(f"relation {number}"):
            _relation(relation, users, haul)


def _memory(item: Any, haul: Haul) -> None:
    id = text_at(item, "id")
    if not as_text(item.get("memory") or "").strip():
        haul.leave("a memory with no text")
        return
    metadata = item.get("metadata")
    extras = dict(metadata) if isinstance(metadata, dict) else {"metadata": metadata or None}
    haul.add(
        "" if item.get("user_id") is None else as_text(item["user_id"]),
        extras | {key: item[key] for key in _LABELS if item.get(key)},
        id=id,
        type="user",
        content=text_at(item, "memory"),
        tags=list(map(as_text, list_at(item, "categories"))),
        **{field: item.get(key) for key, field in _DATES.items()},
    )
    for key in item.keys() - _KNOWN:
        if item[key]:
            haul.leave(f"the field {key!r:.60}")


def _relation(item: Any, users: list[str], haul: Haul) -> None:
    source, verb = text_at(item, "source"), text_at(item, "relationship", "relation")
    target = text_at(item, "target", "destination")
    # The graph knows a person as a node named after their id.
    named = as_text(item.get("user_id") or source.removeprefix("user_id:").strip("_ "))
    owners = users if len(users) < 2 else [user for user in users if user.lower() == named.lower()]
    if len(users) > 1 and len(owners) != 1:
        haul.leave("a relation that does not show whose it is")
    else:
        haul.add_fact(f"{source} {verb} {target}", next(iter(owners), ""), type="user")
