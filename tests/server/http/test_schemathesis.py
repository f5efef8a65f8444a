import json
import subprocess
import sys

import pytest

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"
IDS = [f"deploy-{n}" for n in range(20)]
ID_FIELDS = {"id", "supersedes", "superseded_by"}


@pytest.mark.parametrize(
    ("store", "options"),
    [
        ("sqlite", "--phases fuzzing --max-examples 8"),
        *(
            pytest.param(
                store,
                "--phases coverage,fuzzing --max-examples 100",
                marks=[pytest.mark.full, pytest.mark.timeout(3600)],
            )
            for store in ("sqlite", "file")
        ),
    ],
    ids=["short", "long-sqlite", "long-file"],
)
def test_no_request_makes_a_server_error(serve, tmp_path, store, options):
    pytest.importorskip("schemathesis", reason="needs the schemathesis package")
    api = serve(f"{store}:{tmp_path / 'store'}")
    for n, id in enumerate(IDS):
        content = f"Deploy {n} failed on the disk; see [[deploy-{n + 1}]]."
        fields = {"sector": "episodic", "undoable": True, "review": n % 4 == 0}
        api.call("record", id=id, type="project", content=content, **fields)
    document = api.client.get("/openapi.json").json()
    (tmp_path / "openapi.json").write_text(json.dumps(with_real_ids(document)))

    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--url", api.url]
    command += f"--checks {CHECKS} --seed 7 --no-shrink --suppress-health-check all".split()
    done = subprocess.run(command + options.split(), cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, document["paths"].values()))
    assert f"Tested: {operations}" in done.stdout


def with_real_ids(document):
    """Random ids alone would seldom get past "not found"."""
    for schema in document["components"]["schemas"].values():
        if schema.get("additionalProperties") is False:
            for name in schema["properties"].keys() & ID_FIELDS:
                schema["properties"][name] = {"anyOf": [{"enum": IDS}, schema["properties"][name]]}
    return document
