"""Ids: readable, and safe as a file name on every system."""

import re
import unicodedata
from _blake2 import blake2b  # The one in hashlib, without the time to load OpenSSL.

from memory_protocol.rules._limits import MAX_ID_BYTES
from memory_protocol.rules._unicode import normalized

_DERIVED_WORDS = 6
_DERIVED_BYTES = 60
_DEVICES = {"con", "prn", "aux", "nul", *(f"{p}{n}" for p in ("com", "lpt") for n in range(10))}
# A folder's index is MEMORY.md, and Windows keeps the device names.
_RESERVED = frozenset({"memory", *_DEVICES})
_ASCII_GAP = re.compile(r"[^a-z0-9_]+")
_NEVER_IN_ID = re.compile(r"[\x00-\x1f\x7f-\x9f/\\\ud800-\udfff]")


def slugify(name: str) -> str:
    """`name` in lower case with dashes between its words, or "" if it has none.

    Letters and digits of every script survive, and so do underscores.
    """
    name = normalized("NFKC", normalized("NFKC", name).lower())
    if name.isascii():
        slug = _ASCII_GAP.sub("-", name).strip("-")
    else:
        kept = (c if c == "_" or unicodedata.category(c)[0] in "LNM" else " " for c in name)
        slug = "-".join("".join(kept).split())
    slug = _clipped(slug, MAX_ID_BYTES)
    return f"{slug}-note" if slug in _RESERVED else slug


def derive_id(content: str, title: str = "", suggestion: str = "") -> str:
    """The id that a new record asks for: the suggestion, else its title, else its first words.

    No secret in the text gets into it, since ids become file names and are shown everywhere.
    """
    if suggestion and suggestion == slugify(suggestion):
        return suggestion
    from memory_protocol._support.secrets import mask_secrets

    content, title, suggestion = (mask_secrets(t[:1000], " ") for t in (content, title, suggestion))
    if slug := slugify(suggestion):
        return slug
    words = slugify(title) or "-".join(slugify(content[:300]).split("-")[:_DERIVED_WORDS])
    return slugify(_clipped(words, _DERIVED_BYTES)) or "note"


def as_recorded(name: str) -> str:
    """The id for a name. Two names share one only if they differ just in case and spaces."""
    slug = slugify(name)
    if slug == name.lower().replace(" ", "-"):
        return slug
    return name if is_valid_id(name) else second_id(slug or "note", name)


def second_id(id: str, reason: str) -> str:
    """An id near `id` that depends on nothing but `reason`."""
    return with_suffix(id, blake2b(reason.encode(), digest_size=4).hexdigest())


def with_suffix(slug: str, suffix: int | str) -> str:
    """`slug-suffix`, shortened so that it stays within the limit."""
    ending = f"-{suffix}"
    return _clipped(slug, MAX_ID_BYTES - len(ending)) + ending


def is_valid_id(name: str) -> bool:
    """Whether a record can have this id. Wider than a slug, since a file's stem is an id too."""
    return (
        bool(name)
        and not _NEVER_IN_ID.search(name)
        and not name.startswith(".")
        and len(name.encode()) <= MAX_ID_BYTES
        and name.lower() != "memory"
    )


def fold_name(name: str) -> str:
    """The form in which names compare equal whatever their case, separators or `.md` ending."""
    return slugify(name.lower().removesuffix(".md").replace("_", "-"))


def _clipped(slug: str, limit: int) -> str:
    return slug.encode()[:limit].decode(errors="ignore").rstrip("-")
