"""Whether cognition helps: a simulated year of use, with each mechanism off in turn.

python benchmarks/year.py [--seeds N] [--semantic]

The agent sleeps weekly. After a question it uses the top hit, right or wrong, as the MCP tools do,
and also the right record if that was shown.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from datetime import timedelta
from math import inf, sqrt
from statistics import mean, stdev
from typing import Any, NamedTuple

from year_world import QUESTIONS, START, Ask, Write, year

from memory_protocol import Memory
from memory_protocol.model import HalfLives, MemoryRecord, Policy, Sector, SectorModifiers

QUESTION_TOKENS, OPENING_TOKENS = 60, 400
MECHANISMS = (
    "decay",
    "sectors",
    "kinds",
    "reinforcement",
    "supersession",
    "waypoints",
    "crystallization",
    "archiving",
)
ALL_ON = "All on"
SETUPS: dict[str, Collection[str]] = {
    ALL_ON: (),
    "All off": MECHANISMS,
    **{f"No {mechanism}": (mechanism,) for mechanism in MECHANISMS},
}
WITH_A_QUERY = "All with a query"
STUDENTS_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 8: 2.36, 10: 2.26, 20: 2.09}
"""For a 95% interval, by the number of seeds."""


class Outcome(NamedTuple):
    recalled: bool
    misled: bool | None
    """A stale record came first. None if there was none to come."""


Outcomes = Mapping[str, Sequence[Outcome]]


def policy_without(off: Collection[str]) -> Policy:
    def half_lives(days: float) -> HalfLives:
        return HalfLives(**dict.fromkeys(Sector, days))

    changes: dict[str, dict[str, Any]] = {
        "sectors": {
            "half_life_days": half_lives(HalfLives().semantic),
            "sector_modifiers": SectorModifiers(**{f.name: 0 for f in fields(SectorModifiers)}),
            "procedural_rungs_per_use": Policy().rungs_per_use,
        },
        "decay": {"half_life_days": half_lives(100_000)},
        "waypoints": {"max_hops": 0},  # This also stops recall from following a lesson's links.
        "crystallization": {"crystal_episodes": 1000, "crystal_uses": 1_000_000},
        "archiving": {"archive_below": 0},
    }
    policy = Policy()
    for mechanism, change in changes.items():
        policy = replace(policy, **change) if mechanism in off else policy
    return policy


def live(events: Sequence[Write | Ask], off: Collection[str], semantic: bool) -> Outcomes:
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    now = bedtime = START
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(
            f"sqlite:{folder}/year.db", project="year", clock=lambda: now, semantic=semantic
        ) as memory,
    ):
        memory.set_policy(policy_without(off))
        for event in events:
            while bedtime < event.at:
                now, bedtime = bedtime, bedtime + timedelta(weeks=1)
                memory.sleep()
            now = event.at
            if isinstance(event, Write):
                write(memory, event, off)
                continue
            for question, outcome in ask(memory, event, off):
                outcomes[question].append(outcome)
                if event.query:
                    outcomes[WITH_A_QUERY].append(outcome)
    return outcomes


def write(memory: Memory, event: Write, off: Collection[str]) -> None:
    manner = "" if "supersession" in off else event.manner
    result = memory.record(
        event.text,
        id=event.id,
        type=event.type,
        kind=None if "kinds" in off else event.kind,
        supersedes=event.replaces if manner == "declared" else "",
        suggest=manner == "offered",
    )
    if event.replaces in result.may_supersede:
        memory.adjust(event.replaces, superseded_by=result.id)


def ask(memory: Memory, event: Ask, off: Collection[str]) -> Iterator[tuple[str, Outcome]]:
    budget = QUESTION_TOKENS if event.query else OPENING_TOKENS
    shown = memory.recall(event.query, token_budget=budget).records
    for need in event.needs:
        right, stale = place(need.right, shown), place(need.stale, shown)
        yield need.question, Outcome(right < inf, stale < right if need.stale else None)
        if event.query and "reinforcement" not in off:
            for at, record in enumerate(shown):
                if at in (0, right):
                    memory.reinforce(record.id)


def place(wanted: Sequence[Write], shown: Sequence[MemoryRecord]) -> float:
    """Where the first of `wanted` is, or a lesson that quotes its answer."""
    for at, record in enumerate(shown):
        for one in wanted:
            if one.id == record.id or (one.id in record.sources and one.gist in record.content):
                return at
    return inf


def table(runs: Mapping[str, Sequence[Outcomes]], measure: str) -> Iterator[str]:
    """Each setup is compared with `ALL_ON` seed by seed, since both lived the same year."""
    yield f"| Question | Cases | {' | '.join(runs)} |"
    yield "|---|" + "--:|" * (len(runs) + 1)
    for question in (WITH_A_QUERY, *QUESTIONS):
        cases = {
            setup: [
                [case for o in outcomes[question] if (case := getattr(o, measure)) is not None]
                for outcomes in seeds
            ]
            for setup, seeds in runs.items()
        }
        rates = {setup: [100 * mean(c) for c in seeds if c] for setup, seeds in cases.items()}
        if len(base := rates.pop(ALL_ON)) < 2:
            continue
        cells = [question, f"{sum(map(len, cases[ALL_ON])):,}", f"{mean(base):.1f}%"]
        cells += (change([a - b for a, b in zip(r, base, strict=True)]) for r in rates.values())
        yield f"| {' | '.join(cells)} |"


def change(differences: Sequence[float]) -> str:
    seeds, middle = len(differences), mean(differences)
    noise = STUDENTS_T[max(n for n in STUDENTS_T if n <= seeds)] * stdev(differences) / sqrt(seeds)
    if not (middle or noise):
        return "0"
    text = f"{middle:+.1f} ±{noise:.1f}"
    return f"**{text}**" if abs(middle) > noise else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="how many years to live")
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("--seeds must be 2 or more, to estimate the noise")
    runs: dict[str, list[Outcomes]] = {setup: [] for setup in SETUPS}
    for seed in range(arguments.seeds):
        events = year(seed)
        writes = sum(isinstance(event, Write) for event in events)
        print(f"seed {seed}: {writes} writes, {len(events) - writes} recalls", file=sys.stderr)
        for setup, off in SETUPS.items():
            runs[setup].append(live(events, off, arguments.semantic))
    print(
        f"{arguments.seeds} seeds; {QUESTION_TOKENS} tokens for a question and {OPENING_TOKENS} "
        "for an opening. After the first figure come changes in points, with a 95% interval; bold "
        "ones lie outside it, as 1 in 20 would by chance."
    )
    for measure, title in (
        ("recalled", "The right, current record is recalled (higher is better)"),
        ("misled", "A stale record comes before it, or in its place (lower is better)"),
    ):
        print(f"\n### {title}\n", *table(runs, measure), sep="\n")


if __name__ == "__main__":
    main()
