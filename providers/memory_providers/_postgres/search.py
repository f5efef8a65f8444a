"""Picks candidates: by terms, by vector, by weight, and by time. None of it is approximate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from memory_protocol.store import Card, Selection, TermStatistics, TextMatches, VectorMatches
from memory_providers._postgres.rows import card_from, digest, dimensions, shelf_of
from memory_providers._postgres.sql import Query

if TYPE_CHECKING:
    from memory_providers._postgres.database import Database


def by_text(database: Database, selection: Selection, terms: Mapping[str, float]) -> TextMatches:
    """Two round trips, so that the weights of terms are worked out by the SDK alone."""
    statistics, shelves = _statistics(database, selection, terms)
    if not statistics.frequencies:
        return TextMatches([], statistics)
    counted = statistics.weights()
    weights = {term: counted.get(term, 0.0) for term in sorted(statistics.frequencies)}
    q = Query(selection)
    a, b = map(q.number, statistics.damping())
    # Summed in the SDK's order, so that the scores and their ties match to the last bit.
    sql = f"""
        SELECT e.card FROM (
            SELECT p.key, sum(weight * count / (count + ({a} + {b} * length)) ORDER BY place) score
            FROM unnest({q.bind(list(map(digest, weights)), "bigint[]")},
                {q.bind(list(weights.values()), "float8[]")}) WITH ORDINALITY t(term, weight, place)
            CROSS JOIN LATERAL (
                SELECT key, count, length FROM memp.postings WHERE namespace = {q.namespace}
                AND shelf = ANY ({q.bind(shelves, "bigint[]")}) AND term = t.term OFFSET 0) p
            GROUP BY p.key ORDER BY score DESC, p.key
        ) found CROSS JOIN {q.entry_at("found.key")}
        ORDER BY found.score DESC, found.key LIMIT {q.limit()}"""
    return TextMatches([card_from(card) for (card,) in database.run(sql, q.values)], statistics)


def _statistics(
    database: Database, selection: Selection, terms: Mapping[str, float]
) -> tuple[TermStatistics, list[int]]:
    q = Query(selection)
    sql = f"""
        SELECT records, length, shelves, ARRAY(
            SELECT (SELECT count(*) FROM memp.postings WHERE namespace = {q.namespace}
                AND shelf = ANY (shelves) AND term = t.term)
            FROM unnest({q.bind(list(map(digest, terms)), "bigint[]")})
                WITH ORDINALITY t(term, place) ORDER BY place)
        FROM (
            SELECT sum(records)::bigint records, sum(length)::bigint length,
                array_agg(DISTINCT shelf) shelves FROM ({q.tallies()}) tallies
        ) totals"""
    [(records, length, shelves, counts)] = database.run(sql, q.values)
    frequencies = {term: count for term, count in zip(terms, counts, strict=True) if count}
    return TermStatistics(records or 0, length or 0, frequencies, terms), shelves


def by_vector(
    database: Database, selection: Selection, embedder: str, vector: bytes
) -> VectorMatches:
    """The mean needs every visible vector's cosine, so an index of neighbours would save none."""
    q = Query(selection)
    pgvector = database.pgvector_schema.replace("%", "%%")
    sought = f"(SELECT {q.bind(dimensions(vector), 'real[]')}::{pgvector}.vector)"
    distance = f"{pgvector}.cosine_distance(embedding::real[]::{pgvector}.vector, {sought})"
    sql = f"""
        WITH measured AS MATERIALIZED (
            SELECT key, CASE WHEN embedder = {q.text(embedder)}
                THEN coalesce(1 - nullif({distance}, 'NaN'), 0) END cosine
            FROM memp.entries WHERE namespace = {q.namespace}
            AND shelf = ANY (ARRAY(SELECT DISTINCT shelf FROM ({q.tallies()}) tallies)))
        SELECT mean, missing, card, cosine FROM (
            SELECT coalesce(avg(cosine), 0) mean, count(*) - count(cosine) missing FROM measured
        ) totals LEFT JOIN (
            SELECT e.card, found.* FROM (
                SELECT * FROM measured WHERE cosine IS NOT NULL ORDER BY cosine DESC, key
            ) found CROSS JOIN {q.entry_at("found.key")}
            ORDER BY found.cosine DESC, found.key LIMIT {q.limit()}
        ) nearest ON true ORDER BY cosine DESC, key"""
    rows = database.run(sql, q.values)
    nearest = [row for row in rows if row[2]]
    cards, cosines = [card_from(row[2]) for row in nearest], [row[3] for row in nearest]
    return VectorMatches(cards, cosines, mean=rows[0][0], missing=rows[0][1])


def by_weight(database: Database, selection: Selection, now: float) -> list[Card]:
    """Within one decay the order never changes, so this merges a few ranges of an index."""
    q = Query(selection)
    types = "true" if selection.types is None else f"t.type = ANY ({q.texts(selection.types)})"
    sql = f"""
        SELECT e.card FROM (
            SELECT t.type, r.key, row_number() OVER (PARTITION BY t.type
                ORDER BY t.decay > 0, r.rank - t.decay * {q.number(now)} DESC, r.key) place
            FROM ({q.tallies()}) t CROSS JOIN LATERAL (
                SELECT key, rank FROM memp.entries e
                WHERE (namespace, shelf, type, decay) = ({q.namespace}, t.shelf, t.type, t.decay)
                AND {q.narrowing()} ORDER BY rank DESC, key LIMIT {q.limit()}) r
            WHERE {types}
        ) found CROSS JOIN {q.entry_at("found.key")}
        WHERE place <= coalesce({q.limit()}, place) ORDER BY found.type, place"""
    return [card_from(card) for (card,) in database.run(sql, q.values)]


def around(
    database: Database, selection: Selection, cards: Sequence[Card], reach: int
) -> list[list[Card]]:
    everyone = Selection(
        selection.namespace, audiences=selection.audiences, states=selection.states, limit=reach
    )
    q = Query(everyone)
    shelves = [shelf_of(c.audience, c.state) if everyone.admits(c) else None for c in cards]
    near = (
        f"SELECT card, created, key FROM memp.entries WHERE namespace = {q.namespace} "
        "AND shelf = seed.shelf AND (created, key)"
    )
    sql = f"""
        SELECT place, side, card FROM unnest(
            {q.bind(shelves, "bigint[]")}, {q.bind([float(c.created) for c in cards], "float8[]")},
            {q.texts(card.key for card in cards)}) WITH ORDINALITY seed(shelf, created, key, place)
        CROSS JOIN LATERAL (
            SELECT 0 side, * FROM ({near} < (seed.created, seed.key)
                ORDER BY created DESC, key DESC LIMIT {q.limit()}) earlier
            UNION ALL SELECT 1, * FROM ({near} > (seed.created, seed.key) AND key <> seed.key
                ORDER BY created, key LIMIT {q.limit()}) later
        ) e ORDER BY place, e.created, e.key"""
    sides: list[tuple[list[Card], list[Card]]] = [([], []) for _ in cards]
    for place, side, card in database.run(sql, q.values):
        sides[place - 1][side].append(card_from(card))
    return [[*before, card, *after] for card, (before, after) in zip(cards, sides, strict=True)]
