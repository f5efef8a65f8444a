"""The database's layout, as ordered migrations. `user_version` counts those applied."""

APPLICATION_ID = int.from_bytes(b"memp")

_VERSION_1 = """
    -- The body is last, so that reading a card never walks a long record's pages.
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        namespace TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, version TEXT NOT NULL,
        shelf INTEGER, type TEXT, sector TEXT, created REAL, decay REAL, rank REAL,
        embedder TEXT NOT NULL, vector BLOB NOT NULL, card TEXT, body TEXT NOT NULL
    );
    CREATE UNIQUE INDEX by_key ON entries (namespace, kind, key);
    CREATE INDEX by_rank ON entries (shelf, type, decay, rank DESC, key) WHERE shelf NOT NULL;
    CREATE INDEX by_time ON entries (shelf, created, key) WHERE shelf NOT NULL;

    -- A shelf is the records of one namespace, audience and state. Every search index starts
    -- with it, so a caller pays only for what it can see.
    CREATE TABLE shelves (
        id INTEGER PRIMARY KEY,
        namespace TEXT NOT NULL, audience TEXT NOT NULL, state TEXT NOT NULL, scope TEXT NOT NULL,
        records INTEGER NOT NULL, length INTEGER NOT NULL,
        UNIQUE (namespace, audience, state)
    );
    CREATE TABLE labels (
        namespace TEXT NOT NULL, label TEXT NOT NULL, created REAL NOT NULL, key TEXT NOT NULL,
        entry INTEGER NOT NULL,
        PRIMARY KEY (namespace, label, created, key)
    ) WITHOUT ROWID;
    CREATE TABLE postings (
        shelf INTEGER NOT NULL, term TEXT NOT NULL, first INTEGER NOT NULL, block BLOB NOT NULL,
        PRIMARY KEY (shelf, term, first)
    ) WITHOUT ROWID;

    -- The latest entries that were replaced or removed, for other processes' caches.
    CREATE TABLE edits (serial INTEGER PRIMARY KEY, entry INTEGER NOT NULL);
    CREATE TABLE progress (
        last_entry INTEGER NOT NULL, last_edit INTEGER NOT NULL,
        last_posted INTEGER NOT NULL, unposted_terms INTEGER NOT NULL
    );
    INSERT INTO progress VALUES (0, 0, 0, 0);
"""

MIGRATIONS = (_VERSION_1,)
