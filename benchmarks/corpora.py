"""The public data sets, as records to load and questions to ask."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]


class Corpus(NamedTuple):
    """One store's worth of data. Its records are `records`, or the Markdown files in `folder`."""

    name: str
    questions: list[Row]
    budget: int
    records: list[Row]
    folder: Path | None = None

    @property
    def now(self) -> datetime:
        """A conversation's clock stands at its last record."""
        dates = (datetime.fromisoformat(record["created_at"]) for record in self.records)
        return max(dates, default=datetime.now(UTC))


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def conversations(data: Path, *, shuffled: bool = False) -> Iterator[Corpus]:
    """Shuffling deals the same timestamps out at random, so that write order means nothing."""
    for path in sorted((data / "locomo").glob("*-records.jsonl")):
        records = read_rows(path)
        if shuffled:
            dates = [record["created_at"] for record in records]
            random.Random(path.name).shuffle(dates)
            records = [r | {"created_at": at} for r, at in zip(records, dates, strict=True)]
        questions = read_rows(path.with_name(path.name.replace("records", "questions")))
        yield Corpus(path.stem, questions, 1000, records)


def notes(data: Path) -> Iterator[Corpus]:
    prompts = read_rows(data / "notes.jsonl")
    for name in sorted({prompt["folder"] for prompt in prompts}):
        questions = [prompt for prompt in prompts if prompt["folder"] == name]
        yield Corpus(name, questions, 2000, [], data / "memory-folders" / name)


def many_records(data: Path, count: int) -> Iterator[Row]:
    """`count` distinct records: the conversations, repeated on a timeline that keeps their gaps."""
    turns = [record for corpus in conversations(data) for record in corpus.records]
    at = datetime(2026, 1, 1, tzinfo=UTC) - timedelta(seconds=250 * count)
    for number in range(count):
        at += timedelta(minutes=74) if number % 20 == 0 else timedelta(seconds=30)
        content = f"{turns[number % len(turns)]['content']} (n{number})"
        yield {"id": f"r{number}", "type": "project", "content": content, "created_at": str(at)}


def many_questions(data: Path) -> list[str]:
    questions = [q["text"] for corpus in conversations(data) for q in corpus.questions]
    random.Random(0).shuffle(questions)
    return questions


def labelled(data: Path, folder: str, budget: int) -> Iterator[Corpus]:
    """Each `NAME-records.jsonl` of a folder, with its `NAME-questions.jsonl`."""
    for path in sorted((data / folder).glob("*-records.jsonl")):
        name = path.name.removesuffix("-records.jsonl")
        questions = read_rows(path.with_name(f"{name}-questions.jsonl"))
        yield Corpus(name, questions, budget, read_rows(path))
