"""Ids from file names, and file names from ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import count

from memory_protocol import rules
from memory_providers._files._folder import digest_of, file_of

_NOT_PORTABLE = re.compile(r'[<>:"|?*]|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)
# Syncthing's mark, and that of Nextcloud, ownCloud, Dropbox and Obsidian Sync.
_CONFLICT_COPY = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}|\([^()/]*conflicted copy[^()/]*\d[^()/]*\)",
    re.IGNORECASE,
)


def is_index(path: str) -> bool:
    return path.rpartition("/")[2].lower() == "memory.md"


def is_conflict_copy(path: str) -> bool:
    return bool(_CONFLICT_COPY.search(path))


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def claimed_id(path: str, stated: str) -> str:
    """The id that a file asks for. A copied or renamed file loses the one in its header."""
    stem = stem_of(path)
    if rules.is_valid_id(stated) and f"{stem}.md" == spare_name(stated):
        return stated
    return stem if rules.is_valid_id(stem) else rules.slugify(stem) or "note"


def assign_ids(claims: Mapping[str, str], held: Iterable[str]) -> dict[str, str]:
    """An id for each place, whatever the order in which they were found.

    Of rivals for one id, only a file at the top may have it. To give it to one in a subfolder
    would take it from a rival that came first, and then it would find the wrong record.
    """
    rivals = defaultdict(list)
    for place, claim in claims.items():
        rivals[claim].append(place)
    ids, taken = {}, set(held)
    for claim, places in rivals.items():
        if len(places) > 1:
            # A file that states the id was written for it, while another had the name.
            ranked = sorted(places, key=lambda p: (p != spare_name(claim), p != f"{claim}.md", p))
            places = list(filter(is_at_top, ranked))
        if places and claim not in taken:
            ids[places[0]] = claim
    taken.update(rivals)
    for place in sorted(claims.keys() - ids.keys()):
        ids[place] = long_id(place, claims[place], taken)
        taken.add(ids[place])
    return ids


def long_id(place: str, claim: str, taken: Container[str]) -> str:
    """`subfolder--claim`, with a number if that is taken."""
    id = "--".join([*file_of(place).split("/")[:-1], claim])
    if not rules.is_valid_id(id):
        id = claim
    numbered = (rules.with_suffix(id, number) if number > 1 else id for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def is_at_top(place: str) -> bool:
    return "/" not in file_of(place)


def possible_names(id: str) -> list[str]:
    """What the file of a new record may be called: `id.md` first, if every system allows it."""
    unfit = _NOT_PORTABLE.search(id) or is_conflict_copy(id)
    return [spare_name(id)] if unfit else [f"{id}.md", spare_name(id)]


def spare_name(id: str) -> str:
    """The file name for a record whose plain name is taken or not allowed."""
    return f"{rules.with_suffix(rules.slugify(id) or 'note', digest_of(id.encode())[:8])}.md"


def folded(path: str) -> str:
    """The form in which macOS and Windows compare names."""
    return unicodedata.normalize("NFC", path).casefold()
