"""A server's Recalls a second, and how a small tenant fares beside a large, busy one.

Each contender is a `memp serve` command on a store of its own, and they take turns. Give
`--release` the `memp` of an earlier release to compare with it.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from corpora import many_questions, many_records

from memory_protocol import Memory

SIZES = {"small": 100, "large": 10_000}
CLIENTS = 8


@contextmanager
def serving(memp: list[str], options: list[str], data: Path) -> Iterator[dict[str, str]]:
    """Each tenant's URL."""
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str, given: str = "") -> str:
            done = subprocess.run(
                [*command, *arguments], input=given, cwd=folder, capture_output=True, text=True
            )
            done.check_returncode()
            return done.stdout.strip()

        command = [*memp, f"--store=sqlite:{folder}/db", "--project=shop"]
        tokens = {}
        for tenant, size in SIZES.items():
            lines = "\n".join(map(json.dumps, many_records(data, size)))
            run("import", "-", f"--namespace={tenant}", given=lines)
            tokens[tenant] = run("token", "create", "--role=read", f"--namespace={tenant}")
        serve = [*command, "serve", "--grpc=:0", "--rate-limit=0", *options]
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(serve, cwd=folder, text=True, **pipes) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().split()[-1]
                yield {tenant: f"{url}?token={token}" for tenant, token in tokens.items()}
            finally:
                server.terminate()


def recalls(url: str, questions: list[str], seconds: float, pause: float = 0) -> list[float]:
    """How long each took."""
    taken, end = list[float](), time.monotonic() + seconds
    with Memory.open(url, project="shop") as memory:
        for question in cycle(questions):
            if (started := time.monotonic()) > end:
                break
            memory.recall(question, token_budget=500)
            taken.append(time.monotonic() - started)
            time.sleep(pause)
    return taken


def crowd(url: str, questions: list[str], seconds: float, status: bool = False) -> float:
    """Recalls a second from several clients. With `status`, one more asks for that all the time."""
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as pool, Memory.open(url, project="shop") as memory:
        runs = [pool.submit(recalls, url, questions[n::CLIENTS], seconds) for n in range(CLIENTS)]
        while status and time.monotonic() < end:
            memory.status()
        return sum(len(run.result()) for run in runs) / seconds


def one_round(urls: dict[str, str], questions: list[str], seconds: float) -> dict[str, float]:
    def slowest_hundredth() -> float:
        taken = recalls(urls["small"], questions, seconds, pause=0.005)
        return 1000 * quantiles(taken * 2, n=100, method="inclusive")[-1]

    rate, alone = crowd(urls["large"], questions, seconds), slowest_hundredth()
    with multiprocessing.get_context("spawn").Pool(1) as elsewhere:
        elsewhere.apply(recalls, (urls["large"], questions, 0.1))
        elsewhere.apply_async(crowd, (urls["large"], questions, seconds + 1, True))
        time.sleep(0.5)
        beside = slowest_hundredth()
    return {
        "recalls_a_second": rate,
        "alone_ms": alone,
        "beside_ms": beside,
        "ratio": beside / alone,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--release", metavar="MEMP")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, multiprocessing.cpu_count()])
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    ours = [sys.executable, "-m", "memory_protocol"]
    contenders = {f"--workers {n}": (ours, [f"--workers={n}"]) for n in given.workers}
    if given.release:
        contenders["release"] = [given.release], []
    questions = many_questions(given.data)
    with ExitStack() as stack:
        servers = {n: stack.enter_context(serving(*c, given.data)) for n, c in contenders.items()}
        for urls in servers.values():
            crowd(urls["large"], questions, given.seconds)
        rounds = [
            {name: one_round(urls, questions, given.seconds) for name, urls in servers.items()}
            for _ in range(given.rounds)
        ]
    for name, figures in rounds[0].items():
        print(name, {key: round(median(r[name][key] for r in rounds), 1) for key in figures})


if __name__ == "__main__":
    main()
