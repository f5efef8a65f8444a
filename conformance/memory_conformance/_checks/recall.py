"""Recall: the budget, the filters, the scores."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, pairwise, product
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.taxonomy import one_of_each
from memory_conformance._probe import Probe, attempt, core_fields, expect_fields, ids
from memory_conformance._signals import Refusal, Skip, expect
from memory_conformance._targets._messages import number
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType

_UNSEEN = "Recall returned none of the suite's records, as it may"


def filters(p: Probe) -> Iterator[dict[str, Any]]:
    """One value, several values, and both kinds of filter together."""
    for type in p.types:
        yield {"types": [type]}
    for scope in p.scopes:
        yield {"scopes": [scope]}
    yield {"types": [p.types[0], p.types[-1]]}
    yield {"scopes": [p.scopes[-1], p.scopes[0]]}
    yield {"types": [p.types[0]], "scopes": [p.scopes[0]]}
    yield {"types": [p.types[-1]], "scopes": [p.scopes[-1]]}
    yield {"types": p.types[-2:], "scopes": p.scopes[:2]}


def passes(type: object, scope: object, filter: dict[str, Any]) -> bool:
    return type in filter.get("types", [type]) and scope in filter.get("scopes", [scope])


def worded(filter: dict[str, Any]) -> str:
    return " and ".join(f"{name} {', '.join(values)}" for name, values in filter.items())


def _expect_within(p: Probe, budget: int, largest: int, **fields: Any) -> None:
    result = attempt(p.bare_recall, budget, **fields)
    if isinstance(result, Refusal):
        excused = result.means("budget_exceeded") and budget < largest
        expect(excused, f"Recall with a budget of {budget} gave {result}, though records fit")
    else:
        expect(result.tokens <= budget, f"Recall returned {result.tokens} tokens, for {budget}")


def _budgets_at_the_edges(p: Probe, own: list[str], **fields: Any) -> None:
    sizes = [p.get(id).tokens for id in own]
    others = [r.tokens for r in p.residents.values() if passes(r.type, r.scope, fields)]
    ranked = [record.tokens for record in p.recall(**fields).records]
    if not ranked:
        raise Skip(_UNSEEN)
    edges = {*accumulate(ranked[:6]), *accumulate(sizes), *sizes}
    largest = max(sizes + others + ranked)
    for budget in sorted({edge - less for edge in edges for less in (0, 1)} - {0, -1}):
        _expect_within(p, budget, largest, **fields)


@check("RCL-01")
def equal_records_stay_within_the_budget(p: Probe) -> None:
    own = [p.write(f"Note {n}, " + "of equal size, " * 4) for n in range(5)]
    _budgets_at_the_edges(p, own, types=[p.type], scopes=[p.scope])


@check("RCL-01")
def the_budget_is_shared_by_all_types_and_scopes(p: Probe) -> None:
    own = [
        p.write("語 " * p.random.randint(3, 60), type=type, scope=p.scopes[n // 2 % len(p.scopes)])
        for n, type in enumerate((p.types * 6)[:6])
    ]
    own += [p.submit("Perhaps pending. " * 3).id]
    _budgets_at_the_edges(p, own, include_pending=p.capabilities.ratification)


@check("RCL-02")
def recall_filters_combine_with_and(p: Probe) -> None:
    written = one_of_each(p)
    for filter in filters(p):
        p.recall(**filter)
    for id in [id for id, fields in written.items() if fields["scope"] != p.scope]:
        p.delete(id)
        del written[id]
    for filter in filters(p):
        wanted = [id for id, f in written.items() if passes(f["type"], f["scope"], filter)]
        p.expect_recalled(wanted, **filter)


@check("RCL-03")
def an_ample_budget_recalls_the_global_records(p: Probe) -> None:
    p.needs_scope("global")
    own = [p.write(type=type) for type in (p.types * 6)[:6]]
    if not p.expect_recalled(own):
        everything = 2 * sum(resident.tokens for resident in p.residents.values())
        expect(p.recall(p.ample_budget() + everything).records, "Recall returned nothing at all")


@check("RCL-03")
def a_budget_above_the_default_is_honoured(p: Probe) -> None:
    p.needs_scope("global")
    own, tokens = _more_than_the_default(p)
    if not p.store_is_small():
        raise Skip("the store holds more than 20 records")
    p.expect_recalled(own, token_budget=p.ample_budget() + 2 * tokens)


@check("RCL-04")
def recalled_records_are_whole_and_distinct(p: Probe) -> None:
    target = p.write(title="A target")
    own = {target} | {
        p.write(f"Links to [[{target}]]. " + "Long text. " * 80, title="Long", type=type)
        for type in p.types
    }
    stored = {id: p.get(id) for id in own}
    longest = max(record.tokens for record in stored.values())
    twice = {"types": p.types * 2, "scopes": p.scopes * 2}
    seen = False
    # Tight budgets tempt a provider to cut a record down, and repeated filters to return it twice.
    for budget, fields in ((None, {}), (None, twice), (longest // 2, {}), (longest * 3 // 2, {})):
        for record in p.recall(budget, **fields).records:
            if record.id in own:
                expect_fields(record, core_fields(stored[record.id]), "Recall")
                seen = True
    if not seen:
        raise Skip(_UNSEEN)


@check("RCL-05")
def nothing_fits(p: Probe) -> None:
    tokens = p.get(p.write("Far more than one token. " * 20)).tokens
    for budget in {1, max(tokens - 1, 1)}:
        _expect_within(p, budget, largest=budget + 1, types=[p.type], scopes=[p.scope])


def _more_than_the_default(p: Probe) -> tuple[list[str], int]:
    """Records that together overflow the default budget, and their tokens."""
    default = p.capabilities.default_token_budget
    own: list[str] = []
    tokens, repeats = 0, min(max(default // 4, 1), 40_000)
    while tokens <= default and len(own) < 12:
        id = attempt(p.write, f"{len(own)} " + "word " * repeats)
        if not isinstance(id, Refusal):
            own.append(id)
            tokens += p.get(id).tokens
        elif repeats > 190:
            repeats = max(repeats // 2, 190)
        else:
            raise id
    return own, tokens


@check("RCL-06")
def no_budget_is_not_no_limit(p: Probe) -> None:
    _more_than_the_default(p)
    default = p.capabilities.default_token_budget
    answers: dict[int, Any] = {0: attempt(p.recall, 0)}
    if p.over_wire:
        answers[-1] = attempt(raw_recall, p, -1)
    for budget, answer in answers.items():
        if isinstance(answer, Refusal):
            continue
        tokens = sum(record.tokens for record in answer.records)
        expect(
            tokens <= default,
            f"a budget of {budget} gave {tokens} tokens; the default is {default}",
        )


def raw_recall(p: Probe, budget: int) -> Any:
    hints = p.hints(budget)
    hints["model_target"] = vars(hints["model_target"])
    return p.raw("Recall", token_budget=budget, scope_filter=[number(p.scope)], **hints)


@check("RCL-07")
def scores_are_bounded_and_never_stored(p: Probe) -> None:
    """It only calls, since every answer's scores are checked. Each type is the best in turn."""
    hints: list[dict[str, Any]] = [{}, {"files_touched": ["src/billing.py", "billing"]}]
    hints += [{"query": "billing"}] if p.takes_a_query else []
    for n, (scope, type) in enumerate(product(p.scopes, p.types)):
        id = p.write(f"About src/billing.py. {'Billing. ' * n}", type=type, scope=scope)
        for hint in hints:
            p.recall(types=[type], scopes=[scope], **hint)
        p.get(id)
    for hint in hints:
        p.recall(**hint)
    p.listed(**p.nearby)


@check("RCL-08")
def scores_never_rise(p: Probe) -> None:
    own = {p.write("Some words. " * (1 + n * 3 % 5)) for n in range(5)}
    records = p.recall(types=[p.type], scopes=[p.scope]).records
    scores = [r.relevance_score for r in records if r.id in own and r.relevance_score is not None]
    if len(scores) < 2:
        raise Skip("Recall gave no scores to compare")
    expect(all(a >= b for a, b in pairwise(scores)), f"the scores come in the order {scores}")


@check("RCL-09")
def old_project_records_go_first(p: Probe) -> None:
    p.needs("transfer")
    if MemoryType.PROJECT not in p.types or len(p.types) < 2:
        raise Skip("it takes the project type and one other")
    # A session of its own holds nothing else, however full the store is.
    p = p.in_project()
    scope = MemoryScope.SESSION if p.caller and MemoryScope.SESSION in p.scopes else p.scope
    clock = p.get(p.write(scope=scope))
    p.delete(clock.id)
    other = next(type for type in reversed(p.types) if type != MemoryType.PROJECT)
    note = MemoryRecord(type=other, scope=scope, content="The port is 5432.")

    def aged(type: MemoryType, days: int) -> MemoryRecord:
        at = clock.created_at - timedelta(days=days)
        return replace(note, id=p.name(), type=type, created_at=at, updated_at=at)

    # The other type's is the oldest of all, so age alone would drop the wrong one.
    stale, lasting = aged(MemoryType.PROJECT, 300), aged(other, 330)
    planted = [stale, lasting, aged(MemoryType.PROJECT, 0), aged(other, 0)]
    p.plant(*planted)
    if set(p.recalled(scopes=[scope])) != set(ids(planted)):
        raise Skip("other records compete for the budget")
    kept = p.recalled(3 * p.get(stale.id).tokens, scopes=[scope])
    expect(
        lasting.id in kept and stale.id not in kept,
        f"with room for three of four, a project record of 300 days should go before a {other} "
        f"record of 330; Recall kept {kept}",
    )


@check("RCL-10")
def recall_returns_something(p: Probe) -> None:
    p = p.in_project()
    for scope in p.scopes:
        p.write(scope=scope)
    expect(
        p.recall(p.ample_budget() + 2 * sum(r.tokens for r in p.residents.values())).records,
        "Recall returned nothing, just after a record was written in each declared scope",
    )
