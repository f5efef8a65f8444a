"""Generated entries. They are real records, since a store may keep them as records."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from memory_protocol import model, rules
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType, RecordStatus, Sector
from memory_protocol.store import Entry, encode_record

NOW = datetime(2026, 1, 1, tzinfo=UTC)
EMBEDDERS = ("certify-a", "certify-b")
# Each list holds names that a careless comparison takes for one another.
NAMESPACES = ("-a", "-A", "-a:record/é", "-a/@u")
OWNERS = (
    (MemoryScope.GLOBAL, ""),
    (MemoryScope.PROJECT, "/work/shop"),
    (MemoryScope.PROJECT, "/work/Shop"),
    (MemoryScope.PROJECT, "/work/shop/o'neil, 100%"),
    (MemoryScope.PROJECT, ""),
    (MemoryScope.SESSION, "/work/shop"),
    (MemoryScope.SESSION, "s" * 300),
    (MemoryScope.SESSION, "s" * 301),
)
TAGS = ("red", "Red", "red-hot", "r_d", "100%", "a, b", "a", 'it\'s "x"', "記憶", "t" * 200)
# By code point, which is not the order of a locale, of numbers or of UTF-16.
KEYS = (
    *("a", "a-2", "a-10", "a-b", "a_b", "ab", "B", "b", "7", "007", "e", "é", "z"),
    *("a記", "a\ufa0e", "a𠮷", "k" * 199, "k" * 200),
)
SIDE_KEYS = (*(f"{key}/1" for key in KEYS), "a", "a/2", "a/10", "A/1", "a%/1", "a/𠮷", "a0")
SIDE_KINDS = ("change", "receipt")

_SYLLABLES = [consonant + vowel for consonant in "bdgkpvz" for vowel in "aou"]
WORDS = (
    *("kiln", "kilnwork", "café", "null", "42", "記憶", "żółw", "near"),
    *(f"{first}{second}k" for first in _SYLLABLES for second in _SYLLABLES[:4]),
)
"""The commonest first."""
_WORD_ODDS = [1 / rank for rank in range(1, len(WORDS) + 1)]
# Few, so that they tie. Some differ by less than a second, and one is from before 1970.
TIMES = (
    *(NOW - timedelta(days=days) for days in (1, 2, 30, 200, 900, 21_000)),
    *(NOW - timedelta(days=2, microseconds=n) for n in (1, 1000, 400_000)),
)
_DIMENSIONS, _PIECES = 384, 8


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # Vectors that share pieces are near. Pieces differ in length, so a dot product misranks.
        self._pieces = [
            [
                bytes(self.randint(-most, most) % 256 for _ in range(_DIMENSIONS // _PIECES))
                for most in (30, 70, 127)
            ]
            for _ in range(_PIECES)
        ]

    def some(self, values: Any, most: int, least: int = 0) -> tuple[Any, ...]:
        values = list(values)
        return tuple(self.sample(values, min(self.randint(least, most), len(values))))

    def text(self) -> str:
        return " ".join(self.choices(WORDS, _WORD_ODDS, k=self.randint(3, 9)))

    def vector(self) -> bytes:
        return b"".join(map(self.choice, self._pieces))

    def embedded(self, entry: Entry) -> Entry:
        embedder = self.choice(("", *EMBEDDERS, EMBEDDERS[0], EMBEDDERS[0]))
        return entry._replace(embedder=embedder, vector=self.vector() if embedder else b"")

    def record(self, id: str, **fixed: Any) -> MemoryRecord:
        scope, owner = self.choice((*OWNERS, *OWNERS[:2] * 3))
        at = self.choice(TIMES)
        fields: dict[str, Any] = {
            "type": self.choice(list(MemoryType)),
            "scope": scope,
            "owner": owner,
        }
        fields |= {"created_at": at, "updated_at": at, **self._changeable(), **fixed}
        return MemoryRecord(id=id, **fields)

    def revised(self, record: MemoryRecord) -> MemoryRecord:
        """Mostly in one field, since an index may be renewed only when the text changes."""
        fields = self._changeable() | {"created_at": self.choice(TIMES)}
        if record.scope == MemoryScope.PROJECT:
            fields["owner"] = self.choice(OWNERS[1:5])[1]
        different = [item for item in fields.items() if item[1] != getattr(record, item[0])]
        return replace(record, **dict(self.some(different, self.choice((1, 1, 6)), least=1)))

    def _changeable(self) -> dict[str, Any]:
        link = f" [[{self.choice(KEYS[:6])}]]" if self.random() < 0.2 else ""
        return {
            "content": self.text() + link,
            "title": self.choice(WORDS) if self.random() < 0.15 else "",
            "tags": self.some(TAGS, 3),
            "status": RecordStatus.PENDING if self.random() < 0.15 else RecordStatus.CANONICAL,
            "archived": self.random() < 0.15,
            "sector": self.choice(list(Sector)),
            "importance": self.choice((0.02, 0.5, 0.75, 0.75, 1.0)),
            "pinned": self.random() < 0.15,
            "consolidated": self.random() < 0.5,
            "superseded_by": self.choice(KEYS) if self.random() < 0.1 else "",
        }


def entry_of(record: MemoryRecord, namespace: str, policy: model.Policy) -> Entry:
    return encode_record(rules.complete(record), namespace, policy)
