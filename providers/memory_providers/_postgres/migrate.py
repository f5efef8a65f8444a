"""Checks that a database can hold a store, and brings its layout up to date."""

from contextlib import suppress
from functools import partial
from typing import Any

from psycopg import Connection, errors

from memory_protocol.errors import FailedPrecondition
from memory_protocol.store._formats import with_current_cards
from memory_providers._postgres import writes
from memory_providers._postgres.rows import ENTRY_COLUMNS, Run, entry_at, entry_from, unescape
from memory_providers._postgres.schema import MIGRATIONS

_OLDEST_SERVER = 14
_LOCK = int.from_bytes(b"memp")
_PATIENCE = """
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = '5min'; SET LOCAL memp.format = 2"""
_ENTRIES = f"SELECT namespace, kind, {ENTRY_COLUMNS} FROM memp.entries"
_A_PAGE = "ORDER BY namespace, kind, key LIMIT 200"


def current_format() -> int:
    return len(MIGRATIONS)


def format_of(connection: Connection[Any], place: str) -> int:
    """0 for a database with no store. One that cannot hold ours is refused untouched."""
    if connection.info.server_version < _OLDEST_SERVER * 10_000:
        raise FailedPrecondition(f"{place} needs PostgreSQL {_OLDEST_SERVER} or later")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise FailedPrecondition(
            f"{place} is encoded in {encoding}, not UTF-8: "
            "make a database with `createdb --encoding=UTF8 --template=template0`"
        )
    return _version(connection, place)


def migrate(connection: Connection[Any], place: str) -> None:
    """It is one transaction, so a kill leaves the earlier format whole."""
    with connection.transaction():
        connection.execute(_PATIENCE)
        # Whoever comes second waits here for as long as it takes, then finds the work done.
        connection.execute("SELECT pg_advisory_xact_lock($1)", (_LOCK,))
        version = _version(connection, place)
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'memp'").fetchone():
            connection.execute("CREATE SCHEMA memp")
        for migration in MIGRATIONS[version:]:
            connection.execute(migration)
        if version == 1:
            _rewrite_cards(lambda sql, values: connection.execute(sql, values).fetchall())
        connection.execute("UPDATE memp.format SET version = $1", (len(MIGRATIONS),))
        if version == 0:
            with suppress(errors.DatabaseError), connection.transaction():
                connection.execute("CREATE EXTENSION IF NOT EXISTS vector")


def _rewrite_cards(run: Run) -> None:
    """The triggers rebuild the index of terms as each card changes."""
    rows = run(f"{_ENTRIES} {_A_PAGE}", [])
    while rows:
        old = [entry_from(unescape(row[0]), unescape(row[1]), row[2:]) for row in rows]
        pairs = zip(old, with_current_cards(old, partial(entry_at, run)), strict=True)
        writes.replace(run, [(new, was.version) for was, new in pairs if new != was])
        rows = run(
            f"{_ENTRIES} WHERE (namespace, kind, key) > ($1, $2, $3) {_A_PAGE}", rows[-1][:3]
        )


def pgvector_schema(connection: Connection[Any]) -> str:
    """The quoted name of the schema that pgvector is in, or "" if this role cannot use it."""
    row = connection.execute(
        "SELECT extnamespace::regnamespace::text FROM pg_extension "
        "WHERE extname = 'vector' AND has_schema_privilege(extnamespace, 'USAGE')"
    ).fetchone()
    return row[0] if row else ""


def _version(connection: Connection[Any], place: str) -> int:
    tables = connection.execute(
        "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE nspname = 'memp' AND relkind NOT IN ('i', 'I') ORDER BY 1"
    ).fetchall()
    if not tables:
        return 0
    row = None
    with suppress(errors.UndefinedTable, errors.UndefinedColumn), connection.transaction():
        ours = "SELECT version FROM memp.format WHERE product = 'memory-protocol'"
        row = connection.execute(ours).fetchone()
    if row is None:
        raise FailedPrecondition(
            f"the schema memp in {place} holds tables that are not memory-protocol's, such as "
            f"{tables[0][0]!r}; they were left as they are, so choose another database"
        )
    if row[0] > len(MIGRATIONS):
        raise FailedPrecondition(
            f"{place} is in format {row[0]}, and this release reads up to {len(MIGRATIONS)}; "
            "upgrade memory-protocol"
        )
    return int(row[0])
