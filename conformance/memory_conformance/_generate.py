"""Rewrites the generated files: `python -m memory_conformance._generate docs/spec`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from memory_conformance._report import Report
from memory_conformance._requirements import CATALOGUE, read_specification

REPORT_SCHEMA = Path(__file__).with_name("report.schema.json")


def generated_files(specification: Path) -> dict[Path, str]:
    rows = (json.dumps(asdict(row)) for row in read_specification(specification))
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(Report).json_schema(),
    }
    return {
        CATALOGUE: "[\n" + ",\n".join(rows) + "\n]\n",
        REPORT_SCHEMA: json.dumps(schema, indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
