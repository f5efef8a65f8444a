"""What the reference providers do in an extension, beyond what every provider of it must."""

from memory_conformance._check import check
from memory_conformance._checks._cognition import Subject
from memory_conformance._checks.crowds import aside
from memory_conformance._probe import Probe, attempt, expect_fields, ids
from memory_conformance._signals import Refusal, expect, expect_equal


def _having(p: Probe, *extensions: str) -> Probe:
    p.needs(*extensions)
    return aside(p.acting(extended=True))


@check("RULE-12")
def a_limit_takes_the_first_records(p: Probe) -> None:
    p, word = _having(p, "search"), p.word()
    for n in (1, 3, 2):
        p.write(f"{word} " * n + "and other words, " * (4 - n))
    limited = p.recall(query=word, limit=2)
    expect_equal(ids(limited.records), p.recalled(query=word)[:2], "what a limit of 2 returns")
    expect(limited.left_out_count, "what is past the limit does not count as left out")


@check("RULE-13")
def only_a_true_repeat_is_a_duplicate(p: Probe) -> None:
    p, word = _having(p, "search"), p.word()
    id = p.write(f"Pin the {word} parser to 1.2.3 in every service.")
    content = f"Pin the {word} parser to 1.3.2 in every service."
    similar = p.call("find_similar", type=p.type, scope=p.scope, content=content)
    expect(id not in ids(similar.duplicates), "a text with another figure is called a duplicate")


@check("RULE-14")
def an_archived_match_is_named(p: Probe) -> None:
    p, word = _having(p, "search", "cognition"), p.word()
    id = p.write(f"About {word}.")
    p.call("adjust", id=id, archived=True)
    expect_equal([item.id for item in p.recall(query=word).archived], [id], "archived")
    p.rewrite(id, f"About {word}.", title="Only a new title")
    expect_fields(p.get(id), {"archived": True}, "Get after an Update that kept the content")


@check("RULE-15")
def a_turn_needs_a_query(p: Probe) -> None:
    p, word = _having(p, "search", "details"), p.word()
    id = p.write(f"Ann: I like {word}.", tags=[f"conversation:{p.name()}"])
    expect(id not in p.recalled(), "a Recall with no query returns a turn of a conversation")
    expect(id in p.recalled(query=word), "a query misses a turn of a conversation")


@check("RULE-16")
def supersession_never_forks(p: Probe) -> None:
    p = _having(p, "cognition")
    first = p.write()
    second, third = p.write(supersedes=first), p.write(supersedes=first)
    line = [p.get(id).superseded_by for id in (first, second, third)]
    expect_equal(line, [second, third, ""], "the line of successors")


@check("RULE-17")
def an_adjustment_and_an_undo_can_be_undone(p: Probe) -> None:
    p = _having(p, "cognition", "history")
    id = p.write()
    p.call("adjust", id=id, pinned=True, undoable=True)
    for pinned in (False, True):
        p.call("undo", id=id)
        expect_fields(p.get(id), {"pinned": pinned}, "Get after Undo")


@check("RULE-18")
def approve_never_overwrites_a_later_edit(p: Probe) -> None:
    p = _having(p, "ratification", "safe_writes")
    id = p.write()
    p.call("update_record", id=id, content="Proposed.", review=True)
    if p.call("update_record", id=id, content="Edited since.").status == "canonical":
        answer = attempt(p.call, "approve_record", id=id)
        expect_fields(p.get(id), {"content": "Edited since."}, "Get after Approve")
        expect(not isinstance(answer, Refusal) or answer.code == "ABORTED", f"it gave {answer}")


@check("RULE-19")
def erasure_takes_the_id_out_of_other_records(p: Probe) -> None:
    p = _having(p, "cognition")
    old = p.write()
    new = p.write(supersedes=old)
    p.delete(old)
    expect_fields(p.get(new), {"supersedes": ""}, "Get after its predecessor was erased")


@check("RULE-20")
def a_date_in_the_future_does_not_stop_decay(p: Probe) -> None:
    s = Subject(_having(p, "cognition", "transfer"))
    expect(s.get(s.aged(-400)).aged_from, "a record that is dated ahead has no aged_from")


@check("RULE-21")
def clones_share_their_project_records(p: Probe) -> None:
    p = _having(p, "caller")
    p.needs_scope("project")
    # Fixed names, as a provider may remember which projects are clones.
    first, second, other = (
        p.in_project(project=f"memp-certify-{n}", repository=f"memp-certify-{repository}")
        for n, repository in enumerate("aab")
    )
    id = first.write(scope="project")
    expect(second.find(id), "another clone does not see the record")
    expect(not other.find(id), "another repository sees the record")
