"""The database's layout, as ordered migrations. `memp.format` counts those applied.

Only `entries` is ever written. Triggers keep the other tables in step with it, so each write is
one statement, and no lock is held while the server waits for a client.
"""

_VERSION_1 = """
CREATE TABLE memp.format (product text PRIMARY KEY, version integer NOT NULL);
INSERT INTO memp.format VALUES ('memory-protocol', 0);

-- A shelf is the records of one audience and state. Shelves, labels and terms are 64-bit digests.
CREATE TABLE memp.entries (
    namespace text COLLATE "C", kind text COLLATE "C", key text COLLATE "C",
    version text NOT NULL,
    shelf bigint, audience text, state text, type text COLLATE "C", scope text, sector text,
    created float8, decay float8, rank float8, length integer,
    labels bigint[], terms bigint[], counts integer[],
    embedder text NOT NULL, vector bytea NOT NULL, embedding smallint[],
    card text, body text NOT NULL,
    PRIMARY KEY (namespace, kind, key)
) WITH (toast_tuple_target = 4080, autovacuum_vacuum_insert_scale_factor = 0.02);
CREATE INDEX by_time ON memp.entries (namespace, created, key) WHERE created IS NOT NULL;
CREATE INDEX by_shelf_time ON memp.entries (namespace, shelf, created, key)
    WHERE shelf IS NOT NULL;
CREATE INDEX by_rank ON memp.entries (namespace, shelf, type, decay, rank DESC, key)
    WHERE decay IS NOT NULL;

-- Searches read only this table's index, which needs its pages to be vacuumed soon.
CREATE TABLE memp.postings (
    shelf bigint, term bigint, count integer NOT NULL, length integer NOT NULL,
    namespace text COLLATE "C", key text COLLATE "C",
    PRIMARY KEY (namespace, shelf, term, key) INCLUDE (count, length)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.05);

CREATE TABLE memp.labels (
    label bigint, namespace text COLLATE "C", key text COLLATE "C",
    PRIMARY KEY (namespace, label, key)
);

-- One row for each range of by_rank that holds a record.
CREATE TABLE memp.tallies (
    namespace text COLLATE "C", shelf bigint, type text COLLATE "C", decay float8,
    audience text NOT NULL, state text NOT NULL, records bigint NOT NULL, length bigint NOT NULL,
    PRIMARY KEY (namespace, shelf, type, decay)
) WITH (fillfactor = 70);

CREATE FUNCTION memp.index_card() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (OLD.shelf, OLD.terms, OLD.counts, OLD.length)
        IS DISTINCT FROM (NEW.shelf, NEW.terms, NEW.counts, NEW.length) THEN
        IF OLD.terms <> '{}' THEN
            DELETE FROM memp.postings WHERE namespace = OLD.namespace AND shelf = OLD.shelf
                AND term = ANY (OLD.terms) AND key = OLD.key;
        END IF;
        INSERT INTO memp.postings SELECT NEW.shelf,
            unnest(NEW.terms), unnest(NEW.counts), NEW.length, NEW.namespace, NEW.key;
    END IF;
    IF OLD.labels IS DISTINCT FROM NEW.labels THEN
        IF OLD.labels <> '{}' THEN
            DELETE FROM memp.labels
                WHERE namespace = OLD.namespace AND label = ANY (OLD.labels) AND key = OLD.key;
        END IF;
        INSERT INTO memp.labels SELECT unnest(NEW.labels), NEW.namespace, NEW.key;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER index_card AFTER INSERT OR UPDATE OR DELETE ON memp.entries
    FOR EACH ROW EXECUTE FUNCTION memp.index_card();

-- Tallies are locked last and in order, so that writers cannot deadlock over them.
CREATE FUNCTION memp.tally() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changes memp.tallies[];
    change memp.tallies;
    remaining bigint;
BEGIN
    IF TG_OP <> 'DELETE' THEN
        changes := ARRAY(SELECT (namespace, shelf, type, decay, audience, state, 1, length)
            ::memp.tallies FROM added WHERE shelf IS NOT NULL);
    END IF;
    IF TG_OP <> 'INSERT' THEN
        changes := changes || ARRAY(SELECT (namespace, shelf, type, decay, audience, state, -1,
            -length)::memp.tallies FROM removed WHERE shelf IS NOT NULL);
    END IF;
    FOR change IN
        SELECT namespace, shelf, type, decay, audience, state, sum(records), sum(length)
        FROM unnest(changes) GROUP BY 1, 2, 3, 4, 5, 6
        HAVING sum(records) <> 0 OR sum(length) <> 0 ORDER BY 1, 2, 3, 4
    LOOP
        INSERT INTO memp.tallies AS t SELECT change.*
            ON CONFLICT (namespace, shelf, type, decay) DO UPDATE
            SET records = t.records + change.records, length = t.length + change.length
            RETURNING t.records INTO remaining;
        IF remaining = 0 THEN
            DELETE FROM memp.tallies WHERE (namespace, shelf, type, decay)
                = (change.namespace, change.shelf, change.type, change.decay);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;
CREATE TRIGGER tally_inserts AFTER INSERT ON memp.entries
    REFERENCING NEW TABLE AS added EXECUTE FUNCTION memp.tally();
CREATE TRIGGER tally_updates AFTER UPDATE ON memp.entries
    REFERENCING NEW TABLE AS added OLD TABLE AS removed EXECUTE FUNCTION memp.tally();
CREATE TRIGGER tally_deletes AFTER DELETE ON memp.entries
    REFERENCING OLD TABLE AS removed EXECUTE FUNCTION memp.tally();
"""

_VERSION_2 = """
-- The planner's statistics would keep samples of erased text. Restating a type discards them.
ALTER TABLE memp.entries ADD expires float8,
    ALTER body TYPE text, ALTER body SET STATISTICS 0,
    ALTER card TYPE text, ALTER card SET STATISTICS 0,
    ALTER vector TYPE bytea, ALTER vector SET STATISTICS 0,
    ALTER embedding TYPE smallint[], ALTER embedding SET STATISTICS 0;

-- Tallies also answer counts, and say which shelves have many vectors.
TRUNCATE memp.tallies;
ALTER TABLE memp.tallies ADD sector text, ADD embedder text, DROP CONSTRAINT tallies_pkey,
    ADD PRIMARY KEY (namespace, shelf, type, decay, sector, embedder);
INSERT INTO memp.tallies
    SELECT namespace, shelf, type, decay, audience, state, count(*), sum(length), sector, embedder
    FROM memp.entries WHERE shelf IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 9, 10;

CREATE OR REPLACE FUNCTION memp.tally() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changes memp.tallies[];
    change memp.tallies;
    remaining bigint;
BEGIN
    IF TG_OP <> 'DELETE' THEN
        changes := ARRAY(SELECT (namespace, shelf, type, decay, audience, state, 1, length,
            sector, embedder)::memp.tallies FROM added WHERE shelf IS NOT NULL);
    END IF;
    IF TG_OP <> 'INSERT' THEN
        changes := changes || ARRAY(SELECT (namespace, shelf, type, decay, audience, state, -1,
            -length, sector, embedder)::memp.tallies FROM removed WHERE shelf IS NOT NULL);
    END IF;
    FOR change IN
        SELECT namespace, shelf, type, decay, audience, state, sum(records), sum(length),
            sector, embedder
        FROM unnest(changes) GROUP BY 1, 2, 3, 4, 5, 6, 9, 10
        HAVING sum(records) <> 0 OR sum(length) <> 0 ORDER BY 1, 2, 3, 4, 9, 10
    LOOP
        INSERT INTO memp.tallies AS t SELECT change.*
            ON CONFLICT (namespace, shelf, type, decay, sector, embedder) DO UPDATE
            SET records = t.records + change.records, length = t.length + change.length
            RETURNING t.records INTO remaining;
        IF remaining = 0 THEN
            DELETE FROM memp.tallies WHERE (namespace, shelf, type, decay, sector, embedder) = (
                change.namespace, change.shelf, change.type, change.decay,
                change.sector, change.embedder);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- A format-1 server checks the format only as it starts. Its sessions are known by their settings.
CREATE FUNCTION memp.refuse_format_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege
        USING MESSAGE = 'the store is now in format 2; upgrade memory-protocol';
END $$;
CREATE TRIGGER refuse_format_1 BEFORE INSERT OR UPDATE OR DELETE ON memp.entries
    WHEN (current_setting('plan_cache_mode') = 'force_generic_plan'
        AND current_setting('memp.format', true) IS DISTINCT FROM '2')
    EXECUTE FUNCTION memp.refuse_format_1();
"""

MIGRATIONS = (_VERSION_1, _VERSION_2)
