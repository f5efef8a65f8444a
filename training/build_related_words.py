"""Rebuild `memory_protocol/_engine/recall/related.txt`: `python training/build_related_words.py`.

Each whole word in MiniLM's own vocabulary is embedded alone, and its nearest neighbours are kept.
No benchmark's text takes part. It needs the `semantic` extra and the model, and takes a minute.
"""

import json
import re
from pathlib import Path

import numpy as np

from memory_protocol._engine.semantic.download import TOKENIZER, model_folder
from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.rules._terms import index_terms

TABLE = Path(__file__).parents[1] / "memory_protocol" / "_engine" / "recall" / "related.txt"
NEIGHBOURS = 14
LEAST_COSINE = 0.52


def commonest_word_by_stem() -> dict[str, str]:
    vocabulary = json.loads(TOKENIZER.read(model_folder()))["model"]["vocab"]
    words: dict[str, str] = {}
    for word in sorted(vocabulary, key=vocabulary.get):
        if re.fullmatch("[a-z]{3,}", word) and len(terms := index_terms(word)) == 1:
            words.setdefault(terms[0], word)
    return words


def write_table(stems: list[str], vectors: np.ndarray) -> None:
    lines = []
    for stem, vector in sorted(zip(stems, vectors, strict=True), key=lambda pair: pair[0]):
        cosines = vectors @ vector
        nearest = np.argsort(-cosines, kind="stable")[1 : NEIGHBOURS + 1]
        related = [
            f"{stems[row]} {min(round(100 * cosines[row]), 99)}"
            for row in nearest
            if cosines[row] > LEAST_COSINE
        ]
        if related:
            lines.append(f"{stem} {' '.join(related)}\n")
    TABLE.write_text("".join(lines), encoding="ascii", newline="\n")


if __name__ == "__main__":
    words = commonest_word_by_stem()
    write_table(list(words), np.array(MiniLM().embed(list(words.values())), np.float32))
