"""How SQLite's costs grow with the store, and what a Markdown folder adds.

python benchmarks/scale.py DATA [--sizes N ...] [--keep FOLDER]

Each store is loaded, and first used, in a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import os
import random
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

from corpora import many_questions, many_records
from timing import race, timed

from memory_protocol import Memory

CALLS = 120
COMMON_WORDS = "really great good thanks love like time"


def opened(path: Path) -> Memory:
    return Memory.open(f"sqlite:{path}" if path.suffix else path, project="shop")


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> int:
    return resource.getrusage(who).ru_maxrss // 1024


def load(data: Path, path: Path, size: int) -> dict[str, float]:
    """A store that was kept is not loaded again; its figures lie beside it."""
    if not (figures := path.with_suffix(".json")).exists():
        started = time.perf_counter()
        with opened(path) as memory:
            memory.load(many_records(data, size))
        measured = {
            "load, s": time.perf_counter() - started,
            "load, CPU s with workers": sum(os.times()[:4]),
            "load, peak MB": peak_megabytes(),
            "load, a worker's peak MB": peak_megabytes(resource.RUSAGE_CHILDREN),
            "file, MB": path.stat().st_size >> 20,
        }
        figures.write_text(json.dumps(measured))
    return json.loads(figures.read_text())


def recall_alone(data: Path, path: Path, size: int) -> dict[str, float]:
    with opened(path) as memory:
        for question in many_questions(data)[:CALLS]:
            memory.recall(question, token_budget=1000)
        old = (memory.get(f"r{n}") for n in random.Random(0).sample(range(size // 10), 40))
        found = sum(r.id in {hit.id for hit in memory.recall(r.content).records} for r in old)
    return {"recall, peak MB": peak_megabytes(), "old records found by their words, of 40": found}


def in_own_process(work: Callable, *arguments: object) -> dict[str, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def growth(data: Path, sizes: list[int], folder: Path) -> dict[str, dict[int, float]]:
    table: dict[str, dict[int, float]] = {}
    paths = {size: folder / f"{size}.db" for size in sizes}
    for size, path in paths.items():
        for work in (load, recall_alone):
            for name, figure in in_own_process(work, data, path, size).items():
                table.setdefault(name, {})[size] = figure
    questions = many_questions(data)
    texts = [row["content"] for row in many_records(data, 2000)]
    calls = {
        "Recall with no query": lambda m, size, n: m.recall(token_budget=1000),
        "Get": lambda m, size, n: m.get(f"r{n * 7919 % size}"),
        "Recall with a query": lambda m, size, n: m.recall(questions[n], token_budget=1000),
        "Recall with common words": lambda m, size, n: m.recall(COMMON_WORDS, token_budget=1000),
        "Recall with a pasted page": lambda m, size, n: m.recall(" ".join(texts[n * 9 :][:30])),
        "Record": lambda m, size, n: m.record(texts[n], type="project"),
    }
    with ExitStack() as stack:
        stores = {size: stack.enter_context(opened(path)) for size, path in paths.items()}
        for name, call in calls.items():
            timers = {
                size: timed(lambda n, m=memory, size=size, call=call: call(m, size, n))
                for size, memory in stores.items()
            }
            table[f"{name}, ms"] = race(timers, range(CALLS))
    return table


def markdown_overhead(data: Path, folder: Path) -> dict[str, float]:
    with opened(folder / "notes") as files, opened(folder / "notes.db") as sqlite:
        for memory in (files, sqlite):
            memory.load(many_records(data, 1000))
        paths = list(map(str, (folder / "notes").glob("*.md")))
        time.sleep(3)  # A file written a moment ago is read again, in case its time is too coarse.
        timers = {
            "files": timed(lambda question: files.recall(question, token_budget=1000)),
            "sqlite": timed(lambda question: sqlite.recall(question, token_budget=1000)),
            "stat": timed(lambda _: list(map(os.stat, paths))),
        }
        return race(timers, many_questions(data)[:CALLS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="keep the stores here, and use those that are")
    arguments = parser.parse_args()
    sizes = arguments.sizes
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMP_HOME"] = scratch
        table = growth(arguments.data, sizes, arguments.keep or Path(scratch))
        ms = markdown_overhead(arguments.data, Path(scratch))
    print("| Records |", *(f"{size:,} |" for size in sizes), "Largest ÷ smallest |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, row in table.items():
        ratio = row[sizes[-1]] / (row[sizes[0]] or 1)
        print(f"| {name} |", *(f"{row[size]:.4g} |" for size in sizes), f"{ratio:.1f} |")
    print(f"\n1,000 Markdown files, ms: {ms}; the bound is {2 * ms['stat'] + ms['sqlite']:.2f}")


if __name__ == "__main__":
    main()
