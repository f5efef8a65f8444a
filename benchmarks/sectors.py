"""Measure the sector classifier: `python benchmarks/sectors.py FILE...`.

Each file has one JSON object a line, with "text" and "sector". For each, this prints accuracy and
the confusion table, with no model and with MiniLM's vectors.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.errors import FailedPrecondition, Unsupported
from memory_protocol.model import Sector
from memory_protocol.rules._sectors import classify


def read_labels(path: Path) -> list[tuple[str, Sector]]:
    try:
        lines = path.read_bytes().decode("utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise SystemExit(f"{path}: cannot be read as UTF-8 text: {error}") from error
    labelled = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            labelled.append((row["text"].strip(), Sector(row["sector"])))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SystemExit(f'{path}:{number}: needs "text" and "sector": {error!r}') from error
    if not labelled:
        raise SystemExit(f"{path}: has no sentences")
    return labelled


def report(
    title: str, labelled: Sequence[tuple[str, Sector]], vectors: Sequence[list[float] | None]
) -> None:
    started = time.perf_counter()
    confusion = Counter(
        (label, classify(text, vector))
        for (text, label), vector in zip(labelled, vectors, strict=True)
    )
    microseconds = (time.perf_counter() - started) / len(labelled) * 1e6
    right = sum(confusion[sector, sector] for sector in Sector)
    print(f"\n{title}: {right / len(labelled):.1%} ({right} of {len(labelled)})", end=", ")
    print(f"{microseconds:.0f} microseconds a text")
    print(f"{'label / answer':<15}" + "".join(f"{sector:>12}" for sector in Sector))
    for label in Sector:
        print(f"{label:<15}" + "".join(f"{confusion[label, answer]:>12}" for answer in Sector))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    files = {path: read_labels(path) for path in parser.parse_args().files}
    try:
        model = MiniLM()
    except (FailedPrecondition, Unsupported) as error:
        model = None
        print(f"Measuring without MiniLM: {error}")

    classify("")  # Loads the weights, which the timing leaves out.
    for path, labelled in files.items():
        report(f"{path}, no model", labelled, [None] * len(labelled))
        if model:
            report(f"{path}, with MiniLM", labelled, model.embed([text for text, _ in labelled]))


if __name__ == "__main__":
    main()
