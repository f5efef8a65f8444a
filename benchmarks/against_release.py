"""The hook's cold start and a warm Recall, as ratios to an earlier commit's, in CPU time.

Each commit writes its own store, and the two take turns.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from corpora import many_records

ROOT = Path(__file__).parents[1]
PACKAGES = (".", "providers", "conformance")
HOOK = "from memory_protocol._main import main; main()"
LOAD = """
import json, sys
from memory_protocol import Memory
with Memory.open(sys.argv[1]) as memory:
    memory.load(json.load(sys.stdin))
"""
RECALL = """
import json, sys, time
from memory_protocol import Memory
prompts = json.load(sys.stdin)
with Memory.open(sys.argv[1]) as memory:
    for warm in (False, True):
        started = time.process_time()
        for prompt in prompts:
            memory.recall(prompt, token_budget=1000)
print((time.process_time() - started) / len(prompts))
"""


def checkout(commit: str, folder: Path) -> Path:
    folder.mkdir()
    tree = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=tree.stdout, check=True)
    return folder


def run(tree: Path, arguments: list[str], given: object) -> tuple[bytes, float]:
    """What Python prints with `tree` first on its path, and its CPU seconds."""
    path = os.pathsep.join(str(tree / package) for package in PACKAGES)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-P", *arguments],
        input=json.dumps(given).encode(),
        env=os.environ | {"PYTHONPATH": path, "MEMP_HOME": str(tree / "home")},
        stdout=subprocess.PIPE,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def hook(tree: Path, store: str, prompts: list[str], turn: int) -> float:
    """The whole process's time, its worker's included."""
    prompt = prompts[turn % len(prompts)]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": str(turn), "prompt": prompt}
    said, seconds = run(tree, ["-c", HOOK, "hook", "--deadline=600", f"--store={store}"], event)
    if not said or said.startswith(b'{"systemMessage"'):
        sys.exit(f"the hook of {tree.name} gave no answer: {said.decode()}")
    return seconds


def recall(tree: Path, store: str, prompts: list[str], turn: int) -> float:
    return float(run(tree, ["-c", RECALL, store], prompts)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public test data")
    parser.add_argument("--released", default="c613c76")
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--records", type=int, default=10_000)
    arguments = parser.parse_args()
    rows = list(many_records(arguments.data, arguments.records))
    prompts = [row["content"][:120] for row in rows if len(row["content"]) > 120][:60]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MEMP_PROJECT="shop", PYTHONDONTWRITEBYTECODE="")
        commits = {"released": arguments.released, "current": arguments.commit}
        trees = [checkout(commit, Path(scratch, name)) for name, commit in commits.items()]
        stores = {tree: f"sqlite:{tree}/memory.db" for tree in trees}
        for tree in trees:
            run(tree, ["-c", LOAD, stores[tree]], rows)
        print(f"{arguments.records:,} records in SQLite{'released':>14}{'current':>10}{'ratio':>8}")
        for measure, turns in ((hook, 41), (recall, 7)):
            pairs = [[measure(t, stores[t], prompts, n) for t in trees] for n in range(turns)][1:]
            old, new = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
            ratio = statistics.median(new / old for old, new in pairs)
            print(f"{measure.__name__:24}{old:11.1f} ms{new:7.1f} ms{ratio:8.2f}")


if __name__ == "__main__":
    main()
