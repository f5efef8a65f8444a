"""`memp protos` gives another language all that it needs."""

import re
from pathlib import Path

from click.testing import CliRunner

from memory_protocol._cli import main

ROOT = Path(__file__).parents[2]


def test_it_writes_every_proto_with_its_package_options_and_every_schema(tmp_path):
    assert CliRunner().invoke(main, ["protos", str(tmp_path / "out")]).exit_code == 0
    for source in [*(ROOT / "proto").rglob("*.proto"), *(ROOT / "schemas").glob("*.json")]:
        text = (tmp_path / "out" / source.relative_to(ROOT)).read_text("utf-8")
        assert text == source.read_text("utf-8")
        if source.suffix == ".proto":
            options = re.findall(r"^option (\w+) =", text, re.MULTILINE)
            assert options == ["go_package", "java_package"], source


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "proto").touch()
    run = CliRunner().invoke(main, ["protos", str(tmp_path)])
    assert run.exit_code
    assert f"cannot write to {tmp_path}" in run.output
