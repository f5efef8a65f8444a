"""Gives each large shelf an IVFFlat index of its own, when a search finds it missing or outgrown.

So no tenant's vectors crowd out another's. HNSW would search faster, but slow every write.
"""

from __future__ import annotations

import json
from math import hypot, isqrt
from typing import TYPE_CHECKING, NamedTuple

from memory_protocol.errors import MemoryProtocolError
from memory_providers._postgres.rows import digest, dimensions, escape

if TYPE_CHECKING:
    from memory_providers._postgres.database import Database

_MOST_DIMENSIONS = 2000
# Training needs memory by the square of these, and behind a pooler it has only the default.
_MOST_LISTS, _MOST_POOLED_LISTS = 1500, 300
_SAMPLED_FOR_MEAN = 2000
_NAMED = """
    SELECT relname, indisvalid, obj_description(c.oid, 'pg_class'),
        EXISTS (SELECT FROM pg_stat_progress_create_index p WHERE datname = current_database())
    FROM pg_class c JOIN pg_index ON indexrelid = c.oid
    WHERE relnamespace = 'memp'::regnamespace AND relname >= $1::name AND relname < $2::name
    ORDER BY relname DESC"""


class Index(NamedTuple):
    lists: int
    mean: list[float]
    """Of the shelf's unit vectors, from a sample taken when it was built."""


class Shelf(NamedTuple):
    namespace: str
    id: int
    embedder: str
    width: int
    embedded: int

    def name(self) -> str:
        """Its indexes are called this, and their number of lists."""
        return f"{_prefix(self.namespace)}{_hex(f'{self.id} {self.width} {self.embedder}')}_"

    def column(self, pgvector: str) -> str:
        return f"(embedding::real[]::{pgvector}.vector({self.width}))"

    def predicate(self) -> str:
        """A partial index is used only for literal values."""
        from psycopg.sql import quote

        return (
            f"namespace = {quote(escape(self.namespace))} AND shelf = {self.id} "
            f"AND embedder = {quote(escape(self.embedder))} "
            f"AND octet_length(vector) = {self.width}"
        )


def index_of(database: Database, shelf: Shelf) -> Index | None:
    """`None` while one is being built elsewhere, or if this role cannot build it."""
    if shelf.width > _MOST_DIMENSIONS:
        return None
    rows = database.run(_NAMED, _range(shelf.name()))
    usable = [Index(int(name[-4:]), json.loads(mean)) for name, ok, mean, _ in rows if ok and mean]
    lists = min(isqrt(shelf.embedded), _MOST_POOLED_LISTS if database.is_pooled else _MOST_LISTS)
    is_due = not usable or 2 * usable[0].lists <= lists
    if is_due and not any(row[-1] for row in rows) and database.indexing.acquire(blocking=False):
        try:
            usable = [_build(database, shelf, lists, [row[0] for row in rows])]
        except MemoryProtocolError as error:
            database.indexing_problem = str(error)  # The lock is kept, so it is tried only once.
        else:
            database.indexing.release()
    return usable[0] if usable else None


def drop_indexes(database: Database, namespace: str) -> None:
    if names := [row[0] for row in database.run(_NAMED, _range(_prefix(namespace)))]:
        with database.maintenance() as connection:
            for name in names:
                connection.execute(_dropping(name))


def unit(vector: bytes) -> list[float]:
    values = dimensions(vector)
    length = hypot(*values) or 1.0
    return [value / length for value in values]


def _build(database: Database, shelf: Shelf, lists: int, earlier: list[str]) -> Index:
    pgvector, name = database.pgvector_schema, f"{shelf.name()}{lists:04}"
    with database.maintenance() as connection:
        sample = connection.execute(
            f"SELECT tableoid::regclass::text, vector FROM memp.entries WHERE {shelf.predicate()} "
            f"AND abs(hashtext(key)::bigint) % {shelf.embedded // _SAMPLED_FOR_MEAN + 1} = 0"
        ).fetchall()
        if not sample:
            raise MemoryProtocolError(f"{shelf.embedder} has made vectors of another size")
        units = [unit(vector) for _, vector in sample]
        mean = [round(sum(column) / len(units), 6) for column in zip(*units, strict=True)]
        if name in earlier:  # A kill left it unfinished.
            connection.execute(_dropping(name))
        connection.execute(  # The table may be a partition.
            f"CREATE INDEX CONCURRENTLY {name} ON {sample[0][0]} "
            f"USING ivfflat ({shelf.column(pgvector)} {pgvector}.vector_cosine_ops) "
            f"WITH (lists = {lists}) WHERE {shelf.predicate()}"
        )
        connection.execute(f"COMMENT ON INDEX memp.{name} IS '{json.dumps(mean)}'")
        for outgrown in set(earlier) - {name}:
            connection.execute(_dropping(outgrown))
    return Index(lists, mean)


def _dropping(name: str) -> str:
    return f"DROP INDEX CONCURRENTLY IF EXISTS memp.{name}"


def _prefix(namespace: str) -> str:
    return f"vectors_{_hex(namespace)}_"


def _hex(text: str) -> str:
    return f"{digest(text) % 2**64:016x}"


def _range(prefix: str) -> list[str]:
    return [prefix, f"{prefix}~"]
