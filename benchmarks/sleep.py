"""Time a sleep over many episodes in SQLite, while another process keeps writing.

    python benchmarks/sleep.py 20000 100000

The first size is also slept on one core, and by the released commit.
The episodes are seeded: words drawn as unevenly as in real text, with some incidents that recur in
other words, anywhere in the half year that the store covers. Each sleep has a new process.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise, product
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any
from zlib import crc32

from against_release import PACKAGES, ROOT, checkout

from memory_protocol import Memory

SYLLABLES = [consonant + vowel for consonant in "bdfgkmnprtvz" for vowel in "aou"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)][:30_000]
ZIPF = list(accumulate(1 / (rank + 10) for rank in range(len(WORDS))))
RECURRING_SHARE = 0.03
NEW_EPISODES = 100
SPAWN = get_context("spawn")


class BagOfWords:
    """Vectors of MiniLM's size that cost next to nothing, so that embedding time is left aside."""

    name = "bag-of-words"

    def embed(self, texts: Sequence[str]) -> Any:
        import numpy as np

        def vector(word: str) -> Any:
            return np.random.default_rng(crc32(word.encode())).standard_normal(384)

        return [sum(map(vector, text.split())) for text in texts]


def noise(chance: random.Random, words: int) -> list[str]:
    return chance.choices(WORDS, cum_weights=ZIPF, k=words)


def episodes(count: int, days: int) -> Iterator[dict[str, Any]]:
    """The three tellings of an incident share three words, and have its number in their ids."""
    chance, now = random.Random(count), datetime.now(UTC)
    incidents = int(count * RECURRING_SHARE / 3)
    for number in range(count):
        id, words = f"noise-{number}", noise(chance, chance.randint(6, 18))
        if number < 3 * incidents:
            id = f"incident-{number // 3}-{number % 3}"
            words = random.Random(number // 3).sample(WORDS[100:3000], 3) + words[:5]
            chance.shuffle(words)
        yield {
            "id": id,
            "content": " ".join(words),
            "type": "project",
            "sector": "episodic",
            "created_at": now - timedelta(days * chance.random()),
        }


def opened(url: str, vectors: bool) -> Memory:
    return Memory.open(url, project="benchmark", semantic=BagOfWords() if vectors else False)


def fill(url: str, count: int, days: int, vectors: bool) -> None:
    with opened(url, vectors) as memory:
        memory.load(sorted(episodes(count, days), key=lambda episode: episode["created_at"]))


def keep_writing(url: str, stop: Event) -> None:
    chance, waits = random.Random(0), []
    with opened(url, False) as memory:
        while not (waits and stop.wait(0.1)):
            start = time.perf_counter()
            memory.record(" ".join(noise(chance, 10)), type="project", sector="episodic")
            waits.append(time.perf_counter() - start)
    waits.sort()
    median, longest = 1000 * waits[len(waits) // 2], 1000 * waits[-1]
    print(f"  beside it: {len(waits)} writes, median {median:.0f} ms, longest {longest:.0f} ms")


def workers_megabytes() -> int:
    listed = subprocess.check_output(["ps", "-A", "-o", "ppid=,rss=,comm="], text=True)
    rows = (line.split(None, 2) for line in listed.splitlines())
    return (
        sum(int(kb) for ppid, kb, name in rows if int(ppid) == os.getpid() and name != "ps") >> 10
    )


def timed_sleep(memory: Memory, name: str) -> None:
    ticks, sizes, before = [time.perf_counter()], [0], os.times()

    def progress(done: int, total: int) -> None:
        ticks.append(time.perf_counter())
        if len(ticks) % 5 == 0:
            sizes.append(workers_megabytes())

    report, after = memory.sleep(progress=progress), os.times()
    own, workers = (sum(after[part]) - sum(before[part]) for part in (slice(2), slice(2, 4)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak >>= 20 if sys.platform == "darwin" else 10
    longest = max(end - start for start, end in pairwise(ticks))
    print(
        f"  {name}: {ticks[-1] - ticks[0]:.2f} s, {own + workers:.2f} s of CPU ({workers:.1f} in "
        f"workers), peak {peak + max(sizes)} MB ({max(sizes)} in workers), "
        f"{len(ticks) - 1} steps (longest {longest:.1f} s); examined {report.examined}, "
        f"{report.waypoints} waypoints, {len(report.crystallized)} lessons, "
        f"{report.archived} archived",
        flush=True,
    )


def measure(url: str, count: int, vectors: bool, one_core: bool, slept: Event) -> None:
    if one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with opened(url, vectors) as memory:
        timed_sleep(memory, "first sleep")
        slept.set()
        memory.sleep()
        timed_sleep(memory, "nothing new")
        chance = random.Random(1)
        for _ in range(NEW_EPISODES):
            memory.record(" ".join(noise(chance, 10)), type="project", sector="episodic")
        timed_sleep(memory, f"{NEW_EPISODES} new")
        lessons = [record.sources for record in memory.list() if record.sources]
    subjects = [[source.rpartition("-")[0] for source in sources] for sources in lessons]
    found = {s for named in subjects for s in named if s != "noise" and named.count(s) == 3}
    stray = sum(not found.intersection(named) for named in subjects)
    planted = int(count * RECURRING_SHARE / 3)
    print(f"  {len(found)} of {planted} incidents became a lesson; {stray} lessons are of chance")


def started(tree: Path, function: Callable[..., None], *arguments: object) -> BaseProcess:
    """A process that runs the code in `tree`."""
    sys.path[:0] = [str(tree / package) for package in PACKAGES]
    (process := SPAWN.Process(target=function, args=arguments)).start()
    del sys.path[: len(PACKAGES)]
    return process


def run(tree: Path, url: str, count: int, days: int, vectors: bool, one_core: bool) -> None:
    (filler := started(tree, fill, url, count, days, vectors)).join()
    writer = started(tree, keep_writing, url, slept := SPAWN.Event())
    (sleeper := started(tree, measure, url, count, vectors, one_core, slept)).join()
    slept.set()
    writer.join()
    if filler.exitcode or writer.exitcode or sleeper.exitcode:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[20_000, 100_000])
    parser.add_argument("--days", type=int, default=180, help="past 199, sleep also archives")
    parser.add_argument("--vectors", action="store_true", help="give every record a vector")
    parser.add_argument("--released", default="c613c76", help="a commit; empty to compare nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [(count, "now", ROOT) for count in arguments.sizes]
        if arguments.released:
            first, released = arguments.sizes[0], checkout(arguments.released, Path(folder, "old"))
            runs[:0] = [(first, "one core", ROOT)] if sys.platform == "linux" else []
            runs[:0] = [(first, arguments.released, released)]
        for number, (count, name, tree) in enumerate(runs):
            print(f"{count:,} episodes, {name}", flush=True)
            url = f"sqlite:{Path(folder, f'{number}.db')}"
            run(tree, url, count, arguments.days, arguments.vectors, name == "one core")


if __name__ == "__main__":
    main()
