"""`Store` over one PostgreSQL database."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Self

from memory_protocol.errors import InvalidArgument, Unsupported
from memory_protocol.store import Card, Entry, Selection, Store, TextMatches, VectorMatches
from memory_providers._postgres import search, vector_index, vectors, writes
from memory_providers._postgres.rows import (
    AT_KEY,
    ENTRY_COLUMNS,
    card_from,
    entry_at,
    entry_from,
    escape,
)
from memory_providers._postgres.sql import Query

_MOST_PGVECTOR_DIMENSIONS = 16_000


class PostgresStore(Store):
    """Safe for many threads, processes and machines. It keeps its tables in the schema `memp`.

    Args:
        url: A libpq URL, such as `postgresql://user@host/database`. The database must exist.
        connections: The most connections that this store holds at once.
    """

    rewrites_old_cards = True

    def __init__(self, url: str, *, connections: int = 10) -> None:
        try:
            from memory_providers._postgres.database import Database
        except ImportError as error:
            raise Unsupported(
                f"PostgreSQL needs the 'postgres' extra ({error}): "
                'run pip install ".[postgres]" in a checkout of memory-protocol'
            ) from error
        if connections < 1:
            raise InvalidArgument("connections must be 1 or more")
        self._database = Database(url, connections)

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Open `postgresql://…` or `postgres://…`. `PGPASSWORD` and `~/.pgpass` work as usual."""
        return cls(url)

    @property
    def name(self) -> str:
        return "postgresql"

    def places(self) -> Mapping[str, str]:
        return {"records": self._database.place}

    def warnings(self, namespace: str) -> Sequence[str]:
        database, remarks = self._database, []
        if not database.is_current:
            remarks.append(
                f"{database.place} is in format 1, so a search can miss some words; "
                "open it once as its owner, on the primary server"
            )
        if database.indexing_problem:
            remarks.append(f"vectors could not be indexed: {database.indexing_problem}")
        return remarks

    def erase_namespace(self, namespace: str, kinds: Sequence[str]) -> None:
        writes.erase_namespace(self._database.write, namespace)
        vector_index.drop_indexes(self._database, namespace)

    def close(self) -> None:
        self._database.close()

    def insert(self, entry: Entry) -> bool:
        return self.insert_many([entry])[0]

    def insert_many(self, entries: Sequence[Entry]) -> list[bool]:
        return writes.insert(self._database.write, entries)

    def replace(self, entry: Entry, expected_version: str) -> bool:
        return self.replace_many([(entry, expected_version)])[0]

    def replace_many(self, changes: Sequence[tuple[Entry, str]]) -> list[bool]:
        return writes.replace(self._database.write, changes)

    def remove(self, entry: Entry) -> bool:
        sql = f"DELETE FROM memp.entries WHERE {AT_KEY} AND version = $4 RETURNING 1"
        return bool(self._database.write(sql, list(map(escape, entry[:4]))))

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        return entry_at(self._database.run, namespace, kind, key)

    def scan(self, selection: Selection) -> list[Entry]:
        query = Query(self._askable(selection))
        rows = self._database.run(query.select(ENTRY_COLUMNS), query.values)
        return [entry_from(selection.namespace, selection.kind, row) for row in rows]

    def cards(self, selection: Selection) -> list[Card]:
        query = Query(self._askable(selection))
        rows = self._database.run(query.select("card"), query.values)
        return [card_from(card) for (card,) in rows if card]

    def count(self, selection: Selection) -> int:
        query = Query(self._askable(selection))
        sql = query.count(from_tallies=self._database.is_current)
        return int(self._database.run(sql, query.values)[0][0])

    def search_text(self, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
        return search.by_text(self._database, self._askable(selection), terms)

    def search_vectors(self, selection: Selection, embedder: str, vector: bytes) -> VectorMatches:
        fits = any(vector) and len(vector) <= _MOST_PGVECTOR_DIMENSIONS
        if self._database.pgvector_schema and fits:
            return vectors.by_vector(self._database, self._askable(selection), embedder, vector)
        return super().search_vectors(selection, embedder, vector)

    def heaviest(self, selection: Selection, now: float) -> list[Card]:
        return search.by_weight(self._database, self._askable(selection), now)

    def around(self, selection: Selection, cards: Sequence[Card], reach: int) -> list[list[Card]]:
        return search.around(self._database, selection, cards, reach)

    def _askable(self, selection: Selection) -> Selection:
        """Format 1 has no column for expiry, and no record that expires."""
        return selection if self._database.is_current else selection._replace(live_at=-inf)
