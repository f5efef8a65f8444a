"""Ids from file names, and file names from ids."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

from memory_protocol import rules
from memory_providers._files._folder import digest_of

_NOT_PORTABLE = re.compile(r'[<>:"|?*]|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)


def is_index(path: str) -> bool:
    return path.rpartition("/")[2].lower() == "memory.md"


def stem_of(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]


def claimed_id(path: str, stated: str) -> str:
    """The id that a file asks for. A copied or renamed file loses the one in its header."""
    stem = stem_of(path)
    if rules.is_valid_id(stated) and f"{stem}.md" == spare_name(stated):
        return stated
    return stem if rules.is_valid_id(stem) else rules.slugify(stem) or "note"


def free_id(path: str, claim: str, taken: Container[str]) -> str:
    """`claim`, else `subfolder--claim`, else the same with a number."""
    if claim not in taken:
        return claim
    id = "--".join([*path.split("/")[:-1], claim])
    if not rules.is_valid_id(id):
        id = claim
    numbered = (rules.with_suffix(id, number) if number > 1 else id for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def seniority(path: str) -> tuple[int, str]:
    """The order in which new files choose their ids."""
    return path.count("/"), path


def possible_names(id: str) -> list[str]:
    """What the file of a new record may be called: `id.md` first, if every system allows it."""
    return [spare_name(id)] if _NOT_PORTABLE.search(id) else [f"{id}.md", spare_name(id)]


def spare_name(id: str) -> str:
    """The file name for a record whose plain name is taken or not allowed."""
    return f"{rules.with_suffix(rules.slugify(id) or 'note', digest_of(id.encode())[:8])}.md"


def folded(path: str) -> str:
    """The form in which macOS and Windows compare names."""
    return unicodedata.normalize("NFC", path).casefold()
