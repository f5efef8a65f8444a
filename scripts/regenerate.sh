#!/usr/bin/env bash
# Rewrites every generated file. Run it in the environment that `python3 run.py setup` makes.
set -euo pipefail
cd "$(dirname "$0")/.."

uv run -q --script proto/generate.py
python scripts/generate_awaited.py
python scripts/generate_schemas.py
python scripts/generate_openapi.py
python scripts/generate_cli_reference.py
python -m memory_conformance._generate docs/spec
uv pip compile -q pyproject.toml --all-extras --group test --group integration --group lint \
    --group docs --universal --python-version 3.11 --no-header --no-annotate -o constraints.txt
