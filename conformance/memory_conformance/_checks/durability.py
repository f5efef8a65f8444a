"""Restarts and kills, of a server that the suite launched."""

from memory_conformance._check import check
from memory_conformance._checks._texts import AWKWARD
from memory_conformance._checks.whole_records import full_record, stored_fields
from memory_conformance._probe import Probe, core_fields, expect_fields
from memory_conformance._signals import Skip, expect

_VOLATILE = "nothing survived a restart, so the provider is taken as volatile (--durable insists)"


def _survives(p: Probe, *, kill: bool) -> None:
    # A session may end with its server, so its records prove nothing.
    scopes = [scope for scope in p.scopes if scope != "session"]
    if not scopes:
        raise Skip("the provider has only the session scope")
    written = [
        p.submit(text, title=f"Title {n}", type=p.types[n % len(p.types)], scope=scope)
        for scope in scopes
        for n, text in enumerate(AWKWARD[::5])
    ]
    # The first stays pending, if it is.
    revised, deleted = [p.settle(result) for result in written[1:]][:2]
    before = {result.id: core_fields(p.get(result.id)) for result in written}
    p.rewrite(revised, "Revised just before the end.")
    p.delete(deleted)
    del before[deleted]
    before[revised] = {"content": "Revised just before the end."}
    word = p.word()
    extended = p.acting(extended=True)
    whole = full_record(extended, scope=scopes[0]) if p.capabilities.extensions else None
    before[last := p.write(word)] = {"content": word}
    p.session.restart(kill)

    if p.session.durable is None:
        p.session.durable = any(p.find(id) for id in before)
    if not p.session.durable:
        raise Skip(_VOLATILE)
    p.expect_stored(before, types=())
    if whole:
        expect_fields(extended.get(whole.id), stored_fields(whole), "Get after the restart")
    if p.takes_a_query:
        expect(last in p.recalled(query=word), "a query no longer finds a record that survived")
    expect(p.find(deleted) is None, f"the deleted record {deleted!r} is back")
    expect(p.write(id=revised) != revised, f"a new record took the id {revised!r} from an old one")


@check("DUR-01")
def records_survive_a_restart(p: Probe) -> None:
    _survives(p.acting(session=p.session.relaunchable()), kill=False)


@check("DUR-02")
def acknowledged_writes_survive_a_kill(p: Probe) -> None:
    server = p.acting(session=p.session.relaunchable())
    if server.session.durable is None:
        _survives(server, kill=False)
    if not server.session.durable:
        raise Skip(_VOLATILE)
    _survives(server, kill=True)
