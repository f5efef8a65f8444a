"""Cognition: supersession, hops along links, and time."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks._cognition import Subject, expect_near, timeless
from memory_conformance._probe import Probe, expect_fields, ids, refused
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import Marker, RecordStatus, Score


@check("COG-14")
def the_old_record_names_its_successor(p: Probe) -> None:
    old = p.write("The old way.")
    new = p.write("The new way.", supersedes=old)
    expect_fields(p.get(old), {"superseded_by": new, "content": "The old way."}, "Get")
    for successor in ("", new):
        p.call("adjust", id=old, superseded_by=successor)
        expect_fields(p.get(old), {"superseded_by": successor}, "Get after Adjust")


@check("COG-14")
def a_pending_write_supersedes_nothing(p: Probe) -> None:
    p.needs("ratification", "safe_writes")
    old = p.write()
    pending = p.submit(supersedes=old, review=True)
    expect_fields(p.get(old), {"superseded_by": ""}, "Get while the successor is pending")
    p.settle(pending)
    expect_fields(p.get(old), {"superseded_by": pending.id}, "Get after the approval")


@check("COG-15")
def the_successor_comes_first(p: Probe) -> None:
    s, word = Subject(p), p.word()
    old = s.write(word, importance=1, pinned=True)
    new = s.write(f"{word} is now done in quite another way.", importance=0.05, supersedes=old)
    for query in ("", word) if s.has("search") else ("",):
        order = s.recalled(query=query, types=[s.type], scopes=[s.scope])
        if old in order and new in order:
            expect(order.index(new) < order.index(old), "a record comes before its successor")


@check("COG-16")
def supersession_has_no_cycles(p: Probe) -> None:
    first = p.write()
    last = p.write(supersedes=p.write(supersedes=first))
    for successor in (last, first):
        with refused("an Adjust that closes a cycle", "INVALID_ARGUMENT"):
            p.call("adjust", id=last, superseded_by=successor)
    expect_fields(p.get(last), {"superseded_by": ""}, "Get after the refusals")


@check("COG-17")
def a_new_value_is_offered_as_a_successor(p: Probe) -> None:
    s, service = Subject(p), p.word()
    old = s.get(s.write(f"The {service} API lists accounts at /v1/users."))
    unrelated = s.write(f"The {service} team meets on Tuesdays.")
    offer = s.submit(f"The {service} API lists accounts at /v2/users.", suggest=True)
    s.settle(offer)
    expect(old.id in offer.may_supersede, "the older value is not offered")
    expect(unrelated not in offer.may_supersede, "another fact is offered")
    expect_fields(timeless(s.get(old.id)), vars(timeless(old)), "Get after the offer")


def _own(score: Score) -> float:
    return (score.text + score.vector + score.context + score.date) * score.label


@check("COG-18")
def recall_follows_links_and_waypoints(p: Probe) -> None:
    p.needs("search")
    s, word = Subject(p), p.word()
    hops, kept = s.policy.max_hops, 1 - s.policy.hop_loss
    if not hops or kept < 0.5:
        raise Skip("the policy passes little or nothing along links")
    chain = [s.name() for _ in range(hops + 2)]
    for n, id in enumerate(chain):
        onward, text = chain[n + 1 : n + 2], s.word() if n else word
        links = "" if n % 2 else "".join(f" [[{target}]]" for target in onward)
        s.aged(n + 1, text + links, id=id, pinned=True, waypoints=tuple(onward if n % 2 else ()))
    recalled = s.recall(query=word, explain=True, types=[s.type], scopes=[s.scope]).records
    scores = {record.id: record.score for record in recalled if record.score}
    for n, id in enumerate(chain[:-1]):
        expect(id in scores, f"Recall leaves out a record {n} hops from its only match")
    expect(chain[-1] not in scores or not scores[chain[-1]].link, f"it went past {hops} hops")
    for score in scores.values():
        alone = _own(score) * score.files * score.weight
        expect(score.total >= alone * 0.999, "a link lowered a score")
    if not any(score.vector for score in scores.values()):  # With vectors, all records match.
        passed = [_own(scores[chain[0]]), *(scores[id].link for id in chain[1:-1])]
        for before, after in pairwise(passed):
            expect_near(after / before, kept, "the share of the score that a hop passes on")


@check("COG-19")
def no_hop_leaves_what_the_caller_sees(p: Probe) -> None:
    p.needs("search")
    s, word = Subject(p), p.word()
    linked, joined = s.stranger().write(), s.stranger().write()
    s.aged(1, f"{word} [[{linked}]]", waypoints=(joined,))
    result = s.recall(query=word)
    shown = {*ids(result.records), *(record.id for record in result.left_out)}
    expect(not shown & {linked, joined}, "Recall reached another project's record")


def _long_ago(p: Probe) -> datetime:
    """A time at which nobody else's records were written."""
    return datetime(1980, 1, 1, tzinfo=UTC) + timedelta(p.random.randrange(3000))


def _gap(s: Subject) -> timedelta:
    if not 1 <= s.policy.burst_gap_minutes <= 1440:
        raise Skip("the policy's gap between bursts is under a minute or over a day")
    return timedelta(minutes=s.policy.burst_gap_minutes)


def _step(s: Subject, at: datetime, subject: str, **fields: Any) -> str:
    text = f"Worked on the {subject} refactoring, in {s.word()}."
    return s.aged(0, text, created_at=at, updated_at=at, **fields)


@check("COG-20")
def a_burst_becomes_a_marker(p: Probe) -> None:
    s, start = Subject(p), _long_ago(p)
    gap, subjects = _gap(s), [p.word(), p.word()]
    bursts = []
    for subject, first in zip(subjects, (start, start + 3 * gap), strict=True):
        times = [first + 0.75 * gap * n for n in range(3)]
        written = [_step(s, at, subject) for at in reversed(times)]
        bursts.append((times[0], times[-1], tuple(reversed(written))))
    window = {"since": start - gap, "until": start + 6 * gap}
    markers: tuple[Marker, ...] = s.call("timeline", **window).markers
    expect_equal([(m.start, m.end, m.record_ids) for m in markers], bursts[::-1], "the timeline")
    expect(all(marker.label.strip() for marker in markers), "a marker has no label")
    best = s.call("timeline", query=subjects[0], **window).markers[:1]
    expect_equal([marker.record_ids for marker in best], [bursts[0][2]], "the best match")


@check("COG-21")
def a_marker_names_only_what_was_asked_for(p: Probe) -> None:
    s, start, subject = Subject(p), _long_ago(p), p.word()
    step = _gap(s) / 10
    barred = {
        _step(s, start - step, subject): "is before `since`",
        _step(s, start + 6 * step, subject): "is after `until`",
        _step(s.stranger(), start + 2 * step, subject): "is another project's",
    }
    if s.capabilities.ratification:
        barred[_step(s, start + 2 * step, subject, status=RecordStatus.PENDING)] = "is pending"
    for n in (1, 3, 4):
        _step(s, start + n * step, subject)
    for query in ("", subject):
        for marker in s.call("timeline", query=query, since=start, until=start + 5 * step).markers:
            for id in marker.record_ids:
                expect(id not in barred, f"a marker names a record that {barred.get(id)}")


@check("COG-22")
def a_date_in_the_query_favours_that_time(p: Probe) -> None:
    p.needs("search")
    s, word = Subject(p), p.word()
    times = {"March": datetime(2019, 3, 15, tzinfo=UTC), "July": datetime(2019, 7, 15, tzinfo=UTC)}
    written = {month: _step(s, at, word, pinned=True) for month, at in times.items()}
    for month, id in written.items():
        order = s.recalled(query=f"{word} in {month} 2019", types=[s.type], scopes=[s.scope])
        first = [found for found in order if found in written.values()][:1]
        expect_equal(first, [id], f"the first record for a query about {month}")
