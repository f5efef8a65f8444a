"""The bodies of Spector's calls, with Spector's names."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from memory_protocol import model


class SpectorTier(StrEnum):
    """Working memory, or the sector of that name."""

    WORKING = "WORKING"
    EPISODIC = "EPISODIC"
    SEMANTIC = "SEMANTIC"
    PROCEDURAL = "PROCEDURAL"


@dataclass(frozen=True, kw_only=True)
class SpectorRemember:
    """Something to remember. Spector's other fields are ignored."""

    text: str
    tier: SpectorTier = SpectorTier.SEMANTIC
    tags: tuple[str, ...] | str = ()
    """A list, or one string with commas."""
    interest: float = 0
    """The importance, up to 1. Spector's clients send 0 for none, so 0 is the default's."""
    id: str = ""
    metadata: dict[str, Any] | None = None
    """Kept as the record's payload."""


@dataclass(frozen=True, kw_only=True)
class SpectorQuery:
    """What to look for. Spector's other fields are ignored."""

    query: str
    topK: int = 5
    tags: tuple[str, ...] | str = ()
    minSalience: float = 0


@dataclass(frozen=True, kw_only=True)
class SpectorReceipt:
    """What became of a memory. It is done already, whatever `taskId` suggests."""

    id: str
    status: str
    taskId: str


@dataclass(frozen=True, kw_only=True)
class SpectorMemory:
    """A record, or an item of working memory."""

    id: str
    text: str
    tier: SpectorTier
    tags: tuple[str, ...]
    importance: float
    decayFactor: float
    """Its salience."""
    recallCount: int
    """How often it was reinforced."""
    metadata: dict[str, Any]
    createdAt: datetime
    updatedAt: datetime


@dataclass(frozen=True, kw_only=True)
class SpectorMatch(SpectorMemory):
    """A memory that was found. The two scores are one, from 0 to 1."""

    score: float
    cognitiveScore: float


@dataclass(frozen=True, kw_only=True)
class SpectorStatus:
    """How many memories there are."""

    totalMemories: int
    tierCounts: dict[str, int]
    workingCount: int
    episodicCount: int
    semanticCount: int
    proceduralCount: int


def tier_of(sector: str) -> SpectorTier:
    """Spector has no emotional or reflective tier, so those count as semantic."""
    if sector in (model.Sector.EPISODIC, model.Sector.PROCEDURAL):
        return SpectorTier(sector.upper())
    return SpectorTier.SEMANTIC
