"""The database's layout. Its format is in `user_version`."""

APPLICATION_ID = int.from_bytes(b"memp")
FORMAT = 2
KEPT_EDITS = 4096

SCHEMA = """
    -- An id is never used twice, and an entry whose terms, shelf or vector change takes a new one.
    -- The body is last, so that reading a card never walks a long record's pages.
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        namespace TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, version TEXT NOT NULL,
        shelf INTEGER, type TEXT, sector TEXT, created REAL, decay REAL, rank REAL, expires REAL,
        embedder TEXT NOT NULL, vector BLOB NOT NULL, card TEXT, body TEXT NOT NULL
    );
    CREATE UNIQUE INDEX by_key ON entries (namespace, kind, key);
    CREATE INDEX by_rank ON entries (shelf, type, decay, rank DESC, key, expires)
        WHERE shelf NOT NULL;
    CREATE INDEX by_time ON entries (shelf, created, key) WHERE shelf NOT NULL;

    -- A shelf is the records of one namespace, audience and state. Every search index starts
    -- with it, so a caller pays only for what it can see. Its revision changes with its postings.
    CREATE TABLE shelves (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        namespace TEXT NOT NULL, audience TEXT NOT NULL, state TEXT NOT NULL, scope TEXT NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,
        UNIQUE (namespace, audience, state)
    );
    CREATE TABLE tallies (
        shelf INTEGER NOT NULL, type TEXT NOT NULL, sector TEXT NOT NULL, embedder TEXT NOT NULL,
        records INTEGER NOT NULL, length INTEGER NOT NULL,
        PRIMARY KEY (shelf, type, sector, embedder)
    ) WITHOUT ROWID;
    CREATE TABLE labels (
        namespace TEXT NOT NULL, label TEXT NOT NULL, created REAL NOT NULL, key TEXT NOT NULL,
        entry INTEGER NOT NULL,
        PRIMARY KEY (namespace, label, created, key)
    ) WITHOUT ROWID;
    CREATE TABLE terms (
        shelf INTEGER NOT NULL, term TEXT NOT NULL, first INTEGER NOT NULL, block BLOB NOT NULL,
        PRIMARY KEY (shelf, term, first)
    ) WITHOUT ROWID;

    -- A large shelf's vectors up to some entry, in groups of near neighbours. Searches fill it.
    CREATE TABLE cells (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        shelf INTEGER NOT NULL, embedder TEXT NOT NULL, up_to INTEGER NOT NULL,
        centre BLOB NOT NULL, members BLOB NOT NULL
    );
    CREATE INDEX cells_by_shelf ON cells (shelf, embedder);

    -- The latest entries that were replaced or removed, for other processes' caches.
    CREATE TABLE edits (serial INTEGER PRIMARY KEY, entry INTEGER NOT NULL);
    CREATE TABLE counters (
        last_entry INTEGER NOT NULL, last_edit INTEGER NOT NULL,
        last_posted INTEGER NOT NULL, unposted_terms INTEGER NOT NULL
    );
    INSERT INTO counters VALUES (0, 0, 0, 0)
"""
