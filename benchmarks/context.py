"""What reaches the model: the text of `context`, and of the prompt hook, on the public data sets.

python benchmarks/context.py DATA [ROW...] [--semantic] [--json FILE]

A text is scored by what it holds, never by what the result says about it.
"""

import argparse
import json
import os
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from corpora import Corpus, conversations, notes, read_rows

from memory_protocol import Memory
from memory_protocol.rules import MAX_CONTENT_BYTES

Figures = Iterator[tuple[str, float]]
HOOK_BUDGET = 2000
OUR_DATA = Path(__file__).parent / "data"


@contextmanager
def opened(corpus: Corpus) -> Iterator[Memory]:
    with tempfile.TemporaryDirectory() as scratch:
        url = corpus.folder or f"sqlite:{scratch}/context.db"
        with Memory.open(url, project="benchmark", clock=lambda now=corpus.now: now) as memory:
            memory.load(corpus.records)
            yield memory


def share_held(wanted: str, text: str) -> float:
    """The share of `wanted`'s runs of five words that `text` holds."""
    words, held = re.findall(r"\w+", wanted), " ".join(re.findall(r"\w+", text))
    runs = (" ".join(words[n : n + 5]) for n in range(max(1, len(words) - 4)))
    return mean(run in held for run in runs)


def names(id: str, text: str) -> bool:
    return bool(re.search(rf"^\[{re.escape(id)}[] ,]", text, re.MULTILINE))


def documentation(data: Path) -> Corpus:
    records, questions = (
        read_rows(data / "long-notes" / f"aws-{name}.jsonl") for name in ("records", "questions")
    )
    dated = [{"created_at": "2020-06-01T00:00:00+00:00"} | record for record in records]
    return Corpus("documentation", questions, 1000, dated)


def long_notes(data: Path) -> Figures:
    with opened(corpus := documentation(data)) as memory:
        for question in corpus.questions:
            records = memory.recall(question["text"], token_budget=1000).records
            texts = {"recall, 1000 tokens": "\n".join(record.content for record in records)}
            for budget in (500, 1000, 2000):
                said = memory.context(question["text"], token_budget=budget)
                texts[f"context, {budget} tokens"] = said.text
            for name, text in texts.items():
                yield name, mean(share_held(span, text) for span in question["spans"])


def evidence(corpora: Iterable[Corpus]) -> Figures:
    for corpus in corpora:
        with opened(corpus) as memory:
            for question in corpus.questions:
                if not (needed := [memory.get(id) for id in question["evidence"]]):
                    continue
                asked = {"query": question["text"], "token_budget": corpus.budget}
                recalled = {record.id for record in memory.recall(**asked).records}
                text = memory.context(**asked).text
                yield "recall", mean(record.id in recalled for record in needed)
                yield "context, whole", mean(r.content.strip() in text for r in needed)
                yield "context, share of text", mean(share_held(r.content, text) for r in needed)
                yield "context, shown or pointed to", mean(names(r.id, text) for r in needed)


def hook(data: Path) -> Figures:
    """Each prompt opens a new conversation, so nothing counts as seen."""
    unrelated = {
        "everyday": read_rows(data / "everyday-prompts.jsonl"),
        "ours": read_rows(OUR_DATA / "quiet-prompts.jsonl"),
    }
    prompts = {corpus.name: corpus.questions for corpus in notes(data)}
    for folder in sorted((data / "memory-folders").iterdir()):
        with opened(Corpus(folder.name, [], HOOK_BUDGET, [], folder)) as memory:

            def said(prompt: dict) -> tuple[str, int]:
                result = memory.context(prompt["text"], token_budget=HOOK_BUDGET, strict=True)
                return result.text, result.tokens

            for name, rows in unrelated.items():
                for _, tokens in map(said, rows):
                    yield f"{name} prompts, tokens", tokens
                    yield f"{name} prompts, tokens over {folder.name}", tokens
                    yield f"{name} prompts, speaks", tokens > 0
            for prompt in prompts.get(folder.name, ()):
                text, tokens = said(prompt)
                if needed := [memory.get(id) for id in prompt["evidence"]]:
                    named = [names(record.id, text) for record in needed]
                    held = max(share_held(record.content, text) for record in needed)
                    yield "a needed note is shown or pointed to", any(named)
                    yield "a needed note is shown", held > 0.1
                    yield "share of needed notes shown or pointed to", mean(named)
                yield f"prompts that need {'a note' if needed else 'none'}, tokens", tokens


def cost(data: Path) -> Figures:
    def milliseconds(call: Callable[..., object], query: str) -> float:
        started = time.process_time()
        call(query, token_budget=1000)
        return 1000 * (time.process_time() - started)

    with opened(corpus := next(conversations(data))) as memory:
        queries = [question["text"] for question in corpus.questions] * 3
        pairs = [(milliseconds(memory.recall, q), milliseconds(memory.context, q)) for q in queries]
    recall, context = map(sum, zip(*pairs[len(pairs) // 3 :], strict=True))
    yield "short records, CPU time as a multiple of Recall's", context / recall
    corpus = documentation(data)
    text = "\n".join(record["content"] for record in corpus.records).encode()
    for count in (5, 20):
        starts = range(0, count * 50_000, 50_000)
        huge = (text[n : n + MAX_CONTENT_BYTES].decode(errors="ignore") for n in starts)
        records = [corpus.records[0] | {"id": f"h{n}", "content": c} for n, c in enumerate(huge)]
        with opened(corpus._replace(records=records)) as memory:
            for question in corpus.questions[:5]:
                yield (
                    f"{count} records of 1 MiB, ms",
                    milliseconds(memory.context, question["text"]),
                )


ROWS: dict[str, Callable[[Path], Figures]] = {
    "long-notes": long_notes,
    "locomo": lambda data: evidence(conversations(data)),
    "notes": lambda data: evidence(notes(data)),
    "hook": hook,
    "cost": cost,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default all")
    parser.add_argument("--semantic", action="store_true", help="with the local model")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    if arguments.semantic:
        from memory_protocol._engine.semantic.download import fetch_model

        os.environ.update(MEMP_MODEL=str(fetch_model()), MEMP_SEMANTIC="1")
    results = {}
    with tempfile.TemporaryDirectory() as os.environ["MEMP_HOME"]:
        for row in arguments.rows or ROWS:
            values = defaultdict(list)
            for name, value in ROWS[row](arguments.data):
                values[name].append(value)
            results[row] = {name: round(mean(values[name]), 3) for name in sorted(values)}
            print(
                row, *(f"{value:10.3f}  {name}" for name, value in results[row].items()), sep="\n"
            )
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
