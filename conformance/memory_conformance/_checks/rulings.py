"""The reference providers' choices where the core leaves one. They bind no one else."""

from collections import Counter

from memory_conformance._check import check
from memory_conformance._checks.errors import bad_arguments, categorized_errors
from memory_conformance._checks.ratification import draft, propose
from memory_conformance._checks.recall import raw_recall
from memory_conformance._probe import Probe, ids, refused
from memory_conformance._signals import Skip, expect, expect_equal


def _needs_room(p: Probe, type: str, scope: str) -> None:
    if any((r.type, r.scope) == (type, scope) for r in p.residents.values()):
        raise Skip("other records compete for the budget")


@check("RULE-01")
def a_core_client_recalls_what_it_wrote(p: Probe) -> None:
    own = [p.get(p.write(scope=scope)) for scope in p.scopes]
    if not p.store_is_small():
        raise Skip("the store holds more than 20 records")
    for record in own:
        session = record.provenance.session or p.session.mark
        recalled = p.recalled(session_id=session)
        expect(record.id in recalled, f"Recall leaves out the {record.scope} record just written")


@check("RULE-02")
def links_are_ordered_slugs_outside_code(p: Probe) -> None:
    id = p.write("[[Zeta One]] `[[span]]` [[alpha]]\n```\n[[fence]]\n```\n[[zeta-one]]")
    expect_equal(p.get(id).links, ("zeta-one", "alpha"), "links")


@check("RULE-03")
def nothing_fitting_is_an_empty_result(p: Probe) -> None:
    id = p.write("Far more than one token. " * 20)
    expect(id not in ids(p.bare_recall(1, **p.nearby).records), "it was returned, over the budget")


@check("RULE-04")
def packing_passes_over_what_does_not_fit(p: Probe) -> None:
    _needs_room(p, p.type, p.scope)
    small = [p.write(text) for text in ("Large. " * 100, "Small.", "Large too. " * 80)][1]
    recalled = p.recalled(p.get(small).tokens, types=[p.type], scopes=[p.scope])
    expect_equal(recalled, [small], "what a budget of exactly the small record recalls")


@check("RULE-05")
def a_budget_of_zero_is_the_default(p: Probe) -> None:
    p.write("Small.")
    default = p.recalled(p.capabilities.default_token_budget, **p.nearby)
    expect_equal(bool(p.recalled(0, **p.nearby)), bool(default), "whether a budget of 0 recalls")
    if p.over_wire:
        with refused("a budget of -1", "INVALID_ARGUMENT"):
            raw_recall(p, -1)


@check("RULE-06")
def a_bad_argument_is_named(p: Probe) -> None:
    for what, field, refusal in bad_arguments(p):
        named = refusal.code == "INVALID_ARGUMENT" and field in refusal.message
        expect(named, f"{what} gave {refusal}; ours is INVALID_ARGUMENT, naming {field}")


@check("RULE-07")
def errors_carry_both_details(p: Probe) -> None:
    if not p.over_wire:
        raise Skip("only a gRPC status has details")
    for what, _, refusal in (*categorized_errors(p), *bad_arguments(p)):
        kinds = [type(detail).__name__ for detail in refusal.details]
        expect_equal(kinds, ["ErrorInfo", "MemoryError"], f"for {what}, the list of details")


@check("RULE-08")
def any_suggestion_becomes_a_slug(p: Probe) -> None:
    name = p.name()
    for suggestion, slug in (("../A  B", "a-b"), ("記憶 Été", "記憶-été")):
        id = p.write(id=f"{suggestion} {name}")
        expect_equal(id, f"{slug}-{name}", "the id")
    if p.find("con") is None:
        expect(p.write(id="CON").lower() != "con", "the id is a Windows device name")


@check("RULE-09")
def pages_are_steady_under_writes(p: Probe) -> None:
    stem = p.name()
    own = [p.write(id=f"{stem}-m{n}") for n in range(6)]
    near = {"types": [p.type], "scopes": [p.scope]}
    for size in (0, 2**31 - 1):
        p.call("list_records", page_size=size, **near)
    seen: Counter[str] = Counter()
    for page in p.pages(page_size=2 + len(p.residents) // 40, **near):
        seen.update(ids(page.records))
        # Taking away one that was already shown would shift an offset.
        if len(own) > 3 and (shown := [id for id in own if seen[id]]):
            own.remove(shown[0])
            p.delete(shown[0])
    for id in own:
        expect_equal(seen[id], 1, f"with deletes between the pages, the times {id!r} is shown")


@check("RULE-10")
def a_canonical_record_can_be_approved_but_not_rejected(p: Probe) -> None:
    p.needs("ratification")
    id = p.write()
    p.call("approve_record", id=id)
    with refused("Reject of a canonical record", "FAILED_PRECONDITION"):
        p.call("reject_record", id=id)


@check("RULE-11")
def a_pending_update_is_a_revision(p: Probe) -> None:
    approved = draft(p)
    p.call("approve_record", id=approved.id)
    for call, wanted in (("reject", approved.content), ("approve", "Proposed.")):
        expect(propose(p, approved.id, "Proposed."), "Update is not pending, though Record was")
        p.expect_stored({approved.id: {"content": approved.content, "status": "canonical"}})
        p.call(f"{call}_record", id=approved.id)
        p.expect_stored({approved.id: {"content": wanted}})
