"""What a tenant's Recall costs in a crowded PostgreSQL database, as a ratio to its cost alone.

python benchmarks/tenants.py DATA URL [--records 1000000] [--namespaces 1000]

URL must be allowed to create databases; two are made, and dropped afterwards. Five tenants are
loaded through Memory, and the rest are their clones, made in SQL. Rows are laid down one from each
tenant in turn, as real writes would be, so a tenant's rows are spread over the whole table. To
save time, the tables are unlogged and their indexes are built last; then they are vacuumed. The
lone tenant's database is made in the same way.

The databases take turns at the same calls, and must return the same records. In the crowd, each
call goes to another clone of the lone tenant, so that one tenant's pages do not stay hot.
"""

import argparse
import secrets
import statistics
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import psycopg
from corpora import Row, many_questions, many_records

from memory_protocol import Memory
from memory_providers._postgres.database import Database
from memory_providers._postgres.rows import WRITTEN_COLUMNS
from memory_providers._postgres.session import Connection

TARGET = 2.0
ORIGINALS = 5
BUDGET = 1000
NOW = datetime(2026, 1, 1, tzinfo=UTC)

# Takes (namespaces, originals). Tenant n is a clone of tenant n % originals.
IN_TURN = """(SELECT * FROM originals ORDER BY created, namespace OFFSET 0) o
    CROSS JOIN LATERAL generate_series(o.namespace::int, {} - 1, {}) tenant"""
INDEXES = """
    SELECT coalesce('ALTER TABLE ' || indrelid::regclass || ' DROP CONSTRAINT ' || conname,
            'DROP INDEX ' || indexrelid::regclass),
        coalesce('ALTER TABLE ' || indrelid::regclass || ' ADD ' || pg_get_constraintdef(c.oid),
            pg_get_indexdef(indexrelid))
    FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid
    WHERE indrelid IN ('memp.entries'::regclass, 'memp.postings'::regclass,
        'memp.labels'::regclass) ORDER BY indrelid <> 'memp.postings'::regclass"""


def run(url: str, statement: str) -> list[tuple[Any, ...]]:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SET maintenance_work_mem = '1GB'")
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    name, parts = f"memp_tenants_{secrets.token_hex(4)}", urlsplit(server)
    run(server, f"CREATE DATABASE {name}")
    try:
        yield f"postgresql://{parts.netloc}/{name}?{parts.query}".rstrip("?")
    finally:
        run(server, f"DROP DATABASE {name} WITH (FORCE)")


def opened(url: str) -> Memory:
    return Memory.open(url, project="benchmark", clock=lambda: NOW, semantic=False)


def tenant(memory: Memory, number: int) -> Memory:
    return Memory(memory.provider, memory.caller, namespace=str(number))


def populate(url: str, originals: Sequence[Sequence[Row]], namespaces: int) -> None:
    with opened(url) as memory:
        for number, records in enumerate(originals):
            # The same dates for all, so that their writes interleave.
            dated = zip(records, originals[0], strict=True)
            tenant(memory, number).load(r | {"created_at": at["created_at"]} for r, at in dated)
    indexes = run(url, INDEXES)
    run(
        url,
        f"""CREATE TABLE originals AS SELECT * FROM memp.entries;
        TRUNCATE memp.entries, memp.postings, memp.labels, memp.tallies;
        ALTER TABLE memp.entries SET UNLOGGED, DISABLE TRIGGER index_card;
        ALTER TABLE memp.postings SET UNLOGGED;
        ALTER TABLE memp.labels SET UNLOGGED;
        {";".join(drop for drop, _ in indexes)}""",
    )
    source = IN_TURN.format(namespaces, len(originals))
    copies = [
        f"""INSERT INTO memp.postings (namespace, key, shelf, length, term, count)
            SELECT tenant, key, shelf, length, unnest(terms), unnest(counts) FROM {source}""",
        f"""INSERT INTO memp.entries (namespace, kind, key, {WRITTEN_COLUMNS})
            SELECT tenant, kind, key, {WRITTEN_COLUMNS} FROM {source}""",
        f"""INSERT INTO memp.labels (namespace, key, label)
            SELECT tenant, key, unnest(labels) FROM {source}""",
    ]
    vacuums = [f"VACUUM ANALYZE memp.{t}" for t in ("postings", "entries", "labels", "tallies")]
    with ThreadPoolExecutor(2) as threads:
        for statements in (copies, [create for _, create in indexes], vacuums):
            list(threads.map(run, [url] * len(statements), statements))
    run(url, "ALTER TABLE memp.entries ENABLE TRIGGER index_card; DROP TABLE originals")


def measure(alone: Memory, clones: Sequence[Memory], queries: Sequence[str]) -> list[list[float]]:
    """The milliseconds of each call: alone, and in the crowd."""
    times: list[list[float]] = [[], []]
    for turn, query in enumerate(queries):
        results = []
        for side in (0, 1) if turn % 2 else (1, 0):
            memory = clones[turn % len(clones)] if side else alone
            started = time.perf_counter()
            results.append(memory.recall(query, token_budget=BUDGET))
            times[side].append(1000 * (time.perf_counter() - started))
        if results[0] != results[1]:
            sys.exit(f"the two databases disagree about {query!r}")
    return times


def scans(url: str, memory: Memory, queries: Sequence[str]) -> set[tuple[str, str, bool]]:
    """From EXPLAIN of these Recalls: each table's access, and whether the namespace bounds it."""
    with patch.object(Database, "run", autospec=True, side_effect=Database.run) as spy:
        for query in queries:
            memory.recall(query, token_budget=BUDGET)
    statements = {call.args[1]: call.args[2] for call in spy.call_args_list}
    found: set[tuple[str, str, bool]] = set()
    with Connection.connect(url) as connection:
        connection.configure()
        for sql, values in statements.items():
            connection.execute(f"DEALLOCATE ALL; PREPARE asked AS {sql}", prepare=False)
            explain = f"EXPLAIN (FORMAT JSON) EXECUTE asked({', '.join(['%s'] * len(values))})"
            [([plan],)] = psycopg.ClientCursor(connection).execute(explain, values)
            found.update(scans_in(plan["Plan"]))
    return found


def scans_in(plan: Mapping[str, Any]) -> Iterator[tuple[str, str, bool]]:
    if table := plan.get("Relation Name"):
        bounded = "(namespace = " in plan.get("Index Cond", "")
        yield plan.get("Index Name", table), plan["Node Type"], bounded
    for child in plan.get("Plans", ()):
        yield from scans_in(child)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("url")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--namespaces", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=200)
    arguments = parser.parse_args()
    if not ORIGINALS <= arguments.namespaces <= arguments.records or arguments.calls < 2:
        parser.error(f"needs {ORIGINALS} namespaces or more, a record in each, and two calls")

    each = arguments.records // arguments.namespaces
    records = many_records(arguments.data, each * ORIGINALS)
    originals = [list(islice(records, each)) for _ in range(ORIGINALS)]
    questions = many_questions(arguments.data)[: arguments.calls]
    ratios = []
    with scratch_database(arguments.url) as lonely, scratch_database(arguments.url) as crowded:
        started = time.perf_counter()
        populate(lonely, originals[:1], 1)
        populate(crowded, originals, arguments.namespaces)
        [(count, namespaces, size)] = run(
            crowded,
            "SELECT count(*), count(DISTINCT namespace), "
            "pg_size_pretty(pg_database_size(current_database())) FROM memp.entries",
        )
        seconds = time.perf_counter() - started
        print(f"{count:,} records in {namespaces:,} namespaces: {size}, made in {seconds:.0f} s")
        with opened(lonely) as one, opened(crowded) as many:
            clones = [tenant(many, n) for n in range(0, arguments.namespaces, ORIGINALS)]
            for name, queries in (("query", questions), ("no query", [""] * len(questions))):
                measure(tenant(one, 0), clones[:1], queries[:10])
                times = measure(tenant(one, 0), clones, queries)
                alone, crowd = map(statistics.median, times)
                slow = [statistics.quantiles(side, n=20)[-1] for side in times]
                ratios.append(crowd / alone)
                print(
                    f"{name:9} median {alone:.1f} ms alone, {crowd:.1f} ms in the crowd: "
                    f"{crowd / alone:.2f}x (95th percentile {slow[1] / slow[0]:.2f}x)"
                )
            plans = scans(crowded, clones[-1], ["", *questions[:50]])
    for index, access, bounded in sorted(plans):
        print(f"{access} on {index}: {'within' if bounded else 'NOT within'} the namespace")
    if max(ratios) > TARGET or not all(bounded for *_, bounded in plans):
        sys.exit(f"missed: the target is {TARGET}x at most, with every scan within the namespace")


if __name__ == "__main__":
    main()
