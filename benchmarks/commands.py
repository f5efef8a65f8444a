"""CPU time and peak memory of every `memp` command that uses a store, at two sizes of store.

Each command is a whole process, run once, on a store of generated records. The servers are timed
from their start to their first line of output. Left out are `model catch-up`, which
needs the model, and `certify`, which touches only its own records. Any failure ends the run.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path
from shlex import split
from typing import IO, Any, NamedTuple

SCHEMES = {"files": "file", "SQLite": "sqlite"}
WORDS = ["".join(parts) for parts in product("bdfgklmnprst", "aeiou", repeat=2)]
QUERY = " ".join(WORDS[2:2000:400])
PATIENCE_SECONDS = 300


class Command(NamedTuple):
    line: str
    stdin: str = ""
    expects: str = ""
    """Text that its output must hold."""
    serves: bool = False
    """It is stopped once it has printed what is expected."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def json_lines(*values: Any) -> str:
    return "".join(f"{json.dumps(value)}\n" for value in values)


def rpc(method: str, params: dict[str, Any], **id: int) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "method": method, "params": params, **id}


CLIENT = {"name": "benchmark", "version": "1"}
MCP_SEARCH = json_lines(
    rpc(
        "initialize",
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT},
        id=1,
    ),
    rpc("notifications/initialized", {}),
    rpc("tools/call", {"name": "search", "arguments": {"query": QUERY}}, id=2),
)
SESSION_START = json_lines({"hook_event_name": "SessionStart", "session_id": "s"})
QUESTIONS = json_lines(*({"text": word, "evidence": ["r1"]} for word in WORDS[:2000:100]))

# In an order in which each finds what it needs.
COMMANDS = [
    Command("import records.jsonl"),
    Command("status"),
    Command("recall", expects="r"),
    Command(f"recall '{QUERY}'", expects="r"),
    Command("get r1"),
    Command("list"),
    Command("links"),
    Command("export"),
    Command("eval -", QUESTIONS),
    Command("hook", SESSION_START, "additionalContext"),
    Command("mcp", MCP_SEARCH, "isError", serves=True),
    Command("serve --grpc 127.0.0.1:0", expects="listening", serves=True),
    Command("ui --port 0 --no-open", expects="http", serves=True),
    Command("record 'We deploy on Tuesdays.' --type project --id deploy"),
    Command("update deploy 'We deploy on Mondays.'"),
    Command("update r1 'A better text.' --review"),
    Command("approve r1"),
    Command("record 'A guess.' --type project --id guess --review"),
    Command("reject guess"),
    Command("delete deploy"),
    Command("changes", expects="deploy"),
    Command("undo"),
    *(Command(f"{verb} r2") for verb in ("reinforce", "pin", "unpin", "archive", "restore")),
    Command("supersede r2 r3"),
    Command("explain r2"),
    Command("timeline"),
    Command("sleep"),
    Command("policy show"),
    Command("policy set half_life_days.episodic=30"),
    Command("project archive"),
    Command("project restore"),
    Command("project move old-shop"),
    Command("purge --yes"),
    Command("token create --role read", expects="memp_"),
    Command("token list"),
    Command("token revoke TOKEN"),
]


def records(count: int) -> Iterator[dict[str, Any]]:
    """Notes over two years, of words with Zipf's frequencies.

    A tenth link to another, a tenth belong to another project, and a tenth come without an id.
    """
    rng, now = random.Random(0), datetime.now(UTC)
    frequencies = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    for number in range(count):
        text = " ".join(rng.choices(WORDS, cum_weights=frequencies, k=25))
        record = {
            "id": f"r{number}",
            "type": "project",
            "content": f"{text} [[r{number // 2}]]" if number % 10 == 5 else text,
            "created_at": (now - timedelta(730 * number / count)).isoformat(),
            "sector": "episodic" if number % 5 == 4 else "semantic",
            "owner": "old-shop" if number % 10 == 7 else "shop",
        }
        if number % 10 == 8:
            record |= {"id": "", "title": "Daily log"}
        yield record


def run(command: Command, folder: Path, environment: dict[str, str]) -> tuple[Cost, str]:
    """What the command cost, and the start of what it printed."""
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "memory_protocol", *split(command.line)],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
        ) as process,
    ):
        # A server that never prints what is expected would be waited for without end.
        deadline = threading.Timer(PATIENCE_SECONDS, process.kill)
        deadline.start()
        try:
            output = converse(command, process)
        finally:
            deadline.cancel()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode or command.expects not in output or tool_failed(command, output):
            errors.seek(0)
            sys.exit(f"memp {command.line}: status {process.returncode}\n{output}{errors.read()}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6), output


def tool_failed(command: Command, output: str) -> bool:
    return command.stdin == MCP_SEARCH and json.loads(output.split("\n")[0])["result"]["isError"]


def converse(command: Command, process: "subprocess.Popen[str]") -> str:
    assert process.stdin
    assert process.stdout
    process.stdin.write(command.stdin)
    process.stdin.flush()
    answer = ""
    if command.serves:
        answer = next((line for line in process.stdout if command.expects in line), "")
        if not command.stdin:
            process.terminate()
    process.stdin.close()
    return answer + start_of(process.stdout)


def start_of(stream: IO[str]) -> str:
    """The rest is dropped, because a child's peak memory counts its parent's."""
    start = stream.read(1 << 16)
    while stream.read(1 << 16):
        pass
    return start


def measure(scheme: str, count: int, bytecode: str) -> list[Cost]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "records.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(map(json_lines, records(count)))
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MEMP_")} | {
            "MEMP_HOME": str(folder / "home"),
            "MEMP_STORE": f"{scheme}:{folder / 'store'}",
            "MEMP_PROJECT": "shop",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": bytecode,
        }
        costs, token = [], ""
        for command in COMMANDS:
            typed = command._replace(line=command.line.replace("TOKEN", token))
            cost, output = run(typed, folder, environment)
            token = output.strip() if command.expects == "memp_" else token
            costs.append(cost)
            print(f"{scheme} {count}: {command.line}: {cost.seconds:.2f} s", file=sys.stderr)
        return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1000, help="the smaller size of store")
    usual = parser.parse_args().records
    with tempfile.TemporaryDirectory() as bytecode:
        measure("file", 10, bytecode)  # Compiles the modules, as an installer would have.
        columns = {
            f"{store}, {count:,}": measure(scheme, count, bytecode)
            for store, scheme in SCHEMES.items()
            for count in (usual, 10 * usual)
        }
    print(f"| `memp` | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for command, *costs in zip(COMMANDS, *columns.values(), strict=True):
        cells = (f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in costs)
        print(f"| `{command.line}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
