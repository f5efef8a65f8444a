"""`eval`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import click

from memory_protocol._cli.display import Column, facts, progress, styled, table
from memory_protocol._cli.json_input import JsonFile, encoding_option, open_json
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import budget_option, moment, settings
from memory_protocol._cli.output import counted, print_json, some_of
from memory_protocol._client.evaluation import Evaluation, Question, evaluate
from memory_protocol.errors import InvalidArgument


def _moment_or_latest(value: str) -> datetime | Literal["latest"]:
    return "latest" if value.lower() == "latest" else moment(value)


@click.command("eval")
@click.argument("questions")
@budget_option
@click.option("--strict", is_flag=True, help="Recall only strong matches.")
@click.option(
    "--now",
    type=_moment_or_latest,
    metavar="DATE",
    help="Set the clock. `latest` is when the newest record was created.",
)
@click.option(
    "--worst",
    type=click.IntRange(min=0),
    default=5,
    metavar="N",
    help="How many misses to show. Default: 5; --json has them all.",
)
@encoding_option
def eval_(
    questions: str,
    budget: int,
    strict: bool,
    now: datetime | Literal["latest"] | None,
    worst: int,
    encoding: str | None,
) -> None:
    """Measure recall on your own store, changing nothing.

    QUESTIONS is a file, or `-`, with a question and the ids of its evidence on each line:

    \b
      {"text": "How do we deploy?", "evidence": ["deploy-steps"]}
      {"text": "What is the capital of Peru?", "evidence": []}

    Evidence recall is the share of a question's evidence that comes back within the budget,
    averaged over the questions. A question with no evidence should bring nothing back.
    """
    with open_json(questions, encoding) as source:
        if not (asked := list(_questions(source))):
            raise InvalidArgument(f"{source.name} holds no questions")
    if isinstance(now, str):
        with open_memory() as memory:
            now = max((record.created_at for record in memory.list()), default=None)
    with open_memory(now=now) as memory, progress("Asking") as advance:
        result = evaluate(memory, asked, token_budget=budget, strict=strict, progress=advance)
    if settings().json:
        print_json(result)
    else:
        _show(result, worst)


def _questions(source: JsonFile) -> Iterator[Question]:
    for line, value in source.values("questions"):
        try:
            yield Question.from_json(value)
        except InvalidArgument as error:
            raise source.fault(line, error) from None


def _show(result: Evaluation, worst: int) -> None:
    lines = [("budget", counted(result.token_budget, "token"))]
    if result.evidence_recall is not None:
        asked = counted(result.questions, "question")
        lines.append(("evidence recall", f"{result.evidence_recall:.3f} over {asked}"))
        lines.append(("all evidence", f"came back for {result.complete:,}"))
    if result.silence is not None:
        asked = counted(result.unanswerable, "question")
        lines.append(("silent", f"for {result.silence:.0%} of {asked} with no evidence"))
    if unknown := result.unknown_ids:
        lines.append(("unknown ids", f"{some_of(unknown, len(unknown))}; they count as missed"))
    facts(lines)
    if misses := result.misses[:worst]:
        styled((f"\nWorst misses, of {len(result.misses):,}", "bold"))
        columns = [
            Column("recall", number=True),
            Column("missing", style="cyan"),
            Column("question", prose=True),
        ]
        rows = ((f"{m.recall:.2f}", some_of(m.missing[:2], len(m.missing)), m.text) for m in misses)
        table(columns, rows)
