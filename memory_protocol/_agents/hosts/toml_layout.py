"""Carries a change of value into TOML text, around its comments and its spacing.

To tomlkit, a comment above a table is the end of the table before. So a new table goes at the end
of the file, where it parts no comment from its subject, and a removed one's comments are put back.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from memory_protocol._agents.hosts.differences import GONE, are_containers, compared


def rewritten_toml(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    tables = [tomlkit.dumps(table) for table in _update(document, old, new)]
    parts = ["".join(_with_comments(text, tomlkit.dumps(document))), *tables]
    body = "\n\n".join(part.rstrip("\n") for part in parts if part.strip())
    return body and body + (text[len(text.rstrip("\n")) :] if text else "\n")


def _update(node: Any, old: Any, new: Any, *, in_place: bool = False) -> Iterator[dict[str, Any]]:
    """Change `node`, and yield the new tables that can stand at the end of the file instead."""
    in_place = in_place or isinstance(node, InlineTable | list)
    kept, added = compared(old, new)
    for key, value in reversed(kept.items()):
        if value is GONE:
            del node[key]
        elif value != old[key] and are_containers(old[key], value):
            yield from ({key: t} for t in _update(node[key], old[key], value, in_place=in_place))
        elif value != old[key]:
            node[key] = value
    for key, value in added:
        if isinstance(node, list):
            node.append(value)
        elif in_place or not isinstance(value, dict):
            node[key] = value
        else:
            yield {key: value}


def _with_comments(before: str, after: str) -> Iterator[str]:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for action, start, end, *span in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from new[slice(*span)]
        if action != "equal":
            yield from (line for line in old[start:end] if line.lstrip().startswith("#"))
