"""The manual's shell blocks run as written, but for their addresses and secrets."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs bash")

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
RUN_BY_THEIR_OWN_TESTS = {"guides/context.md", "guides/grpc.md", "guides/write-a-provider.md"}
SET_UP = re.compile(r"^(pip install|micromamba create|export (PATH|MEMP_STORE)=).*\n", re.MULTILINE)
"""What `.ci/setup` has done already."""
SERVERS_IN_THE_BACKGROUND = """
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
memp() {
    case "$1" in
        serve | ui)
            mkfifo started
            env memp "$@" >started &
            exec {server}<started && rm started && head -n 1 <&$server ;;
        *) command memp "$@" ;;
    esac
}
"""
NOTE = 'memp record "Deploy from main." --type feedback >/dev/null'

# What a page takes for granted, and what its commands must print.
PAGES = {
    "index.md": ("", ["Deploys need two approvals"]),
    "guides/coding-agents.md": ("mkdir ~/.claude", ["settings.json", "<memp-memory>"]),
    "guides/certify.md": (
        r"printf '#!/bin/sh\nexec memp serve --store memory: --grpc $2' >my-server; chmod +x my-*",
        ["Certified"],
    ),
    "guides/tidy.md": ("", ['"findings"']),
    "guides/ui.md": (
        "TOKEN=$(memp token create --role read); memp serve --grpc 127.0.0.1:50051 >/dev/null",
        ["http://127.0.0.1:"] * 3,
    ),
    "guides/http.md": ("", ['"id": "deploy-from-main"', '"content": "Deploy from main."', "memp_"]),
    "guides/team-server.md": (
        f"MEMP_NAMESPACE=payments {NOTE}; OTHER_STORE=$EMPTY_DATABASE",
        ["listening on grpcs://", "skipped 1 already there"],
    ),
    "reference/access.md": (
        f"URL=sqlite:team.db; MEMP_STORE=$URL MEMP_NAMESPACE=acme {NOTE}\n"
        "TOKEN=$(memp token create --store $URL --namespace acme --role read)",
        ["listening on grpcs://", "Deploy from main."],
    ),
    "reference/import-export.md": (NOTE, ["Imported 1 record."]),
    "reference/markdown-folders.md": ("", ["webhook"]),
    "reference/recall.md": ("", ["The model is in"]),
}


def commands_on(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(
        block if language == "sh" else "".join(re.findall(r"^\$ (.*\n)", block, re.MULTILINE))
        for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.M | re.S)
    )


def on_this_machine(script):
    script = re.sub(r"MEMP_TOKEN=\S+", "MEMP_TOKEN=$TOKEN", SET_UP.sub("", script))
    script = re.sub(r"0\.0\.0\.0|memory\.example\.com|localhost", "127.0.0.1", script)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return re.sub(r"\b(50051|7070)\b", str(listener.getsockname()[1]), script)


def test_no_page_with_commands_is_left_out():
    pages = {path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md")}
    assert set(filter(commands_on, pages)) - RUN_BY_THEIR_OWN_TESTS == PAGES.keys()


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_commands(page, tmp_path, request):
    given, expected = PAGES[page]
    script = on_this_machine(f"{given}\n{commands_on(page)}")
    for program in re.findall(r"^(curl|java|pg_dump) ", script, re.MULTILINE):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(tmp_path),
        "BROWSER": "true",
    }
    if "cert.pem" in script:
        cert, _ = request.getfixturevalue("certificate")
        environment["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = str(cert)
    if "pg_dump" in script:
        new_database = request.getfixturevalue("new_database")
        environment |= {"MEMP_STORE": new_database(), "EMPTY_DATABASE": new_database()}
    if "model fetch" in script:
        if not (model := os.environ.get("MEMP_TEST_MODEL")):
            pytest.skip("set MEMP_TEST_MODEL to the folder of the model")
        environment["MEMP_MODEL"] = model
    for example in ("memory", "java"):
        shutil.copytree(ROOT / "examples" / example, tmp_path / "examples" / example)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", SERVERS_IN_THE_BACKGROUND + script],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert re.search(".*".join(map(re.escape, expected)), done.stdout, re.DOTALL), done.stdout
