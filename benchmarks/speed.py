"""Recall and Record on SQLite, beside Chroma, mem0 and LangGraph's SQLite store.

python benchmarks/speed.py DATA [--peer-python PATH] [--json FILE]

All get the same 10,000 records and the same MiniLM vectors, made beforehand so that embedding time
is left out. The peers are installed from `peers.txt` into `.venv-peers` unless one is named.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from corpora import many_questions, many_records
from peer_environment import peers_python
from timing import Timer, race, timed

from memory_protocol import Memory
from memory_protocol._engine.semantic.download import fetch_model
from memory_protocol._engine.semantic.minilm import MiniLM

HERE = Path(__file__).parent
PEERS = ("chroma", "mem0", "langgraph")
CALLS = 220


class Prepared:
    """An embedder that only looks its vectors up."""

    name = "prepared"

    def __init__(self, texts: list[str]) -> None:
        # Repeats of a turn differ only in their number, so they share a vector, plus noise.
        originals = [text.rpartition(" (n")[0] or text for text in texts]
        distinct = list(dict.fromkeys(originals))
        vector_of = dict(zip(distinct, MiniLM(fetch_model()).embed(distinct), strict=True))
        self.vectors = np.array([vector_of[text] for text in originals], np.float32)
        self.vectors += np.random.default_rng(0).normal(0, 0.01, self.vectors.shape)
        self._row_of = {text: row for row, text in enumerate(texts)}

    def embed(self, texts):
        return self.vectors[[self._row_of[text] for text in texts]]


def peer_timer(process: subprocess.Popen, call: str) -> Timer:
    def timer(text: str) -> float:
        print(json.dumps([call, text]), file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return timer


def measure(data: Path, count: int, python: Path, folder: Path) -> dict[str, dict[str, float]]:
    rows = list(many_records(data, count + CALLS))
    texts, questions = [row["content"] for row in rows], many_questions(data)[:CALLS]
    embedder = Prepared(texts + questions)
    np.save(folder / "vectors.npy", embedder.vectors)
    listed = {"all": texts + questions, "records": texts[:count]}
    (folder / "texts.json").write_text(json.dumps(listed))
    recalls, records = {}, {}
    with ExitStack() as stack:
        peers = {
            peer: stack.enter_context(
                subprocess.Popen(
                    [python, HERE / "peer_speed.py", peer, folder],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for peer in PEERS
        }
        for name, semantic in (("ours", False), ("ours with vectors", embedder)):
            url = f"sqlite:{folder / name}.db"
            memory = stack.enter_context(Memory.open(url, project="shop", semantic=semantic))
            memory.load(rows[:count])
            recalls[name] = timed(lambda text, m=memory: m.recall(text, token_budget=1000))
            records[name] = timed(lambda text, m=memory: m.record(text, type="project"))
        for peer, process in peers.items():
            if process.stdout.readline() != "ready\n":
                sys.exit(f"{peer} did not start")
            recalls[peer], records[peer] = (
                peer_timer(process, "recall"),
                peer_timer(process, "record"),
            )
        recalls["chroma with no filter"] = peer_timer(peers["chroma"], "unfiltered")
        return {"recall": race(recalls, questions), "record": race(records, texts[count:])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--peer-python", type=Path)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    python = arguments.peer_python or peers_python()
    with tempfile.TemporaryDirectory() as scratch:
        results = measure(arguments.data, arguments.records, python, Path(scratch))
    for call, medians in results.items():
        print(f"{call}, median ms")
        for name, ms in medians.items():
            print(f"  {name:24}{ms:9.2f}{ms / medians['ours']:8.1f} times ours")
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
