"""What one user's Recall costs among many users, beside the same user alone.

python benchmarks/users.py DATA [--users N] [--postgres URL]
"""

import argparse
import resource
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from corpora import many_questions, many_records
from tenants import scratch_database
from timing import race, timed

from memory_protocol import Memory

RECORDS_A_USER, CALLS = 20, 220


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def measure(data: Path, users: int, alone: Memory, crowded: Memory) -> None:
    rows = list(many_records(data, RECORDS_A_USER))  # The same for all, so that they compare.
    alone.for_user("0").load(rows)
    for user in range(users):
        crowded.for_user(str(user)).load(rows)
    questions, turns = many_questions(data), count()
    calls = {
        "alone": lambda text: alone.for_user("0").recall(text),
        "among all": lambda text: crowded.for_user("0").recall(text),
        "each time another": lambda text: crowded.for_user(str(next(turns) % users)).recall(text),
    }
    medians = race({name: timed(call) for name, call in calls.items()}, questions[:CALLS])
    for name, ms in medians.items():
        print(f"{name:20}{ms:7.2f} ms{ms / medians['alone']:7.2f} times alone")
    for user in range(users):
        crowded.for_user(str(user)).recall(questions[user % len(questions)])
        if (user + 1) % max(users // 4, 1) == 0:
            print(f"peak memory after serving {user + 1:,} users: {peak_megabytes()} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--postgres", metavar="URL", help="by default, SQLite")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        urls = [
            stack.enter_context(scratch_database(arguments.postgres))
            if arguments.postgres
            else f"sqlite:{stack.enter_context(tempfile.TemporaryDirectory())}/memory.db"
            for _ in range(2)
        ]
        memories = [stack.enter_context(Memory.open(url, project="shop")) for url in urls]
        measure(arguments.data, arguments.users, *memories)


if __name__ == "__main__":
    main()
