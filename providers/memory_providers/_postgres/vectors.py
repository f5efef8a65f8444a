"""Finds the nearest vectors: all are measured on a small shelf, the likeliest on a large one."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from operator import mul
from typing import TYPE_CHECKING

from memory_protocol.store import Selection, VectorMatches
from memory_providers._postgres.rows import card_from, dimensions
from memory_providers._postgres.sql import Query
from memory_providers._postgres.vector_index import Index, Shelf, index_of, unit

if TYPE_CHECKING:
    from memory_providers._postgres.database import Database

MOST_SCANNED = 20_000
"""A shelf with more vectors is indexed, and about this many of them at least are measured."""
_SHARE_MEASURED = 1 / 12
# An answer from further down than this share of all that were measured, as under a narrow
# filter, could well have a nearer one that was not. Then all are measured.
_TRUSTED_SHARE = 1 / 20

Found = list[tuple[float, str, str]]
"""Each record's cosine, key and card."""


def by_vector(
    database: Database, selection: Selection, embedder: str, vector: bytes
) -> VectorMatches:
    q = Query(selection)
    is_embedded = f"embedder = {q.bind(embedder)}" if database.is_current else "false"
    tallies = database.run(
        f"SELECT shelf, sum(records)::bigint, sum(records) FILTER (WHERE {is_embedded})::bigint "
        f"FROM ({q.tallies()}) tallies GROUP BY shelf",
        q.values,
    )
    found: Found = []
    scanned, embedded, total = [], 0, 0.0
    for id, _, count in tallies:
        shelf = Shelf(selection.namespace, id, embedder, len(vector), count or 0)
        index = index_of(database, shelf) if shelf.embedded > MOST_SCANNED else None
        if index and (nearest := _probe(database, selection, shelf, index, vector)):
            found += nearest
            embedded += shelf.embedded
            total += shelf.embedded * sum(map(mul, index.mean, unit(vector)))
        else:
            scanned.append(id)
    if scanned:
        nearest, count, their_total = _scan(database, selection, scanned, embedder, vector)
        found, embedded, total = found + nearest, embedded + count, total + their_total
    found = sorted(found, key=lambda row: (-row[0], row[1]))[: selection.limit]
    return VectorMatches(
        cards=[card_from(card) for _, _, card in found],
        cosines=[cosine for cosine, _, _ in found],
        mean=total / max(embedded, 1),
        missing=max(0, sum(records for _, records, _ in tallies) - embedded),
    )


def _probe(
    database: Database, selection: Selection, shelf: Shelf, index: Index, vector: bytes
) -> Found | None:
    """The nearest by the index, unless it gives too few."""
    measured = max(MOST_SCANNED, shelf.embedded * _SHARE_MEASURED)
    q, pgvector = Query(selection), database.pgvector_schema
    sought = _sought(q, pgvector, vector)
    sql = f"""
        SELECT 1 - found.distance, found.key, e.card FROM (
            SELECT key, {shelf.column(pgvector)} OPERATOR({pgvector}.<=>) {sought} distance
            FROM memp.entries WHERE {shelf.predicate()}
            ORDER BY distance LIMIT {q.bind(int(measured * _TRUSTED_SHARE))}
        ) found CROSS JOIN {q.entry_at("found.key")} ORDER BY found.distance {q.limit()}"""
    probes = ceil(index.lists * min(1, measured / shelf.embedded))
    found = database.run(sql, q.values, {"ivfflat.probes": str(probes), "enable_sort": "off"})
    return found if len(found) == selection.limit else None


def _scan(
    database: Database, selection: Selection, shelves: Sequence[int], embedder: str, vector: bytes
) -> tuple[Found, int, float]:
    """The nearest, how many vectors there are, and the sum of their cosines."""
    q, pgvector = Query(selection), database.pgvector_schema
    stored = f"embedding::real[]::{pgvector}.vector"
    distance = f"{pgvector}.cosine_distance({stored}, {_sought(q, pgvector, vector)})"
    sql = f"""
        WITH measured AS MATERIALIZED (
            SELECT key, coalesce(1 - nullif({distance}, 'NaN'), 0) cosine
            FROM memp.entries WHERE namespace = {q.namespace}
            AND shelf = ANY ({q.typed(list(shelves), "bigint[]")})
            AND embedder = {q.bind(embedder)})
        SELECT count, total, cosine, key, card FROM (
            SELECT count(*), coalesce(sum(cosine), 0) total FROM measured
        ) totals LEFT JOIN (
            SELECT e.card, found.* FROM (SELECT * FROM measured ORDER BY cosine DESC, key) found
            CROSS JOIN {q.entry_at("found.key")} ORDER BY found.cosine DESC, found.key {q.limit()}
        ) nearest ON true"""
    rows = database.run(sql, q.values)
    return [row[2:] for row in rows if row[-1]], rows[0][0], rows[0][1]


def _sought(q: Query, pgvector: str, vector: bytes) -> str:
    return f"(SELECT {q.typed(dimensions(vector), 'real[]')}::{pgvector}.vector)"
