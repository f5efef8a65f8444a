"""How an object or a list in a settings file differs from what it was."""

from typing import Any

GONE = object()


def are_containers(old: object, new: object) -> bool:
    return type(old) is type(new) and isinstance(old, dict | list)


def compared(old: Any, new: Any) -> tuple[dict[Any, Any], list[tuple[Any, Any]]]:
    """What becomes of each member, by its key or its index, and the members that are added."""
    if isinstance(old, dict):
        added = [(key, value) for key, value in new.items() if key not in old]
        return {key: new.get(key, GONE) for key in old}, added
    if len(old) == len(new):
        return dict(enumerate(new)), []
    kept, rest = {}, list(new)
    for index, item in enumerate(old):
        kept[index] = rest.pop(0) if rest[:1] == [item] else GONE
    return kept, [(None, item) for item in rest]
