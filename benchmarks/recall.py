"""Evidence recall on the public data sets, beside plain BM25 and plain vector search.

python benchmarks/recall.py DATA [--store URL] [--semantic] [--json FILE]
"""

import argparse
import json
import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

import numpy as np
from corpora import Corpus, conversations, notes, read_rows

from memory_protocol import Memory
from memory_protocol._engine.semantic.download import fetch_model
from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.model import Policy
from memory_protocol.rules import pack
from memory_protocol.rules._terms import query_terms
from memory_protocol.store import Selection

Search = Callable[[str, int], set[str]]
QUIET_PROMPTS = Path(__file__).parent / "data" / "quiet-prompts.jsonl"
SLEEPS = {"slept, not archived": Policy(archive_below=0), "slept": Policy()}


@contextmanager
def opened(corpus: Corpus, url: str, semantic: bool) -> Iterator[Memory]:
    """A folder opens in place; records are loaded into a namespace of their own."""
    with Memory.open(
        corpus.folder or url,
        project="benchmark",
        namespace=None if corpus.folder else uuid.uuid4().hex,
        clock=lambda now=corpus.now: now,
        semantic=semantic,
    ) as memory:
        memory.load(corpus.records)
        yield memory


def ours(memory: Memory, *, strict: bool = False) -> Search:
    def search(text: str, budget: int) -> set[str]:
        return {r.id for r in memory.recall(text, token_budget=budget, strict=strict).records}

    return search


def plain_bm25(memory: Memory) -> Search:
    """The same tokenizer and packing, and nothing else."""
    store = memory.provider.store
    audiences = tuple({card.audience for card in store.cards(Selection(memory.namespace))})
    everything = Selection(memory.namespace, audiences=audiences, states=("canonical",), limit=200)

    def search(text: str, budget: int) -> set[str]:
        cards, statistics = store.search_text(everything, dict.fromkeys(query_terms(text), 1.0))
        ranked = sorted(zip(statistics.scores(cards), cards, strict=True), reverse=True)
        return {card.key for card in pack((card for _, card in ranked), budget)[0]}

    return search


def vectors_alone(memory: Memory) -> Search:
    """How the vector-store peers rank, given the same model: by cosine, here exactly."""
    model = MiniLM()
    entries = memory.provider.store.scan(Selection(memory.namespace))
    vectors = np.array([np.frombuffer(entry.vector, np.int8) for entry in entries], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def search(text: str, budget: int) -> set[str]:
        nearest = np.argsort(-vectors @ model.embed([text])[0])[:200]
        return {card.key for card in pack((entries[row].card for row in nearest), budget)[0]}

    return search


def recalls(corpus: Corpus, search: Search) -> list[float]:
    return [
        len(search(question["text"], corpus.budget) & evidence) / len(evidence)
        for question in corpus.questions
        if (evidence := set(question["evidence"]))
    ]


def silences(search: Search, prompts: Iterable[dict]) -> list[bool]:
    return [not search(prompt["text"], 2000) for prompt in prompts if not prompt.get("evidence")]


def measure(corpora: Iterable[Corpus], url: str, semantic: bool) -> dict[str, float]:
    figures: dict[str, list] = {}
    for corpus in corpora:
        with opened(corpus, url, semantic) as memory:
            rows = {"recall": recalls(corpus, ours(memory))}
            name, baseline = ("vectors alone", vectors_alone) if semantic else ("BM25", plain_bm25)
            rows[name] = recalls(corpus, baseline(memory))
            if corpus.folder:
                strict = ours(memory, strict=True)
                rows["strict recall"] = recalls(corpus, strict)
                rows["silent (its own prompts)"] = silences(strict, corpus.questions)
                rows["silent (our prompts)"] = silences(strict, read_rows(QUIET_PROMPTS))
            else:
                for name, policy in SLEEPS.items():
                    memory.set_policy(policy)
                    memory.sleep()
                    rows[name] = recalls(corpus, ours(memory))
        for name, values in rows.items():
            figures.setdefault(name, []).extend(values)
    return {name: round(mean(values), 3) for name, values in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", help="where conversations are loaded (default: SQLite)")
    parser.add_argument("--semantic", action="store_true", help="also measure with the model")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    if arguments.semantic:
        os.environ["MEMP_MODEL"] = str(fetch_model())
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMP_HOME"] = scratch
        url = arguments.store or f"sqlite:{scratch}/recall.db"
        for semantic in (False, True)[: 1 + arguments.semantic]:
            for name, corpora in {
                "conversations": conversations(arguments.data),
                "shuffled": conversations(arguments.data, shuffled=True),
                "notes": notes(arguments.data),
            }.items():
                row = f"{name}, {'semantic' if semantic else 'no model'}"
                results[row] = measure(corpora, url, semantic)
                print(f"{row:26}", *(f"{k} {v:.3f}" for k, v in results[row].items()), sep="  ")
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
