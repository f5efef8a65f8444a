"""The vector index beside a scan: how many of the exact best ten it finds, and how quickly.

python benchmarks/vectors.py DATA [--records N] [--postgres URL]

Embedding a million texts takes hours, so each vector is a blend of two real turns' vectors, with
noise. The queries are real questions.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from corpora import conversations, many_questions
from tenants import scratch_database

from memory_protocol._engine.semantic.download import fetch_model
from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.store import RECORD, Card, Entry, Selection, Store, cosines
from memory_providers import PostgresStore, SqliteStore

QUERIES, BATCH, LIMIT = 60, 5000, 120
CARD = Card(
    *("", "global:", "canonical", "user", "global", "semantic", 0.0, (), 0.0, 0.0),
    *({}, 0, 1, "", True, (), ""),
)


def quantized(rows: np.ndarray) -> np.ndarray:
    return np.round(rows * 127 / abs(rows).max(axis=1, keepdims=True)).astype(np.int8)


def fill(store: Store, real: np.ndarray, count: int) -> bytearray:
    dice, matrix = np.random.default_rng(0), bytearray()
    for start in range(0, count, BATCH):
        first, second = real[dice.integers(len(real), size=(2, min(BATCH, count - start)))]
        noise = dice.standard_normal(first.shape, np.float32) / first.shape[1] ** 0.5
        rows = quantized(first + 0.7 * second + 0.4 * noise)
        matrix += rows.tobytes()
        cards = (CARD._replace(key=str(start + n), created=start + n) for n in range(len(rows)))
        pairs = zip(cards, rows, strict=True)
        store.insert_many(
            [Entry("n", RECORD, c.key, "", "", c, "e", v.tobytes()) for c, v in pairs]
        )
    return matrix


def measure(store: Store, real: np.ndarray, questions: np.ndarray, count: int) -> None:
    matrix, selection = fill(store, real, count), Selection("n", limit=LIMIT)
    ours, scans, found = [], [], []
    for vector in map(bytes, quantized(questions)):
        started = time.perf_counter()
        keys = {card.key for card in store.search_vectors(selection, "e", vector).cards}
        ours.append((middle := time.perf_counter()) - started)
        best = np.argpartition(-cosines(vector, matrix), 10)[:10]
        scans.append(time.perf_counter() - middle)
        found += [str(row) in keys for row in best]
    indexed, scanned = statistics.median(ours) * 1000, statistics.median(scans) * 1000
    print(f"the first search, which builds the index: {ours[0]:.1f} s")
    print(f"the exact best ten found: {statistics.mean(found):.3f}")
    print(f"{indexed:.1f} ms, beside {scanned:.1f} ms for a bare scan in memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--postgres", metavar="URL", help="by default, SQLite")
    arguments = parser.parse_args()
    turns = [row["content"] for corpus in conversations(arguments.data) for row in corpus.records]
    model = MiniLM(fetch_model())
    real, questions = (
        np.asarray(model.embed(texts), np.float32)
        for texts in (turns, many_questions(arguments.data)[:QUERIES])
    )
    with ExitStack() as stack:
        if arguments.postgres:
            store: Store = PostgresStore(stack.enter_context(scratch_database(arguments.postgres)))
        else:
            store = SqliteStore(Path(stack.enter_context(tempfile.TemporaryDirectory()), "db"))
        measure(stack.enter_context(closing(store)), real, questions, arguments.records)


if __name__ == "__main__":
    main()
