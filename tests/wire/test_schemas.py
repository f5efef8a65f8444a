import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator, ValidationError

from memory_protocol import Memory, model
from memory_protocol._cli import main

ROOT = Path(__file__).parents[2]


def schema(name):
    document = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text("utf-8"))
    Draft202012Validator.check_schema(document)
    return document


def validate(name, data):
    Draft202012Validator(schema(name)).validate(data)


@pytest.fixture
def memory():
    with Memory.open("memory:", project="shop", session="s1", undoable=True) as memory:
        memory.record("Deploy from main; see [[runbook]].", type="project", id="deploy", tags=["a"])
        memory.record("Deploy notes. " * 200, type="reference")
        memory.reinforce("deploy")
        yield memory


def test_the_schemas_are_current():
    pytest.importorskip("pydantic", minversion="2.11", reason="older pydantic words them otherwise")
    command = [sys.executable, ROOT / "scripts" / "generate_schemas.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_real_output_is_valid(memory):
    provider, caller = memory.provider, memory.caller
    recalled = memory.recall("deploy", token_budget=100, explain=True)
    assert recalled.left_out
    assert recalled.records[0].score
    validate("recall_result", model.to_json(recalled))
    validate("memory_record", model.to_json(memory.get("deploy")))
    validate("capabilities", model.to_json(provider.get_capabilities()))
    validate("record_result", model.to_json(memory.update("deploy", "Deploy on [[fridays]].")))

    everything = schema("model")
    for result in (
        provider.list_records(model.ListRecordsRequest()),
        provider.list_links(model.ListLinksRequest()),
        provider.list_changes(model.ListChangesRequest()),
        provider.export_records(model.ExportRequest()),
        provider.get_status(model.StatusRequest(caller=caller)),
        provider.get_policy(model.GetPolicyRequest()),
        provider.explain(model.ExplainRequest(id="deploy")),
        provider.sleep(model.SleepRequest()),
    ):
        chosen = everything | {"$ref": f"#/$defs/{type(result).__name__}"}
        Draft202012Validator(chosen).validate(model.to_json(result))


@pytest.mark.parametrize(
    "fault", [{"type": "diary"}, {"scope": None}, {"tokens": "3"}, {"relevance_score": 1.5}]
)
def test_a_bad_record_is_invalid(fault, memory):
    with pytest.raises(ValidationError):
        validate("memory_record", model.to_json(memory.get("deploy")) | fault)


@pytest.mark.parametrize(("field", "value"), [("type", "user"), ("scope", "global")])
def test_type_and_scope_are_immutable(field, value, memory):
    assert schema("memory_record")["properties"][field]["readOnly"]
    update = model.to_json(model.UpdateRecordRequest(id="deploy", content="new"))
    validate("update_record_request", update)
    with pytest.raises(ValidationError, match=field):
        validate("update_record_request", update | {field: value})
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(memory.get("deploy"), field, value)


def test_what_memp_prints_is_valid():
    for command, name in [
        ("record Deploy-from-main --type feedback --id deploy", "record_result"),
        ("recall deploy --explain", "recall_result"),
        ("get deploy", "memory_record"),
        ("list", "list_records_result"),
    ]:
        done = CliRunner().invoke(main, [*command.split(), "--json"])
        assert '"deploy"' in done.stdout, done.output
        validate(name, json.loads(done.stdout))
