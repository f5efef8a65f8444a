# /// script
# requires-python = ">=3.11"
# dependencies = ["memory-protocol[semantic]", "scikit-learn>=1.5", "scipy", "threadpoolctl"]
#
# [tool.uv.sources]
# memory-protocol = { path = "..", editable = true }
# ///

# mypy: disable-error-code="import-not-found, import-untyped"
"""Make the sector classifier's weights: `memp model fetch`, then `uv run` this file.

sectors/ has one file of model-written, model-labelled examples for each sector, one a line, and
sectors/words/ has word lists. Two logistic regressions are fitted: one on MiniLM vectors, and one
on the text's features. The second also sees the sum of the MiniLM vectors of the text's words.
That sum is linear in the words, so its weights fold into one weight for each word of MiniLM's
vocabulary, and the classifier knows words that no example has without running the model.

Nothing is random: the same files, libraries and processor give the same bytes.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from memory_protocol._engine.semantic.download import TOKENIZER, model_folder
from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.model import Sector
from memory_protocol.rules._sectors import WEIGHTS_FILE, classify_with, features
from memory_protocol.rules._sectors.weights import SECTORS, Weights, pack

DATA = Path(__file__).with_name("sectors")
FOLDS = 5
# Chosen by cross-validation.
TEXT_C = 0.4
VECTOR_C = 10
WORD_VECTOR_WEIGHT = 1.2
MIN_EXAMPLES_PER_PATTERN = 2

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    text: str
    sector: Sector
    vector: list[float]


def read_examples(model: MiniLM) -> list[Example]:
    examples = []
    for sector in SECTORS:
        lines = (DATA / f"{sector}.txt").read_text(encoding="utf-8").splitlines()
        examples += [Example(line, sector, model.embed([line])[0]) for line in lines if line]
    return examples


def word_list(name: str) -> set[str]:
    return set((DATA / "words" / f"{name}.txt").read_text(encoding="utf-8").split())


def words_in(examples: Sequence[Example]) -> set[str]:
    tokens = (token for example in examples for token in features.tokenize(example.text))
    return {token for token in tokens if token[0].isalpha()}


def general_vocabulary() -> set[str]:
    """The English words that are known without any example."""
    pieces = json.loads(TOKENIZER.read(model_folder()))["model"]["vocab"]
    # Nearly any two letters are a piece, which would let gibberish pass for English.
    words = {piece for piece in pieces if piece.isascii() and piece.isalpha() and len(piece) > 2}
    words -= word_list("foreign")
    return words.union(*map(word_list, ["function", "feeling", "past", "software"]))


def make_lexicon(words: set[str]) -> dict[str, str]:
    """Each word's class, from the word lists or else from the forms that it appears in."""

    def is_verb(word: str) -> bool:
        stems = (word, word.removesuffix("e"), word + word[-1:])
        return len(word) > 2 and any(f"{stem}ing" in words for stem in stems)

    def word_class(word: str) -> str:
        if is_verb(word):
            return features.VERB
        if (guess := features.guess_class(word)) != features.UNKNOWN:
            return guess
        if word.endswith("s") and not word.endswith("ss"):
            conjugated = is_verb(word[:-1]) or is_verb(word.removesuffix("es"))
            return features.THIRD_PERSON if conjugated else features.PLURAL
        return features.NOUN

    return {
        **dict.fromkeys(word_list("foreign"), features.FOREIGN),
        **{word: word_class(word) for word in words},
        **dict.fromkeys(word_list("past"), features.PAST),
        **dict.fromkeys(word_list("feeling"), features.FEELING),
        **dict.fromkeys(word_list("function"), features.FUNCTION_WORD),
    }


def embed_words(model: MiniLM, words: set[str]) -> dict[str, Floats]:
    """Unit vectors, less the direction that all lone words share."""
    ordered = sorted(words)
    vectors = np.array([model.embed([word])[0] for word in ordered])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return dict(zip(ordered, vectors, strict=True))


def regress(inputs: object, examples: Sequence[Example], c: float) -> tuple[Floats, Floats]:
    """A row of weights, and a row that holds the bias, for each of SECTORS."""
    labels = [SECTORS.index(example.sector) for example in examples]
    with threadpool_limits(1):  # Threads would sum in an order that depends on their number.
        fitted = LogisticRegression(C=c, max_iter=2000, tol=1e-6).fit(inputs, labels)
    return fitted.coef_, fitted.intercept_[:, None]


def train(examples: Sequence[Example], general: set[str], meanings: dict[str, Floats]) -> bytes:
    lexicon = make_lexicon(general | words_in(examples))
    tokenized = [features.tokenize(example.text) for example in examples]
    found = [
        features.find_features(
            tokens, [lexicon.get(token, features.FUNCTION_WORD) for token in tokens]
        )
        for tokens in tokenized
    ]
    counts = Counter(name for names in found for name in names)
    common = {name for name, count in counts.items() if count >= MIN_EXAMPLES_PER_PATTERN}
    names = sorted(common.union(lexicon))
    positions = {name: position for position, name in enumerate(names)}

    present = sparse.lil_matrix((len(examples), len(names)))
    for row, (tokens, seen) in enumerate(zip(tokenized, found, strict=True)):
        columns = sorted(positions[name] for name in seen if name in positions)
        present[row, columns] = features.feature_value(tokens)
    no_meaning = np.zeros(len(examples[0].vector))
    meaning = WORD_VECTOR_WEIGHT * np.array([meanings.get(name, no_meaning) for name in names])

    inputs = sparse.hstack([present, present.tocsr() @ meaning], format="csr")
    weights, bias = regress(inputs, examples, TEXT_C)
    folded = weights[:, : len(names)] + weights[:, len(names) :] @ meaning.T
    vector_model = regress([example.vector for example in examples], examples, VECTOR_C)
    classes = "".join(lexicon.get(name, features.FUNCTION_WORD) for name in names)
    return pack(names, classes, np.hstack([folded, bias, *vector_model]).tolist())


def cross_validate(examples: list[Example], general: set[str], meanings: dict[str, Floats]) -> None:
    plain = with_vector = 0
    for fold in range(FOLDS):
        rest = [example for number, example in enumerate(examples) if number % FOLDS != fold]
        weights = Weights(train(rest, general, meanings))
        for example in examples[fold::FOLDS]:
            plain += classify_with(weights, example.text, None) == example.sector
            with_vector += classify_with(weights, example.text, example.vector) == example.sector
    print(f"{FOLDS}-fold accuracy on {len(examples):,} examples:")
    print(f"  no model     {plain / len(examples):.1%}")
    print(f"  with MiniLM  {with_vector / len(examples):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the sector classifier's weights.")
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--cross-validate", action="store_true", help="also print accuracy")
    arguments = parser.parse_args()

    model = MiniLM()
    examples = read_examples(model)
    general = general_vocabulary()
    meanings = embed_words(model, general | words_in(examples))
    if arguments.cross_validate:
        cross_validate(examples, general, meanings)
    size = arguments.output.write_bytes(train(examples, general, meanings))
    print(f"Wrote {size:,} bytes to {arguments.output}")


if __name__ == "__main__":
    main()
