"""A server's Recalls a second, and how a small tenant fares beside a large, busy one.

Each contender is a `memp serve` command on a store of its own, and they take turns. One is the
released commit's. All have the same clients, on the same cores.
"""

import argparse
import json
import multiprocessing
import os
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

from against_release import HOOK as MEMP
from against_release import PACKAGES, ROOT, checkout
from corpora import many_questions, many_records

from memory_protocol import Memory

SIZES = {"small": 100, "large": 10_000}
CLIENTS = 8


@contextmanager
def serving(tree: Path, options: list[str], data: Path) -> Iterator[dict[str, str]]:
    """Each tenant's URL, on a server that runs the source in `tree`."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.pathsep.join(str(tree / package) for package in PACKAGES)
        environment = os.environ | {"PYTHONPATH": path, "MEMP_HOME": folder}
        how: dict[str, Any] = {"cwd": folder, "env": environment, "text": True}
        how |= {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [sys.executable, "-P", "-c", MEMP, f"--store=sqlite:{folder}/db"]

        def run(*arguments: str, given: str = "") -> str:
            done = subprocess.run([*command, *arguments], input=given, check=True, **how)
            return str(done.stdout.strip())

        tokens = {}
        for tenant, size in SIZES.items():
            lines = "\n".join(map(json.dumps, many_records(data, size)))
            run("import", "-", "--project=shop", f"--namespace={tenant}", given=lines)
            tokens[tenant] = run("token", "create", "--role=read", f"--namespace={tenant}")
        serve = [*command, "serve", "--grpc=:0", "--rate-limit=0", *options]
        with subprocess.Popen(serve, **how) as server:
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
    parser.add_argument("--released", default="c613c76")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, multiprocessing.cpu_count()])
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    questions = many_questions(given.data)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        contenders = {"released": (checkout(given.released, scratch / "tree"), list[str]())}
        contenders |= {f"--workers {n}": (ROOT, [f"--workers={n}"]) for n in given.workers}
        servers = {n: stack.enter_context(serving(*c, given.data)) for n, c in contenders.items()}
        for urls in servers.values():
            crowd(urls["large"], questions, given.seconds)
        rounds = [
            {name: one_round(urls, questions, given.seconds) for name, urls in servers.items()}
            for _ in range(given.rounds)
        ]
    for name, figures in rounds[0].items():
        medians = {key: median(r[name][key] for r in rounds) for key in figures}
        medians["against_released"] = median(
            r[name]["recalls_a_second"] / r["released"]["recalls_a_second"] for r in rounds
        )
        print(name, {key: round(figure, 2) for key, figure in medians.items()})


if __name__ == "__main__":
    main()
