"""What is wrong, and what would mend it."""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256


class Problem(StrEnum):
    """The most pressing first."""

    SECRET = "secret"
    UNREADABLE = "unreadable"
    CONTRADICTION = "contradiction"
    DUPLICATE = "duplicate"
    DANGLING_LINK = "dangling-link"
    MISSING_FILE = "missing-file"
    EXPIRED = "expired"
    OVERSIZED = "oversized"
    UNUSED = "unused"


class Action(StrEnum):
    """In the order in which several are carried out: text is mended before it is put away."""

    MASK = "mask"
    RELINK = "relink"
    REPLACE = "replace"
    SPLIT = "split"
    PIN = "pin"
    UNPIN = "unpin"
    RESTORE = "restore"
    SUPERSEDE = "supersede"
    ARCHIVE = "archive"
    DELETE = "delete"


@dataclass(frozen=True, kw_only=True)
class Mend:
    """One step on the record `id`."""

    action: Action
    id: str
    old: str = ""
    """The link or the text to take out."""
    new: str = ""
    """What takes its place, or the id of the record that does."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: Problem
    ids: tuple[str, ...] = ()
    """The record to mend, then any that it was compared with."""
    reason: str
    advice: str
    """The mend, in words."""
    mend: Mend | None = None
    """None when only a person can do it."""

    @property
    def key(self) -> str:
        """The same from run to run, for as long as the finding stands."""
        named = repr((self.kind, self.ids, self.mend or self.reason))
        return sha256(named.encode()).hexdigest()[:8]
