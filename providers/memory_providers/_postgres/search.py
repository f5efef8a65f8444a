"""Picks candidates: by terms, by weight, and by time. None of it is approximate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from memory_protocol.store import Card, Selection, TermStatistics, TextMatches
from memory_providers._postgres.rows import card_from, digest, shelf_of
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
    a, b = map(q.bind, statistics.damping())
    # Summed in the SDK's order, so that the scores and their ties match to the last bit.
    sql = f"""
        SELECT e.card FROM (
            SELECT p.key, sum(weight * count / (count + ({a} + {b} * length)) ORDER BY place) score
            FROM unnest({q.typed(list(map(digest, weights)), "bigint[]")},
                {q.typed([*weights.values()], "float8[]")}) WITH ORDINALITY t(term, weight, place)
            CROSS JOIN LATERAL (
                SELECT key, count, length FROM memp.postings WHERE namespace = {q.namespace}
                AND shelf = ANY ({q.typed(shelves, "bigint[]")}) AND term = t.term OFFSET 0) p
            GROUP BY p.key ORDER BY score DESC, p.key
        ) found CROSS JOIN {q.entry_at("found.key")}
        ORDER BY found.score DESC, found.key {q.limit()}"""
    return TextMatches([card_from(card) for (card,) in database.run(sql, q.values)], statistics)


def _statistics(
    database: Database, selection: Selection, terms: Mapping[str, float]
) -> tuple[TermStatistics, list[int]]:
    q = Query(selection)
    sql = f"""
        SELECT records, length, shelves, ARRAY(
            SELECT (SELECT count(*) FROM memp.postings WHERE namespace = {q.namespace}
                AND shelf = ANY (shelves) AND term = t.term)
            FROM unnest({q.typed(list(map(digest, terms)), "bigint[]")})
                WITH ORDINALITY t(term, place) ORDER BY place)
        FROM (
            SELECT sum(records)::bigint records, sum(length)::bigint length,
                array_agg(DISTINCT shelf) shelves FROM ({q.tallies()}) tallies
        ) totals"""
    [(records, length, shelves, counts)] = database.run(sql, q.values)
    frequencies = {term: count for term, count in zip(terms, counts, strict=True) if count}
    return TermStatistics(records or 0, length or 0, frequencies, terms), shelves


def by_weight(database: Database, selection: Selection, now: float) -> list[Card]:
    """Within one decay the order never changes, so this merges a few ranges of an index."""
    q = Query(selection)
    most = q.typed(selection.limit, "bigint")
    ranges = f"SELECT DISTINCT shelf, type, decay FROM ({q.tallies()}) e WHERE {q.where('types')}"
    sql = f"""
        SELECT e.card FROM (
            SELECT t.type, r.key, row_number() OVER (PARTITION BY t.type
                ORDER BY t.decay > 0, r.rank - t.decay * {q.bind(float(now))} DESC, r.key) place
            FROM ({ranges}) t CROSS JOIN LATERAL (
                SELECT key, rank FROM memp.entries e
                WHERE (namespace, shelf, type, decay) = ({q.namespace}, t.shelf, t.type, t.decay)
                AND {q.within_range()} ORDER BY rank DESC, key {q.limit()}) r
        ) found CROSS JOIN {q.entry_at("found.key")}
        WHERE place <= coalesce({most}, place) ORDER BY found.type, place"""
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
            {q.typed(shelves, "bigint[]")},
            {q.typed([float(c.created) for c in cards], "float8[]")},
            {q.texts(card.key for card in cards)}) WITH ORDINALITY seed(shelf, created, key, place)
        CROSS JOIN LATERAL (
            SELECT 0 side, * FROM ({near} < (seed.created, seed.key)
                ORDER BY created DESC, key DESC {q.limit()}) earlier
            UNION ALL SELECT 1, * FROM ({near} > (seed.created, seed.key) AND key <> seed.key
                ORDER BY created, key {q.limit()}) later
        ) e ORDER BY place, e.created, e.key"""
    sides: list[tuple[list[Card], list[Card]]] = [([], []) for _ in cards]
    for place, side, card in database.run(sql, q.values):
        sides[place - 1][side].append(card_from(card))
    return [[*before, card, *after] for card, (before, after) in zip(cards, sides, strict=True)]
