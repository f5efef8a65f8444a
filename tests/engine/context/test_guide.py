import re
import shlex
import subprocess
import sys
from pathlib import Path

GUIDE = (Path(__file__).parents[3] / "docs/guides/context.md").read_text("utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)[1]


def test_the_python_checks_itself():
    exec(block("python"), {})


def test_the_commands_print_the_note_in_its_frame(memp_home):
    for line in block("sh").splitlines():
        command = [sys.executable, "-m", "memory_protocol", *shlex.split(line)[1:]]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.fullmatch(r"<memp-memory>\n.*\n\[.*\] Never deploy .*\n</memp-memory>\n", done.stdout)
