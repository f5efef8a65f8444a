from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from memory_protocol import errors
from memory_protocol.store import RECORD, Entry, Selection

TABLES = ("entries", "postings", "labels", "tallies")


def sizes(sql, url):
    return [sql(url, f"SELECT count(*) FROM memp.{table}")[0][0] for table in TABLES]


def test_a_record_with_100_000_terms_is_found_and_leaves_nothing_behind(store, record, sql, url):
    entry = record("big", terms={f"t{n}": 1 for n in range(100_000)}, labels=("tag:a",))
    assert store.insert(entry)
    assert store.search_text(Selection("n"), {"t99999": 1}).cards == [entry.card]
    assert store.remove(entry)
    assert sizes(sql, url) == [0, 0, 0, 0]


def test_labels_and_audiences_may_outgrow_an_index_row(store, record):
    long = Random(0).randbytes(10_000).hex()
    store.insert_many([record(end, labels=(long + end,), audience=long + end) for end in "ab"])
    assert [card.key for card in store.cards(Selection("n", labels=(long + "a",)))] == ["a"]
    assert store.count(Selection("n", audiences=(long + "b",))) == 1


def test_a_key_that_outgrows_an_index_row_is_refused(store):
    long = Random(0).randbytes(10_000).hex()
    with pytest.raises(errors.InvalidArgument, match="too large"):
        store.insert(Entry.of("n", "k", long, "{}"))
    assert store.get("n", "k", long) is None


def test_a_batch_larger_than_one_statement_keeps_its_order(store, record):
    entries = [record(key, f'"{n}{"x" * 900_000}"') for n, key in enumerate("edcbae")]
    assert store.insert_many(entries) == [True] * 5 + [False]
    assert store.scan(Selection("n", descending=True)) == entries[:5]


def test_crossing_bulk_writes_each_win_once_and_never_deadlock(store, record, sql, url):
    def race(seed):
        keys = Random(seed).sample(range(200), 200)

        def batch(body, terms):
            return [record(f"k{n}", body, audience=f"a{(n + seed) % 7}", terms=terms) for n in keys]

        first = batch("1", {"old": 1})
        inserted = store.insert_many(first)
        replaced = store.replace_many([(e, first[0].version) for e in batch("2", {"new": 2})])
        return sum(inserted), sum(replaced)

    with ThreadPoolExecutor(8) as threads:
        wins = list(threads.map(race, range(8)))
    assert [sum(column) for column in zip(*wins, strict=True)] == [200, 200]
    statistics = store.search_text(Selection("n"), {"old": 1, "new": 1}).statistics
    assert (statistics.records, statistics.total_length) == (200, 400)
    assert statistics.frequencies == {"new": 200}
    store.close()  # A session reports its statistics as it ends.
    deadlocks = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
    assert sql(url, deadlocks) == [(0,)]


def test_a_write_that_loses_a_deadlock_is_made_again(store, record, sql, url):
    sql(
        url,
        """CREATE SEQUENCE memp.tries;
        CREATE FUNCTION memp.lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('memp.tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;
        CREATE TRIGGER lose AFTER INSERT ON memp.entries EXECUTE FUNCTION memp.lose()""",
    )
    assert store.insert(record("a"))
    assert sql(url, "SELECT last_value FROM memp.tries") == [(2,)]


def test_deleting_a_namespace_in_sql_clears_its_indexes(store, record, sql, url):
    store.insert_many([record("a", namespace=name, labels=("tag:a",)) for name in ("n", "kept")])
    sql(url, "DELETE FROM memp.entries WHERE namespace = 'n'")
    assert sizes(sql, url) == [1, 1, 1, 1]
    assert store.get("kept", RECORD, "a")


def test_every_index_starts_with_the_namespace(store, sql, url):
    indexes = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'memp' AND tablename <> 'format'"
    firsts = {definition.split("(")[1].split(",")[0] for (definition,) in sql(url, indexes)}
    assert firsts == {"namespace"}
