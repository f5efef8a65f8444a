"""Checks that a database is ours, and brings it to the current format."""

from functools import partial
from pathlib import Path
from sqlite3 import Connection

from memory_protocol.errors import FailedPrecondition
from memory_protocol.store import Card, Entry
from memory_protocol.store._formats import with_current_cards
from memory_providers._sqlite.schema import APPLICATION_ID, FORMAT, SCHEMA
from memory_providers._sqlite.sql import entry_at

_ENTRIES_AT_ONCE, _CHARACTERS_AT_ONCE = 5000, 16 << 20

# A format-1 process that still has the file open reads `progress` before each search and write.
# The view stops it there, with these words in its error.
_SET_FORMAT_1_ASIDE = """
    DROP INDEX by_key; DROP INDEX by_rank; DROP INDEX by_time;
    DROP TABLE shelves; DROP TABLE labels; DROP TABLE postings; DROP TABLE edits;
    DROP TABLE progress;
    ALTER TABLE entries RENAME TO former;
    CREATE TABLE former_settings AS SELECT * FROM former WHERE kind = 'settings';
    CREATE INDEX former_by_key ON former_settings (namespace, kind, key);
    CREATE VIEW progress AS SELECT "format 2: upgrade memp"()
"""


def format_of(connection: Connection, path: Path) -> int:
    """0 for an empty database. Another program's, or a newer one, is refused untouched."""
    [(application,)] = connection.execute("PRAGMA application_id")
    [(version,)] = connection.execute("PRAGMA user_version")
    if application != APPLICATION_ID and (
        application or version or connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    ):
        raise FailedPrecondition(
            f"{path} is another program's SQLite database; choose another path"
        )
    if version > FORMAT:
        raise FailedPrecondition(
            f"{path} is in format {version}, newer than the {FORMAT} that this release reads; "
            "upgrade memory-protocol"
        )
    return int(version)


def migrate(connection: Connection, path: Path) -> None:
    """It all happens in the caller's transaction, so a kill leaves the earlier format whole."""
    if connection.execute("PRAGMA user_version").fetchone() == (FORMAT,):
        return
    if version := format_of(connection, path):
        _run(connection, _SET_FORMAT_1_ASIDE)
    _run(connection, SCHEMA)
    if version:
        _move_entries(connection)
    _run(connection, f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}")


def _move_entries(connection: Connection) -> None:
    """A batch at a time, so that the new tables grow into the pages that the old one frees."""
    from memory_providers._sqlite.writer import Writer

    settings = partial(entry_at, connection, table="former_settings")
    while batch := _take_batch(connection):
        writer = Writer(connection)
        for entry in with_current_cards(batch, settings):
            writer.insert(entry)
        writer.finish()
    _run(connection, "DROP TABLE former; DROP TABLE former_settings")


def _take_batch(connection: Connection) -> list[Entry]:
    rows = connection.execute(
        "SELECT id, namespace, kind, key, version, body, card, embedder, vector "
        "FROM former ORDER BY id LIMIT ?",
        (_ENTRIES_AT_ONCE,),
    )
    batch, room, last = [], _CHARACTERS_AT_ONCE, 0
    while room > 0 and (row := rows.fetchone()):
        last, namespace, kind, key, version, body, card, embedder, vector = row
        card = card and Card.loads(card)
        batch.append(Entry(namespace, kind, key, version, body, card, embedder, vector))
        room -= len(body)
    rows.close()
    connection.execute("DELETE FROM former WHERE id <= ?", (last,))
    return batch


def _run(connection: Connection, script: str) -> None:
    """`executescript` would commit first."""
    for statement in script.split(";"):
        connection.execute(statement)
