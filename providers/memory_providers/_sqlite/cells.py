"""The vector index: a large shelf's vectors in cells of near neighbours, found by k-means.

It holds only ids and averages, so no write has to touch it. A search sorts later entries into it
once enough have gathered, and builds it anew when it is missing or its shelf has outgrown it.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from math import isqrt
from sqlite3 import Connection, DatabaseError
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_providers._sqlite.database import Database
from memory_providers._sqlite.sql import IN_JSON

Ids = NDArray[np.uint32]
Floats = NDArray[np.float32]

_READ_AT_ONCE = 4096
_SAMPLES_A_CELL, _ROUNDS = 24, 5
# The average of very few vectors would give an erased one away.
_FEWEST_SAMPLES = 6


class Cells(NamedTuple):
    """One shelf's cells for one embedder. They hold its entries up to the id `up_to`."""

    ids: list[int]
    up_to: int
    centres: Floats
    """The mean of each cell's unit vectors."""
    members: list[Ids]
    total: int

    def fit(self, embedded: int) -> bool:
        """Whether these cells still suit a shelf that now has this many vectors."""
        return isqrt(embedded) < 4 * len(self.ids) and self.total < 2 * embedded


def first_cell(connection: Connection, shelf: int, embedder: str) -> int | None:
    """It changes whenever any of the cells does."""
    sql = "SELECT min(id) FROM cells WHERE shelf = ? AND embedder = ?"
    first: int | None = connection.execute(sql, (shelf, embedder)).fetchone()[0]
    return first


def read_cells(connection: Connection, shelf: int, embedder: str) -> Cells | None:
    sql = "SELECT id, up_to, centre, members FROM cells WHERE shelf = ? AND embedder = ?"
    if not (rows := connection.execute(sql, (shelf, embedder)).fetchall()):
        return None
    ids, up_tos, centres, members = zip(*rows, strict=True)
    try:
        matrix = np.frombuffer(b"".join(centres), "<f4").reshape(len(ids), -1)
        arrays = [np.frombuffer(its_members, "<u4") for its_members in members]
        return Cells(list(ids), up_tos[0], matrix, arrays, sum(map(len, arrays)))
    except ValueError:
        raise DatabaseError("a cell of vectors is cut short") from None


def read_vectors(connection: Connection, ids: Ids) -> tuple[Ids, bytes]:
    """Those of the entries that still exist, and their vectors end to end."""
    sql = f"SELECT id, vector FROM entries WHERE id {IN_JSON}"
    rows = connection.execute(sql, (json.dumps(ids.tolist()),)).fetchall()
    return np.array([id for id, _ in rows], "<u4"), b"".join([vector for _, vector in rows])


def sort_vectors(database: Database, shelf: int, embedder: str, embedded: int) -> None:
    """Bring the cells up to date. It holds no lock while it computes, and commits once."""

    def survey(connection: Connection) -> tuple[int | None, Cells | None, Ids, int]:
        cells = read_cells(connection, shelf, embedder)
        cells = cells if cells and cells.fit(embedded) else None
        ids = connection.execute(
            "SELECT id FROM entries INDEXED BY by_time WHERE shelf = ? AND id > ? AND embedder = ?",
            (shelf, cells.up_to if cells else 0, embedder),
        )
        unsorted = np.sort(np.fromiter((id for (id,) in ids), "<u4"))
        [(last,)] = connection.execute("SELECT last_entry FROM counters")
        return first_cell(connection, shelf, embedder), cells, unsorted, last

    first, cells, unsorted, up_to = database.read(survey)
    if cells:
        centres, members = cells.centres, cells.members
    else:
        centres = _trained(database, unsorted)
        members = [unsorted[:0]] * len(centres)
    if not len(centres):
        return
    rows = [
        (shelf, embedder, up_to, centre.astype("<f4").tobytes(), ids.tobytes())
        for centre, ids in _joined(database, centres, members, unsorted)
    ]
    with database.writing() as connection:
        exists = connection.execute("SELECT 1 FROM shelves WHERE id = ?", (shelf,)).fetchone()
        if exists and first_cell(connection, shelf, embedder) == first:  # No one was quicker.
            connection.execute(
                "DELETE FROM cells WHERE shelf = ? AND embedder = ?", (shelf, embedder)
            )
            connection.executemany("INSERT INTO cells VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


def _trained(database: Database, ids: Ids) -> Floats:
    count, dice = 2 * isqrt(len(ids)), np.random.default_rng(0)
    chosen = np.sort(dice.choice(ids, min(len(ids), _SAMPLES_A_CELL * count), replace=False))
    if not (pages := [rows for _, rows in _unit_vectors(database, chosen)]):
        return np.zeros((0, 0), np.float32)
    centres: Floats = dice.permutation(np.concatenate(pages))[:count]
    for _ in range(_ROUNDS):
        sums, sizes = np.zeros_like(centres), np.zeros(len(centres), int)
        for rows in pages:
            _assign(rows, unit(centres), sums, sizes)
        centres, sizes = sums[sizes > 0], sizes[sizes > 0]
    return centres[sizes >= min(_FEWEST_SAMPLES, sizes.max())]


def _joined(
    database: Database, centres: Floats, members: Sequence[Ids], ids: Ids
) -> Iterator[tuple[Floats, Ids]]:
    """Each cell's centre and members, once these entries have joined the nearest."""
    sizes = np.array([len(its_members) for its_members in members])
    sums, directions = centres * sizes[:, None].astype(np.float32), unit(centres)
    everyone, homes = list(members), [np.repeat(np.arange(len(sizes)), sizes)]
    for page, rows in _unit_vectors(database, ids):
        everyone.append(page)
        homes.append(_assign(rows, directions, sums, sizes))
    by_cell = np.concatenate(everyone)[np.argsort(np.concatenate(homes), kind="stable")]
    for total, its_members in zip(sums, np.split(by_cell, np.cumsum(sizes)[:-1]), strict=True):
        if len(its_members):
            yield total / len(its_members), its_members


def _assign(
    rows: Floats, directions: Floats, sums: Floats, sizes: NDArray[np.int_]
) -> NDArray[np.intp]:
    """The nearest cell to each row, which is added to that cell's sum and size."""
    nearest: NDArray[np.intp] = (rows @ directions.T).argmax(axis=1)
    np.add.at(sums, nearest, rows)
    np.add.at(sizes, nearest, 1)
    return nearest


def _unit_vectors(database: Database, ids: Ids) -> Iterator[tuple[Ids, Floats]]:
    for start in range(0, len(ids), _READ_AT_ONCE):
        found, data = database.read(partial(read_vectors, ids=ids[start : start + _READ_AT_ONCE]))
        if len(found):
            yield (
                found,
                unit(np.frombuffer(data, np.int8).reshape(len(found), -1).astype(np.float32)),
            )
