"""The suite and the specification say the same thing."""

import re
from collections import Counter
from pathlib import Path

import pytest

from memory_conformance._checks import CHECKS
from memory_conformance._generate import generated_files
from memory_conformance._requirements import REQUIREMENTS, SPEC_VERSION, read_specification
from memory_protocol.model import Extension

SPECIFICATION = Path(__file__).parents[2] / "docs" / "spec"


def test_the_generated_files_are_current():
    pytest.importorskip("pydantic", minversion="2.14", reason="older pydantic words them otherwise")
    for path, text in generated_files(SPECIFICATION).items():
        assert path.read_text(encoding="utf-8") == text, (
            "run `python -m memory_conformance._generate docs/spec`"
        )
    assert f"Version {SPEC_VERSION}." in (SPECIFICATION / "index.md").read_text(encoding="utf-8")


def test_every_requirement_has_its_own_id_a_level_and_a_part():
    rows = read_specification(SPECIFICATION)
    assert Counter(row.id for row in rows).most_common(1)[0][1] == 1
    assert {row.level for row in rows} == {"MUST", "SHOULD", "MAY"}
    assert {row.part for row in rows} <= {"core", "rulings", "semantic", "store", *Extension}


def test_every_must_and_should_has_a_check_or_a_reason_but_not_both():
    checked = {check.requirement.id for check in CHECKS}
    due = {id for id, row in REQUIREMENTS.items() if row.level != "MAY" and not row.unobservable}
    assert checked == due


def test_every_id_that_the_pages_cite_exists():
    areas = "|".join({id.partition("-")[0] for id in REQUIREMENTS})
    for page in [*SPECIFICATION.glob("*.md"), SPECIFICATION.parent / "guides" / "certify.md"]:
        cited = re.findall(rf"\b(?:{areas})-\d+", page.read_text(encoding="utf-8"))
        assert set(cited) <= REQUIREMENTS.keys(), page
