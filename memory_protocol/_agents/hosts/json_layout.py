"""Carries a change of value into JSON text, around its comments and its spacing."""

import json
import re
from typing import Any

import json5
from json5.dumper import ModelDumper
from json5.loader import ModelLoader
from json5.model import Comment, JSONObject
from json5.tokenizer import tokenize

from memory_protocol._agents.hosts.differences import GONE, are_containers, compared


def rewritten_json(text: str, old: object, new: object, step: str) -> str:
    """`step` is one level of indentation."""
    document = json5.loads(text, loader=ModelLoader())
    inside = _text(document.value, old, new, "\n", step)
    return _taken(document.wsc_before) + inside + _taken(document.wsc_after)


def _text(node: Any, old: Any, new: Any, line: str, step: str) -> str:
    """A node's text for its new value. `line` is the break and the indent of its own line."""
    if old == new:
        return _source(node)
    before, after = _taken(node.wsc_before), _taken(node.wsc_after)
    if are_containers(old, new):
        return before + _container(node, old, new, line, step) + after
    return before + _joined(_comments(node, line), _fresh(new, line, step)) + after


def _container(node: Any, old: Any, new: Any, line: str, step: str) -> str:
    is_object, inner = isinstance(node, JSONObject), line + step
    heads = node.keys if is_object else node.values
    # A gap is the spacing and the comments before a member, or before the closing bracket.
    last = node.trailing_comma or (node.values and node.values[-1])
    gaps = [*(_taken(head.wsc_before) for head in heads), _taken(last.wsc_after) if last else ""]
    gaps[0] = _taken(node.leading_wsc) + gaps[0]
    kept, added = compared(old, new)
    members, carried = [], ""
    for index, value in enumerate(node.values):
        name = f"{_source(heads[index])}:" if is_object else ""
        key = next(iter(json5.loads(f"{{{name}0}}"))) if is_object else index
        gap, carried = _joined(carried, gaps[index]), ""
        if kept[key] is GONE:
            carried = gap.rstrip() + _comments(value, inner)
        else:
            members.append(gap + name + _text(value, old[key], kept[key], inner, step))
    end = _joined(carried, gaps[-1]) or ("" if members else line)
    for key, value in added:
        name = f"{json.dumps(key, ensure_ascii=False)}: " if is_object else ""
        members.append(end.rstrip() + inner + name + _fresh(value, inner, step))
        end = end[len(end.rstrip()) :]
    inside = ",".join(members) + ("," if node.trailing_comma and members else "") + end
    return ("{%s}" if is_object else "[%s]") % (inside if inside.strip() else "")


def _comments(node: Any, line: str) -> str:
    tokens = tokenize(_source(node))
    return "".join(line + token.value for token in tokens if "COMMENT" in str(token.type))


def _joined(comments: str, rest: str) -> str:
    """What follows a comment must not be on its line."""
    return comments + ("\n" if comments and not re.match(r"[ \t\r]*\n", rest) else "") + rest


def _fresh(value: object, line: str, step: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", line)


def _source(node: Any) -> str:
    return json5.dumps(node, dumper=ModelDumper())  # type: ignore[arg-type]


def _taken(parts: list[str | Comment]) -> str:
    text = "".join(part if isinstance(part, str) else part.value for part in parts)
    parts.clear()
    return text
