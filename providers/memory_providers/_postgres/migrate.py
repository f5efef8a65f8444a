"""Checks that a database can hold a store, and brings its layout up to date."""

from contextlib import suppress
from typing import Any

from psycopg import Connection, errors

from memory_protocol.errors import FailedPrecondition
from memory_providers._postgres.schema import MIGRATIONS

_OLDEST_SERVER = 14
_LOCK = int.from_bytes(b"memp")


def migrate(connection: Connection[Any], place: str) -> None:
    """A database that is up to date is only read, so a standby or a reader's role can open it."""
    if connection.info.server_version < _OLDEST_SERVER * 10_000:
        raise FailedPrecondition(f"{place} needs PostgreSQL {_OLDEST_SERVER} or later")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise FailedPrecondition(
            f"{place} is encoded in {encoding}, not UTF-8: "
            "make a database with `createdb --encoding=UTF8 --template=template0`"
        )
    if _version(connection, place) == len(MIGRATIONS):
        return
    with connection.transaction():
        # Whoever comes second waits here for as long as it takes, then finds the work done.
        connection.execute("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        version = _version(connection, place)
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'memp'").fetchone():
            connection.execute("CREATE SCHEMA memp")
        for migration in MIGRATIONS[version:]:
            connection.execute(migration)
        connection.execute("UPDATE memp.format SET version = %s", (len(MIGRATIONS),))
        if version == 0:
            with suppress(errors.DatabaseError), connection.transaction():
                connection.execute("CREATE EXTENSION IF NOT EXISTS vector")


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
