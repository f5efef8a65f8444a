"""The specification's requirements, as data. `_generate` copies them from docs/spec."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

SPEC_VERSION = "1.0"
CORE = "core"
RULINGS = "rulings"
SEMANTIC = "semantic"
STORE = "store"
CATALOGUE = Path(__file__).with_name("requirements.json")

Level = Literal["MUST", "SHOULD", "MAY"]

_PART = re.compile(r"<!-- part: (\w+) -->")
_ROW = re.compile(r"\| *([A-Z]+-\d+) *\|(.*)\| *")


@dataclass(frozen=True)
class Requirement:
    """One row of the specification."""

    id: str
    level: Level
    part: str
    """`core`, an extension's name, `semantic`, `store` or `rulings`."""
    text: str
    unobservable: str = ""
    """Why it has no check, if it has none."""


def read_specification(folder: Path) -> list[Requirement]:
    """The requirements in the pages of `folder`: the core's, the extensions', the rulings."""
    rows = [row for page in sorted(folder.glob("*.md")) for row in _rows(page)]
    reasons = {id: cells[0] for _, id, cells in rows if len(cells) == 1}
    found = [
        Requirement(id, cast(Level, cells[0]), part, cells[1], reasons.get(id, ""))
        for part, id, cells in rows
        if len(cells) > 1
    ]
    return sorted(found, key=lambda row: (row.part != CORE, row.part == RULINGS))


def _rows(page: Path) -> Iterator[tuple[str, str, list[str]]]:
    part = ""
    for line in page.read_text(encoding="utf-8").splitlines():
        if marker := _PART.fullmatch(line):
            part = marker[1]
        elif row := _ROW.fullmatch(line):
            yield part, row[1], [cell.strip() for cell in re.split(r"(?<!\\)\|", row[2])]


REQUIREMENTS = {row["id"]: Requirement(**row) for row in json.loads(CATALOGUE.read_bytes())}
