"""What a call reads does not grow with the database, even on plans made while it was empty."""

from pathlib import Path

import pytest

from memory_protocol import Caller, Memory, StoreProvider
from memory_protocol.store import RECORD, Selection
from memory_providers import PostgresStore

GUIDE = Path(__file__).parents[3] / "docs" / "guides" / "team-server.md"
ROWS_READ = """
    SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)::bigint
        + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)::bigint"""


@pytest.mark.parametrize("analyzed", ["never", "while small", "when full"])
def test_a_call_reads_only_the_rows_that_it_needs(url, sql, record, analyzed):
    if int(sql(url, "SHOW server_version_num")[0][0]) < 150_000:
        pytest.skip("flushing statistics needs PostgreSQL 15")
    store = PostgresStore(url, connections=1)

    def numbered(n, namespace="n"):
        fields = {"terms": {f"t{n}": 1, "common": 1}, "labels": (f"l{n}", "all"), "rank": n}
        return record(f"k{n:04}", namespace=namespace, created=n, **fields)

    def rows_read():
        store._database.run("SELECT pg_stat_force_next_flush()::text", {})
        return sql(url, ROWS_READ)[0][0]

    seen = Selection("n", audiences=("global:", "project:"), states=("canonical",), limit=5)
    one = numbered(700)
    other = one._replace(card=one.card._replace(terms={"new": 2}, labels=("new",)))
    calls = {
        "get": lambda: store.get("n", RECORD, one.key),
        "keys": lambda: store.scan(seen._replace(keys=(one.key, "k0900"), limit=None)),
        "page": lambda: store.scan(seen._replace(after=(0, one.key))),
        "prefix": lambda: store.scan(Selection("n", prefix="k070")),
        "period": lambda: store.cards(seen._replace(since=9, until=900, by_time=True)),
        "by time": lambda: store.scan(seen._replace(by_time=True, after=(700, ""))),
        "label": lambda: store.cards(seen._replace(labels=("l700",))),
        "any label": lambda: store.cards(seen._replace(any_label=("l700", "l900"))),
        "text": lambda: store.search_text(seen, {"t700": 1, "t900": 1}),
        "heaviest": lambda: store.heaviest(seen, 0),
        "around": lambda: store.around(seen, [one.card], 2),
        "replace": lambda: store.replace_many([(other, one.version), (one, one.version)]),
        "remove": lambda: (store.remove(one), store.insert(one)),
    }
    store.insert(one)
    if analyzed == "while small":
        sql(url, "VACUUM ANALYZE")
    for call in list(calls.values()) * 7:  # Past the point where the driver prepares them.
        call()
    store.insert_many([numbered(n, namespace) for n in range(1000) for namespace in "mn"])
    if analyzed == "when full":
        sql(url, "VACUUM ANALYZE")
    costs = {}
    for name, call in calls.items():
        before = rows_read()
        call()
        costs[name] = rows_read() - before
    store.close()
    assert {name: rows for name, rows in costs.items() if not 0 < rows < 100} == {}


def test_on_partitioned_tables_a_tenants_calls_read_only_its_partitions(url, sql):
    if int(sql(url, "SHOW server_version_num")[0][0]) < 150_000:
        pytest.skip("flushing statistics needs PostgreSQL 15")
    PostgresStore(url).close()
    sql(url, GUIDE.read_text().split("```sql")[1].split("```")[0])
    store = PostgresStore(url, connections=1)

    def scans():
        store._database.run("SELECT pg_stat_force_next_flush()::text", [])
        counts = "SELECT relname, seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname ~ '_'"
        return set(sql(url, counts))

    with Memory(StoreProvider(store), Caller(project="shop"), namespace="payments") as memory:
        before = scans()
        for n in range(7):
            id = memory.record(f"Refunds take {n} days.", type="project", tags=["money"]).id
            memory.update(id, "Refunds are quick.")
            assert memory.recall("refunds", tags=["money"]).records
            assert memory.recall().records
            assert memory.status().records == len(list(memory.list())) == 1
            memory.delete(id)
        assert len({table.rpartition("_")[2] for table, _ in scans() - before}) == 1
        store.close()
