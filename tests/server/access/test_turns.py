import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from memory_protocol._server.access import _turns
from memory_protocol._server.access._turns import Turns
from memory_protocol.errors import RateLimited


@pytest.fixture
def queue():
    """`queue(turns, tenant)` returns once that call waits. `queue.ran` has the order of running."""

    def run(turns, tenant, costly):
        with turns.taken(tenant, costly=costly):
            add.ran.append(tenant)

    def add(turns, tenant, costly=False):
        def waiting():
            return {ticket for each in list(turns._queues.values()) for ticket in list(each)}

        before, call = waiting(), pool.submit(run, turns, tenant, costly)
        while not (call.done() or waiting() - before):
            time.sleep(0.001)
        return call

    add.ran = []
    with ThreadPoolExecutor(16) as pool:
        yield add


def test_a_latecomer_does_not_wait_for_another_tenants_backlog(queue):
    turns = Turns(1)
    with turns.taken("large", costly=False):
        calls = [queue(turns, tenant) for tenant in ["large"] * 4 + ["small"]]
    for call in calls:
        call.result()
    assert queue.ran.index("small") == 1


def test_a_tenant_leaves_the_rest_of_the_places_to_others(queue):
    turns = Turns(3, share=1)
    with turns.taken("large", costly=False):
        assert not queue(turns, "large").done()
        queue(turns, "small").result(20)


def test_costly_calls_leave_room_for_cheap_ones(queue):
    turns = Turns(8)
    with ExitStack() as running:
        running.enter_context(turns.taken("a", costly=True))
        assert not queue(turns, "a", costly=True).done()
        running.enter_context(turns.taken("b", costly=True))
        assert not queue(turns, "c", costly=True).done()
        queue(turns, "a").result(20)
        assert queue.ran == ["a"]


def test_a_full_queue_refuses_the_tenant_that_filled_it(queue, monkeypatch):
    monkeypatch.setattr(_turns, "MAX_QUEUED", 3)
    turns = Turns(1)
    with turns.taken("large", costly=False):
        *kept, shed, small = (queue(turns, tenant) for tenant in ["large"] * 3 + ["small"])
        with pytest.raises(RateLimited, match="retry"):
            shed.result(20)
    for call in (*kept, small):
        call.result(20)
    assert not turns._running
    assert not turns._queues


@pytest.mark.parametrize(("patience", "is_passed"), [(60, False), (0.01, True)])
def test_in_single_file_a_read_waits_for_the_one_ahead_unless_that_is_slow(
    monkeypatch, patience, is_passed
):
    monkeypatch.setattr(_turns, "_PATIENCE_SECONDS", patience)
    turns = Turns(8, single_file=True)

    def run(**kind):
        with turns.taken("small", **kind):
            pass

    with ThreadPoolExecutor() as pool, turns.taken("large", costly=False):
        pool.submit(run, costly=True).result(20)
        pool.submit(run, costly=False, writes=True).result(20)
        read = pool.submit(run, costly=False)
        assert bool(wait([read], 20 if is_passed else 0.1).done) == is_passed
    read.result(20)
