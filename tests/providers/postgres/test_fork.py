import os
import subprocess
import sys

import pytest

# A process of its own, so that the child ends as a web server's worker does: by running atexit.
PROGRAM = """
import os, sys
from memory_protocol import Memory

memory = Memory.open(sys.argv[1], project="shop")
for id in ("parent", "child"):
    memory.record(id, type="user", id=id)
id = "parent" if (child := os.fork()) else "child"
assert {memory.get(id).content for _ in range(100)} == {id}
if child:
    assert os.waitpid(child, 0)[1] == 0
    print(memory.get("child").content)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_and_its_parent_never_get_each_others_answers(url):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, url], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (0, "child\n"), done.stderr
