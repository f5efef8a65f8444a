"""Error categories, codes and details."""

from collections.abc import Iterator
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.content import NOT_TEXT
from memory_conformance._checks.recall import raw_recall
from memory_conformance._probe import Probe, attempt, refused
from memory_conformance._signals import CODES, Refusal, Skip, expect, expect_equal
from memory_conformance._targets._messages import number, text_block
from memory_protocol.model import MemoryScope, MemoryType


def _calls_by_id(p: Probe) -> dict[str, dict[str, str]]:
    calls = {"get": {}, "update": {"content": "Revised."}, "delete": {}}
    return calls | ({"approve": {}, "reject": {}} if p.capabilities.ratification else {})


@check("ERR-01")
def unknown_ids_are_not_found(p: Probe) -> None:
    stem, deleted = p.name(), p.write()
    id = p.write("Kept.", id=f"{stem}-kept")
    p.delete(deleted)
    # Get goes first: if it matches loosely, a Delete might take someone's real records.
    for unknown in (p.name(), deleted, stem, id[:-1], f"{id}-2", ""):
        for call, fields in _calls_by_id(p).items():
            with refused(f"{call.title()} of the unknown id {unknown!r}", "not_found"):
                p.call(f"{call}_record", id=unknown, **fields)
    for pattern in (f"{stem}%", f"{stem}*", f"{stem}.*", f"{stem}-k_pt"):
        for call, fields in _calls_by_id(p).items():
            with refused(f"{call.title()} of the id {pattern!r}", "not_found", "INVALID_ARGUMENT"):
                p.call(f"{call}_record", id=pattern, **fields)
    p.expect_stored({id: {"content": "Kept."}})


def categorized_errors(p: Probe) -> Iterator[tuple[str, str, Refusal]]:
    """Each categorized error that a client can cause: what was done, its category, the error."""
    answers: list[tuple[str, str, Any]] = [
        (
            f"{call.title()} of an unknown id",
            "not_found",
            attempt(p.call, f"{call}_record", id=p.name(), **fields),
        )
        for call, fields in _calls_by_id(p).items()
    ]
    for call in () if p.capabilities.ratification else ("approve", "reject"):
        answer = attempt(p.call, f"{call}_record", id=p.name())
        answers.append((call.title(), "ratification_unsupported", answer))
    valid = {"type": number(p.type), "scope": number(p.scope), "content": [text_block("A note.")]}
    for field, undeclared in (
        ("type", {*MemoryType} - {*p.types}),
        ("scope", {*MemoryScope} - {*p.scopes}),
    ):
        what, category = f"Record with a bad {field}", f"invalid_{field}"
        if undeclared:
            answers.append((what, category, attempt(p.submit, **{field: min(undeclared)})))
        if p.over_wire:
            answers.append(
                (what, category, attempt(p.raw, "Record", id=p.name(), **valid | {field: 0}))
            )
    p.write("Far more than one token. " * 20)
    answers.append(
        ("Recall with no room", "budget_exceeded", attempt(p.bare_recall, 1, **p.nearby))
    )
    return (answer for answer in answers if isinstance(answer[2], Refusal))


def bad_arguments(p: Probe) -> Iterator[tuple[str, str, Refusal]]:
    """Each refusal of a bad argument: what was done, the field at fault, the error."""
    id = p.write()
    answers: list[tuple[str, str, Any]] = [
        ("Record with empty content", "content", attempt(p.submit, "")),
        ("Update with empty content", "content", attempt(p.rewrite, id, "")),
        (
            "a bad page token",
            "page_token",
            attempt(p.call, "list_records", page_size=1, page_token="!!"),
        ),
    ]
    if p.over_wire:
        image = attempt(p.raw, "UpdateRecord", id=id, content=NOT_TEXT["an image"])
        answers += [
            ("Update with an image", "content", image),
            ("a negative budget", "token_budget", attempt(raw_recall, p, -1)),
            ("a negative page size", "page_size", attempt(p.raw, "ListRecords", page_size=-1)),
        ]
    return (answer for answer in answers if isinstance(answer[2], Refusal))


@check("ERR-02")
def each_category_has_its_code(p: Probe) -> None:
    for what, category, refusal in categorized_errors(p):
        expect_equal(refusal.code, CODES[category], f"the gRPC code for {what}")


@check("ERR-03")
def errors_carry_their_details(p: Probe) -> None:
    if not p.over_wire:
        raise Skip("only a gRPC status has details")
    for what, category, refusal in categorized_errors(p):
        expect(
            refusal.details, f"{what} gave {refusal.code} with neither ErrorInfo nor MemoryError"
        )
        expect_equal(refusal.category, category, f"the category for {what}")


@check("ERR-04")
def other_faults_are_unknown_and_never_grpc_unknown(p: Probe) -> None:
    for what, field, refusal in bad_arguments(p):
        # The core lets a budget below 0 be any error.
        if field != "token_budget":
            expect(refusal.is_bad_argument, f"{what} gave {refusal}")
            expect(
                refusal.category in ("", "unknown"), f"{what} gave {refusal}; it has no category"
            )
    attempt(p.get, f"{p.name()}/'\"\\é")
    if p.over_wire:
        attempt(p.raw, "ListRecords", type_filter=[99], page_size=1)
        attempt(p.raw, "Record")
        attempt(p.raw, "Render")
