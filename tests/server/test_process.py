"""The log of a process that only serves."""

import subprocess
import sys

WARNS_TWICE = r"""
from memory_protocol._server.process import dedicate
from memory_protocol._support.log import warn

dedicate()
for _ in range(2):
    warn("cannot read \x1b[2Ja\nforged.md")
"""


def test_a_warning_is_one_harmless_line_and_is_not_repeated():
    done = subprocess.run([sys.executable, "-c", WARNS_TWICE], capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert line.endswith(r" memp: warning: cannot read \x1b[2Ja\nforged.md")
