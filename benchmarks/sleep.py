"""Time a sleep over many episodes in SQLite, while another process keeps writing.

    python benchmarks/sleep.py 10000 100000

The episodes are seeded: words drawn as unevenly as in real text, with some incidents that recur in
other words, anywhere in the half year that the store covers. Each size runs in a new process.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise, product
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any
from zlib import crc32

from memory_protocol import Memory

SYLLABLES = [consonant + vowel for consonant in "bdfgkmnprtvz" for vowel in "aou"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)][:30_000]
ZIPF = list(accumulate(1 / (rank + 10) for rank in range(len(WORDS))))
RECURRING_SHARE = 0.03
NEW_EPISODES = 100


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


def timed_sleep(memory: Memory, name: str) -> None:
    ticks, cpu = [time.perf_counter()], time.process_time()
    report = memory.sleep(progress=lambda done, total: ticks.append(time.perf_counter()))
    longest = max(after - before for before, after in pairwise(ticks))
    print(
        f"  {name}: {ticks[-1] - ticks[0]:.2f} s, {time.process_time() - cpu:.2f} s of CPU, "
        f"{len(ticks) - 1} steps (longest {longest:.1f} s); examined {report.examined}, "
        f"{report.waypoints} waypoints, {len(report.crystallized)} lessons, "
        f"{report.archived} archived",
        flush=True,
    )


def measure(url: str, count: int, vectors: bool) -> None:
    context = get_context("spawn")
    writer = context.Process(target=keep_writing, args=(url, stop := context.Event()))
    with opened(url, vectors) as memory:
        writer.start()
        try:
            timed_sleep(memory, "first sleep")
        finally:
            stop.set()
            writer.join()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"  peak memory: {peak >> (20 if sys.platform == 'darwin' else 10)} MB")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000])
    parser.add_argument("--days", type=int, default=180, help="past 199, sleep also archives")
    parser.add_argument("--vectors", action="store_true", help="give every record a vector")
    arguments = parser.parse_args()
    processes = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    for count in arguments.sizes:
        print(f"{count:,} episodes", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            url = f"sqlite:{Path(folder) / 'memory.db'}"
            processes.submit(fill, url, count, arguments.days, arguments.vectors).result()
            processes.submit(measure, url, count, arguments.vectors).result()
    processes.shutdown()


if __name__ == "__main__":
    main()
