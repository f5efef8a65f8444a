"""Facts that changed, other languages, and what ranking them well costs on conversations.

python benchmarks/ranking.py DATA [PART...] [--semantic] [--beside PYTHON]

It uses only released names, so PYTHON may be an interpreter that has an earlier version.
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from corpora import Corpus, Row, conversations, labelled

from memory_protocol import Memory

Samples = Iterator[tuple[str, float]]
OFFERED = 3


@contextmanager
def loaded(corpus: Corpus, semantic: bool, *, empty: bool = False) -> Iterator[Memory]:
    now = corpus.now
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(
            f"sqlite:{folder}/m.db", project="benchmark", clock=lambda: now, semantic=semantic
        ) as memory,
    ):
        memory.load([] if empty else corpus.records)
        yield memory


def recalled(memory: Memory, question: Row, budget: int) -> list[str]:
    return [record.id for record in memory.recall(question["text"], token_budget=budget).records]


def changes(data: Path, semantic: bool) -> Samples:
    for corpus in labelled(data, "changed-facts", 500):
        with loaded(corpus, semantic) as memory:
            for question in corpus.questions:
                kind, current = question.get("kind", "tastes and goals"), set(question["current"])
                known = current | set(question["stale"])
                ranked = [id for id in recalled(memory, question, 4000) if id in known]
                yield f"{kind}: the wrong record is first", bool(set(ranked[:1]) - current)
                shown = {"recall": known.intersection(recalled(memory, question, corpus.budget))}
                if hasattr(memory, "context"):
                    text = str(memory.context(question["text"], token_budget=corpus.budget))
                    shown["context"] = {id for id in known if memory.get(id).content in text}
                for name, ids in shown.items():
                    if kind == "past":
                        yield f"past: {name} has the answer", bool(ids)
                    else:
                        yield f"{kind}: {name} has it alone", bool(ids) and current.isdisjoint(ids)


def offers(data: Path, semantic: bool) -> Samples:
    """Writes the records in time order, and looks at what is offered for each."""
    for corpus in labelled(data, "changed-facts", 0):
        replaces: dict[str, set[str]] = defaultdict(set)
        for question in corpus.questions:
            if question.get("kind", "changed") == "changed":
                for id in question["current"]:
                    replaces[id].update(question["stale"])
        involved = set(replaces).union(*replaces.values())
        name = "code" if corpus.name == "code" else "tastes and goals"
        with loaded(corpus, semantic, empty=True) as memory:
            for record in sorted(corpus.records, key=lambda record: record["created_at"]):
                if record["id"] in replaces or name == "code":
                    similar = memory.similar(record["content"], type=record["type"])
                    offered = {older.id for older in similar.may_supersede[:OFFERED]}
                    yield f"{name}: a write is called a duplicate", bool(similar.duplicates)
                    if wanted := replaces.get(record["id"]):
                        yield f"{name}: the replaced record is offered", bool(offered & wanted)
                    elif record["id"] not in involved:
                        yield f"{name}: offers for a write that replaces nothing", len(offered)
                memory.load([record])


def evidence(name: str, memory: Memory, corpus: Corpus) -> Samples:
    for question in corpus.questions:
        if wanted := set(question["evidence"]):
            ids = recalled(memory, question, corpus.budget)
            yield f"{name}: evidence recall", len(wanted.intersection(ids)) / len(wanted)
            yield f"{name}: evidence is first", not wanted.isdisjoint(ids[:1])


def languages(data: Path, semantic: bool) -> Samples:
    for corpus in labelled(data, "languages", 1000):
        with loaded(corpus, semantic) as memory:
            yield from evidence(corpus.name, memory, corpus)


def locomo(data: Path, semantic: bool) -> Samples:
    for corpus in conversations(data):
        with loaded(corpus, semantic) as memory:
            yield from evidence("LoCoMo", memory, corpus)


def sleep(data: Path, semantic: bool) -> Samples:
    for corpus in conversations(data):
        with loaded(corpus, semantic) as memory:
            memory.sleep()
            yield from evidence("LoCoMo after a sleep", memory, corpus)


def ingest(data: Path, semantic: bool) -> Samples:
    """The conversations as messages, and the evidence in the text that `context` gives."""
    for corpus in conversations(data) if hasattr(Memory, "ingest") else ():
        said = {record["id"]: record["content"] for record in corpus.records}
        turns = [(*r["content"].split(": ", 1), r["created_at"]) for r in corpus.records]
        roles = {turns[0][0]: "user"}
        messages = [
            {"role": roles.get(name, "assistant"), "name": name, "content": text, "created_at": at}
            for name, text, at in turns
        ]
        with loaded(corpus, semantic, empty=True) as memory:
            memory.ingest(messages, conversation=corpus.name)
            for question in corpus.questions:
                text = str(memory.context(question["text"], token_budget=corpus.budget))
                held = [said[id].strip() in text for id in question["evidence"]]
                yield "LoCoMo through ingest and context: evidence recall", mean(held)


PARTS = {part.__name__: part for part in (changes, offers, languages, locomo, sleep, ingest)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}")
    parser.add_argument("--semantic", action="store_true", help="after `memp model fetch`")
    parser.add_argument("--beside", metavar="PYTHON", help="then measure with this interpreter")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        figures = defaultdict(list)
        for name, value in PARTS[part](arguments.data, arguments.semantic):
            figures[name].append(value)
        for name, values in sorted(figures.items()):
            print(f"{name:62} {mean(values):.3f} of {len(values)}", flush=True)
    if arguments.beside:
        print(f"\nWith {arguments.beside}:", flush=True)
        same = [arguments.data, *arguments.parts, *["--semantic"] * arguments.semantic]
        subprocess.run([arguments.beside, __file__, *same], check=True)


if __name__ == "__main__":
    main()
