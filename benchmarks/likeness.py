"""Set sleep's word-based likeness beside MiniLM's, on text of several kinds.

    python benchmarks/likeness.py FILE_OR_FOLDER...

Each argument is one corpus: JSON lines with a `content` or `text` field, plain lines, or a folder
of Markdown files. Every text is taken for an episode. It needs the `semantic` extra and its model.
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

import numpy as np

from memory_protocol import Memory
from memory_protocol._engine.semantic.minilm import MiniLM


def texts_in(path: Path) -> list[str]:
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*.md")) if file.name != "MEMORY.md")
        return [file.read_text(encoding="utf-8").split("---", 2)[-1] for file in files]
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    if path.suffix != ".jsonl":
        return [line for line in lines if not line.startswith("#")]
    return [row.get("content") or row["text"] for row in map(json.loads, lines)]


def slept(texts: list[str]) -> tuple[list[tuple[int, int]], list[list[int]]]:
    """The waypoints and lessons that a sleep with no model makes, by position in `texts`."""
    with Memory.open("memory:", project="benchmark") as memory:
        memory.load(
            {"id": f"t{at:06}", "content": text, "type": "project", "sector": "episodic"}
            for at, text in enumerate(texts)
        )
        memory.sleep()
        records = list(memory.list())
    pairs = [(int(r.id[1:]), int(end[1:])) for r in records for end in r.waypoints if r.id < end]
    return pairs, [[int(source[1:]) for source in r.sources] for r in records if r.sources]


def report(name: str, texts: list[str], vectors: np.ndarray) -> None:
    cosines = vectors @ vectors.T
    every = cosines[np.triu_indices(len(texts), 1)]
    pairs, lessons = slept(texts)
    joined = [cosines[pair] for pair in pairs]
    within = [np.mean([cosines[pair] for pair in combinations(group, 2)]) for group in lessons]
    print(f"{name}: {len(texts)} texts, any two at a median cosine of {np.median(every):.2f}")
    print(f"  {(every >= 0.75).sum():4} pairs at 0.75 or more")
    for what, found in (("waypoints", joined), ("lessons", within)):
        spread = ""
        if found:
            low, median = np.quantile(found, [0.1, 0.5])
            spread = f" at a median of {median:.2f}, nine in ten above {low:.2f}"
        print(f"  {len(found):4} {what} by words{spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpora", nargs="+", type=Path)
    model = MiniLM()
    for path in parser.parse_args().corpora:
        texts = texts_in(path)
        report(path.name, texts, np.array(model.embed(texts)))


if __name__ == "__main__":
    main()
