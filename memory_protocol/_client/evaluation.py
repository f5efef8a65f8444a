"""Measures how often a memory recalls the records that answer a question."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from memory_protocol._client.memory import Memory
from memory_protocol.errors import InvalidArgument, NotFound


@dataclass(frozen=True, kw_only=True)
class Question:
    """A query, and the ids of the records that it needs. With none, silence is the answer."""

    text: str
    evidence: tuple[str, ...]

    @classmethod
    def from_json(cls, value: object) -> Question:
        """Other fields are ignored. Evidence may be one id, or several with commas between."""
        if not isinstance(value, Mapping):
            raise InvalidArgument('expected an object like {"text": "...", "evidence": ["id"]}')
        fields = {name.strip().lower(): field for name, field in value.items()}
        if not (isinstance(text := fields.get("text"), str) and text.strip()):
            raise InvalidArgument("text must hold the question")
        if "evidence" not in fields:
            raise InvalidArgument("evidence is missing; write [] if no record should come back")
        ids = [] if fields["evidence"] is None else fields["evidence"]
        if type(ids) in (str, int):
            ids = str(ids).split(",")
        if not (isinstance(ids, list) and all(type(id) in (str, int) for id in ids)):
            raise InvalidArgument("evidence must be a list of ids")
        stripped = (str(id).strip() for id in ids)
        return cls(text=text, evidence=tuple(dict.fromkeys(filter(None, stripped))))


@dataclass(frozen=True, kw_only=True)
class Miss:
    """A question whose evidence did not all come back."""

    text: str
    recall: float
    missing: tuple[str, ...]
    returned: tuple[str, ...]
    """The first few ids that did come back."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A share is `None` when there was no question to measure it on."""

    token_budget: int
    questions: int
    """How many questions have evidence."""
    evidence_recall: float | None
    """The share of a question's evidence that came back, averaged over those questions."""
    complete: int
    """How many of them got all of their evidence."""
    unanswerable: int
    """How many questions have no evidence."""
    silence: float | None
    """The share of those for which nothing came back."""
    unknown_ids: tuple[str, ...]
    """Evidence that no visible record has as its id. It counts as missed."""
    misses: tuple[Miss, ...]
    """The worst first."""


def evaluate(
    memory: Memory,
    questions: Sequence[Question],
    *,
    token_budget: int = 0,
    strict: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Recall each question within the budget. This changes nothing in the store."""
    token_budget = token_budget or memory.provider.get_capabilities().default_token_budget
    shares, silent, misses = list[float](), list[bool](), list[Miss]()
    for done, question in enumerate(questions, 1):
        result = memory.recall(question.text, token_budget=token_budget, strict=strict)
        returned = tuple(record.id for record in result.records)
        if missing := tuple(id for id in question.evidence if id not in returned):
            share = 1 - len(missing) / len(question.evidence)
            shares.append(share)
            misses.append(
                Miss(text=question.text, recall=share, missing=missing, returned=returned[:3])
            )
        elif question.evidence:
            shares.append(1.0)
        else:
            silent.append(not returned)
        if progress:
            progress(done, len(questions))
    missed_ids = dict.fromkeys(id for miss in misses for id in miss.missing)
    return Evaluation(
        token_budget=token_budget,
        questions=len(shares),
        evidence_recall=fmean(shares) if shares else None,
        complete=len(shares) - len(misses),
        unanswerable=len(silent),
        silence=fmean(silent) if silent else None,
        unknown_ids=tuple(id for id in missed_ids if not _exists(memory, id)),
        misses=tuple(sorted(misses, key=lambda miss: (miss.recall, -len(miss.missing)))),
    )


def _exists(memory: Memory, id: str) -> bool:
    try:
        memory.get(id)
    except (NotFound, InvalidArgument):
        return False
    return True
