"""Header values: read as their writer meant them, and written as valid YAML.

People and agents leave `#`, colons and backticks unquoted, which YAML cuts short or refuses.
So an unquoted value runs to the end of its line, and YAML reads only what is plainly YAML.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

_COMMENT = r"(?:[ \t]+#[ \t].*)?"
_DOUBLE_QUOTED = re.compile(rf'("(?:[^"\\]|\\[\s\S])*+"){_COMMENT}')
_SINGLE_QUOTED = re.compile(rf"('(?:[^']|'')*+'){_COMMENT}")
_BLOCK = re.compile(rf"[|>][-+1-9]{{0,2}}{_COMMENT}[ \t]*\n")
_TRAILING_COMMENT = re.compile(r"(?:^|\s)#.*")
_ITEM = re.compile(r"^[ \t]*-[ \t]+(.*)", re.MULTILINE)
_NULLS = ("~", "null", "Null", "NULL")
_NOT_TEXT = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_NEEDS_QUOTES = re.compile(r": | #|[: ]$")
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_MAX_YAML_CHARACTERS = 1 << 16


def read_text(raw: str) -> str:
    """The text of a value. `raw` is all that follows the key's colon, further lines included."""
    raw = raw.strip()
    if found := _DOUBLE_QUOTED.fullmatch(raw):
        with suppress(ValueError):
            return str(json.loads(found[1]))
    if found := found or _SINGLE_QUOTED.fullmatch(raw):
        if raw.startswith("'") and raw.isprintable():
            return found[1][1:-1].replace("''", "'")
        text = _as_yaml(found[1])
        return text if isinstance(text, str) else found[1][1:-1]
    if block := _BLOCK.match(raw):
        text = _as_yaml(raw)
        if isinstance(text, str):
            return text.rstrip("\n")
        raw = raw[block.end() :]
    return "" if raw in _NULLS else " ".join(filter(None, map(str.strip, raw.split("\n"))))


def read_word(raw: str) -> str:
    """A value such as a type or a date, in which `#` can only start a comment."""
    return read_text(_TRAILING_COMMENT.sub("", raw)).strip()


def read_list(raw: str) -> tuple[str, ...]:
    """The items of `[a, b]`, of `- a` lines, or of `a, b`."""
    raw = raw.strip()
    if raw.startswith("["):
        for parse in (_as_json, _as_yaml):
            items = parse(raw)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                return tuple(items)
        raw = raw.strip("[]")
    parts = map(read_text, _ITEM.findall(raw)) if _ITEM.match(raw) else _between_commas(raw)
    return tuple(filter(None, parts))


def read_mapping(raw: str) -> dict[str, str] | None:
    """The pairs of `{key: value}`, each value spelled as it would be on a line of its own."""
    pairs = _as_json(raw) or _as_yaml(raw)
    if not isinstance(pairs, dict) or not all(map(_is_flat, pairs.values())):
        return None
    return {
        key: spell_text(value) if isinstance(value, str) else spell_list(value)
        for key, value in pairs.items()
    }


def spell_text(text: str) -> str:
    """`text` on one line, in quotes unless every YAML reader would take it as it is."""
    plain = text[:1].isalpha() and text.isprintable() and not _NEEDS_QUOTES.search(text)
    return text if plain and text.lower() not in _NOT_TEXT else quoted(text)


def spell_list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, items))}]"


def quoted(text: str) -> str:
    spelled = json.dumps(text, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda c: f"\\u{ord(c[0]):04x}", spelled)


def _between_commas(raw: str) -> list[str]:
    return [read_text(part) for part in read_text(raw).split(",")]


def _is_flat(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)


def _as_json(raw: str) -> object:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return None


def _as_yaml(raw: str) -> object:
    if len(raw) > _MAX_YAML_CHARACTERS:
        return None
    import yaml

    try:
        # The base loader makes only strings, lists and dicts: no dates, and no objects.
        return yaml.load(f"value: {raw}\n", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return None
