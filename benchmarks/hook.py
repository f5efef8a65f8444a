"""The prompt hook as a whole process, beside a process that asks LangGraph's SQLite store once.

The processes take turns, over indexes that are already built. Each run of the hook is a new
conversation, and its prompt is the start of a stored record, so that it has something to render.
The `semantic` row needs the model on disk (`memp model fetch`, or `MEMP_MODEL`).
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

from memory_protocol import Memory, StoreProvider
from memory_protocol._engine.semantic.download import model_folder
from memory_protocol.grpc import Server

TARGET = 1 / 3
PEER = "LangGraph SQLite store"
PEER_PROGRAM = """
import json, sys
from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore

with SqliteStore.from_conn_string(sys.argv[1]) as store:
    given = json.load(sys.stdin)
    if isinstance(given, list):
        store.setup()
        store.batch([PutOp(("shop",), row["id"], {"content": row["content"]}) for row in given])
    else:
        print(store.search(("shop",), query=given["prompt"])[0].value)
"""


def write_folder(folder: Path, rows: list[Row]) -> str:
    folder.mkdir()
    for row in rows:
        text = f"---\nname: {row['id']}\ntype: project\n---\n\n{row['content']}\n"
        (path := folder / f"{row['id']}.md").write_text(text, encoding="utf-8")
        os.utime(path, (time.time() - 3600,) * 2)
    return str(folder)


def write_database(path: Path, rows: list[Row], *, semantic: bool = False) -> str:
    with Memory.open(url := f"sqlite:{path}", semantic=semantic) as memory:
        memory.load(rows)
        if semantic and isinstance(memory.provider, StoreProvider):
            memory.provider.catch_up()
    return url


def timed(command: list[str], prompt: str) -> tuple[float, float]:
    """Milliseconds on the clock, and of CPU time."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    event = {"hook_event_name": "UserPromptSubmit", "session_id": os.urandom(8).hex()}
    stdin = json.dumps(event | {"prompt": prompt}).encode()
    started, used = time.perf_counter(), cpu()
    done = subprocess.run(command, input=stdin, capture_output=True, check=True)
    taken = (time.perf_counter() - started) * 1000, (cpu() - used) * 1000
    if not done.stdout or done.stdout.startswith(b'{"systemMessage"'):
        sys.exit(f"{command[-1]} gave no answer: {done.stdout.decode()}")
    return taken


def report(commands: dict[str, list[str]], prompts: list[str]) -> None:
    for command in commands.values():
        timed(command, prompts[0])
    runs = [{name: timed(command, p) for name, command in commands.items()} for p in prompts]
    medians = {
        name: [statistics.median(run[name][which] for run in runs) for which in (0, 1)]
        for name in commands
    }
    peer_wall, peer_cpu = medians[PEER]
    print(f"Medians of {len(runs)}. Target for files and SQLite: a ratio of at most {TARGET:.2f}")
    print(f"{'':32}{'ms':>7}{'ratio':>7}{'CPU ms':>9}{'ratio':>7}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:32}{wall:7.0f}{wall / peer_wall:7.2f}{cpu:9.0f}{cpu / peer_cpu:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public test data")
    parser.add_argument("--peer-python", default=sys.executable, help="has benchmarks/peers.txt")
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--semantic-records", type=int, default=1000, help="0 leaves that row out")
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()

    files, records, embedded = arguments.files, arguments.records, arguments.semantic_records
    rows = list(many_records(arguments.data, max(files, records, embedded)))
    everywhere = rows[: min(files, records, embedded or files)]
    prompts = [row["content"][:120] for row in everywhere if len(row["content"]) > 120]
    hook = [str(Path(sys.executable).with_name("memp")), "hook", "--deadline=600"]
    with tempfile.TemporaryDirectory() as scratch:
        # Not MEMP_HOME, which would spare the hook the work of finding the platform's folders.
        os.environ.update(MEMP_MODEL=str(model_folder()), MEMP_PROJECT="shop", MEMP_SEMANTIC="")
        os.environ.update(MEMP_HOME="", HOME=scratch, XDG_DATA_HOME="", XDG_CACHE_HOME="")
        # Both sides run from bytecode, as installed packages do; the first run writes it.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{scratch}/bytecode")
        peer = [arguments.peer_python, "-c", PEER_PROGRAM, f"{scratch}/peer.db"]
        subprocess.run(peer, input=json.dumps(rows[:records]).encode(), check=True)
        folder = write_folder(Path(scratch, "notes"), rows[:files])
        database = write_database(Path(scratch, "memory.db"), rows[:records])
        with Memory.open(database) as memory, Server(memory.provider, "127.0.0.1:0") as server:
            commands = {
                PEER: peer,
                f"{files:,} Markdown files": [*hook, "--store", folder],
                f"{records:,} SQLite records": [*hook, "--store", database],
                f"{records:,} records over gRPC": [*hook, "--store", server.url],
            }
            if embedded:
                url = write_database(Path(scratch, "vectors.db"), rows[:embedded], semantic=True)
                commands[f"{embedded:,} records, semantic"] = [*hook, "--semantic", "--store", url]
            report(commands, prompts[: arguments.runs])


if __name__ == "__main__":
    main()
