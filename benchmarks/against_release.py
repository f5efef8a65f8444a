"""The hook's cold start, a warm Recall, a durable Record and a load, beside an earlier commit's.

Each commit writes its own store, and the two take turns. The hook and the Recall are in CPU time.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpora import Row, many_records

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
RECORD = """
import json, statistics, sys, time
from memory_protocol import Memory
times = []
with Memory.open(sys.argv[1]) as memory:
    for text in json.load(sys.stdin):
        started = time.perf_counter()
        memory.record(text, type="project")
        times.append(time.perf_counter() - started)
print(statistics.median(times))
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


def record(tree: Path, store: str, texts: list[str], turn: int) -> float:
    return float(run(tree, ["-c", RECORD, store], texts[turn * 200 :][:200])[0])


def load(tree: Path, store: str, rows: list[Row], turn: int) -> float:
    started = time.perf_counter()
    run(tree, ["-c", LOAD, f"{store}-{turn}"], rows)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public test data")
    parser.add_argument("--released", default="c613c76")
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--loaded", type=int, default=100_000)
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
        texts = [f"Again, {row['content']}" for row in rows]
        for measure, given, turns in (
            (hook, prompts, 41),
            (recall, prompts, 7),
            (record, texts, 13),
            (load, list(many_records(arguments.data, arguments.loaded)), 1),
        ):
            pairs = [[measure(t, stores[t], given, n) for t in trees] for n in range(turns)]
            old, new = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
            ratio = statistics.median(new / old for old, new in pairs)
            print(f"{measure.__name__:24}{old:11.1f} ms{new:7.1f} ms{ratio:8.2f}")


if __name__ == "__main__":
    main()
