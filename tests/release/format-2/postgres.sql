SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA memp;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA memp;
CREATE FUNCTION memp.index_card() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION memp.refuse_format_1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE insufficient_privilege
        USING MESSAGE = 'the store is now in format 2; upgrade memory-protocol';
END $$;
CREATE FUNCTION memp.tally() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE memp.entries (
    namespace text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    shelf bigint,
    audience text,
    state text,
    type text COLLATE pg_catalog."C",
    scope text,
    sector text,
    created double precision,
    decay double precision,
    rank double precision,
    length integer,
    labels bigint[],
    terms bigint[],
    counts integer[],
    embedder text NOT NULL,
    vector bytea NOT NULL,
    embedding smallint[],
    card text,
    body text NOT NULL,
    expires double precision
)
WITH (toast_tuple_target='4080', autovacuum_vacuum_insert_scale_factor='0.02');
ALTER TABLE ONLY memp.entries ALTER COLUMN vector SET STATISTICS 0;
ALTER TABLE ONLY memp.entries ALTER COLUMN embedding SET STATISTICS 0;
ALTER TABLE ONLY memp.entries ALTER COLUMN card SET STATISTICS 0;
ALTER TABLE ONLY memp.entries ALTER COLUMN body SET STATISTICS 0;
CREATE TABLE memp.format (
    product text NOT NULL,
    version integer NOT NULL
);
CREATE TABLE memp.labels (
    label bigint NOT NULL,
    namespace text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE memp.postings (
    shelf bigint NOT NULL,
    term bigint NOT NULL,
    count integer NOT NULL,
    length integer NOT NULL,
    namespace text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_insert_scale_factor='0.02', autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE memp.tallies (
    namespace text NOT NULL COLLATE pg_catalog."C",
    shelf bigint NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    decay double precision NOT NULL,
    audience text NOT NULL,
    state text NOT NULL,
    records bigint NOT NULL,
    length bigint NOT NULL,
    sector text NOT NULL,
    embedder text NOT NULL
)
WITH (fillfactor='70');
INSERT INTO memp.entries VALUES ('default', 'change', 'api-v1/18f48167b6244ba8', '7c782e1ea954a56f', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "530c51d939394b2c", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'api-v2/18f48167b62ed4ab', 'd51141f9cfbaf17d', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "58873c2c0aeee2b2", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'deleted/18f48167b63c5e13', 'f248c5c4168c3be8', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "5cbb8a0aa26d946b", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'deleted/18f48167b63f3679', '9aa85198417e1fd9', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "delete", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "{\"id\":\"deleted\",\"type\":\"project\",\"scope\":\"project\",\"content\":\"Deleted, but can be brought back.\",\"created_at\":\"2026-01-05T09:00:00+00:00\",\"updated_at\":\"2026-01-05T09:00:00+00:00\",\"provenance\":{\"session\":\"s1\",\"writer\":\"sample\"},\"owner\":\"shop\",\"tokens\":9,\"version\":\"446ffb433cc8dc53\",\"sector\":\"episodic\"}", "after": "", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'deploy-failed-the-migration-timed-out/18f48167b64ca63f', '60fab5e7128af95f', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-07T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "f5f745600ddac220", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'old/18f48167b645836c', 'c449f35f48735bd6', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "d315f4e6c46e7f73", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'role/18f48167b5dabe3c', 'efab79460f0b9c78', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "global:", "before": "", "after": "8ad21911a33789d1", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'rolled-back-the-deploy-after-the/18f48167b6542424', '79fb046d28888743', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-11T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "638b460e6100949f", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'scratch/18f48167b6371e9e', '06e1702ff421bfee', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-05T09:00:00+00:00", "writer": "sample", "audience": "session:s1", "before": "", "after": "2eadcde6b2b62221", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'the-deploy-broke-because-the-migration/18f48167b6506039', '142774be2ceb02cc', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-09T09:00:00+00:00", "writer": "sample", "audience": "project:shop", "before": "", "after": "ed945a596eb8f4b8", "proposal": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'receipt', '05fae0686d81e724', '5a7a7175dee8e4a7', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"request": "77bbd6c01fef752e", "suffix": 1, "done": true, "at": 1767603600.0}', NULL);
INSERT INTO memp.entries VALUES ('default', 'sleep', 'claim/9f0800ceb13a38e2', 'a9d305b85a85a22e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '"7406d639102e9cfc"', NULL);
INSERT INTO memp.entries VALUES ('default', 'sleep', 'claim/bf904b2a85829b5f', 'a9d305b85a85a22e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '"7406d639102e9cfc"', NULL);
INSERT INTO memp.entries VALUES ('default', 'sleep', 'claim/f35fed5c7a145592', 'a9d305b85a85a22e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '"7406d639102e9cfc"', NULL);
INSERT INTO memp.entries VALUES ('default', 'sleep', 'journal', '36212b590e42c689', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"format": 1, "nonce": "86e659d39ec45170", "tasks": []}', NULL);
INSERT INTO memp.entries VALUES ('default', 'settings', 'settings', '53d7fb40b45e8112', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"format": 1, "policy": {"half_life_days": {"episodic": 46, "semantic": 139, "procedural": 87, "emotional": 35, "reflective": 693}, "lasting_factor": 4, "ladder_days": [35, 46, 87, 139, 184, 346, 556, 693, 1386, 2772], "default_importance": 0.75, "kind_importance": {"insight": 0.9, "decision": 0.85, "goal": 0.8, "experience": 0.75, "learning": 0.7, "relationship": 0.7, "preference": 0.6, "observation": 0.4}, "sector_modifiers": {"episodic": 0.1, "semantic": 0.0, "procedural": -0.1, "emotional": 0.0, "reflective": 0.0}, "superseded_factor": 0.3, "archived_project_factor": 0.5, "use_gain": 0.5, "repeat_hours": 1, "spacing_hours": 24, "rungs_per_use": 1, "procedural_rungs_per_use": 2, "max_hops": 3, "hop_loss": 0.25, "waypoint_similarity": 0.75, "burst_gap_minutes": 30, "working_items": 100, "partition_size": 10000, "crystal_episodes": 3, "crystal_uses": 5, "archive_below": 0.05}, "archived_projects": ["blog"], "embedder": ""}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'api-v1', '7810f7ee0b9bc949', -8945799156483706618, 'project:shop', 'canonical', 'reference', 'project', 'semantic', 1767603600, 2.081667998934186e-08, 34.82420764140541, 16, '{6447964673126769837,-456276116089562603,-1436066341253976973}', '{4695864098707721844,2056464105153104858,-5773794378693440157,-8700494374228602336}', '{5,1,7,3}', '', '\x', NULL, '["api-v1","project:shop","canonical","reference","project","semantic",1767603600.0,["tag:api","name:api-users","successor:api-v2"],2.081667998934186e-08,34.82420764140541,{"api":5,"v1":1,"user":7,"live":3},16,6,"",true,[],"api-v2",false]', '{"id":"api-v1","type":"reference","scope":"project","content":"The API is at /v1/users.","title":"API: users","summary":"Where users live","tags":["api"],"created_at":"2026-01-05T09:00:00+00:00","updated_at":"2026-01-05T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":6,"version":"1c61d02f17e5c2c6","kind":"decision","importance":0.85,"superseded_by":"api-v2","consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'deploy-failed-the-migration-timed-out', 'dfbb773b90b01a9e', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'episodic', 1767776400, 2.51610305958132e-07, 444.3757233702863, 7, '{}', '{-5597095468959799802,-4188603546985295521,8583334199064389571,6271446651589724256,-5466573600828443648,4908470338496592349,-7223021689578872902}', '{1,1,1,1,1,1,1}', '', '\x', NULL, '["deploy-failed-the-migration-timed-out","project:shop","canonical","project","project","episodic",1767776400.0,[],2.51610305958132e-07,444.3757233702863,{"deploy":1,"fail":1,"migrat":1,"time":1,"out":1,"order":1,"tabl":1},7,15,"deploy fail",true,[],"",false]', '{"id":"deploy-failed-the-migration-timed-out","type":"project","scope":"project","content":"Deploy failed: the migration timed out on the orders table.","created_at":"2026-01-07T09:00:00+00:00","updated_at":"2026-01-07T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":15,"version":"130a71aa01b2c296","sector":"episodic","sector_chosen":true,"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'lesson-deploy-failed-the-migration-timed-out-bf904b', '448e78cb8b944923', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'semantic', 1768122000, 8.326671995736745e-08, 146.8106819251816, 68, '{-2060878006793568303,-8443963358405597315,3374134819764184969,6359656467833841162,-8555010656494350904,3287262301799286471,5144861875177804271}', '{-1479589857881447416,-7051202129513837055,6271446651589724256,-5597095468959799802,-4188603546985295521,8583334199064389571,-5466573600828443648,-3728939168164161038,-6031843296376471937,3183685370141628796,4908470338496592349,-7223021689578872902,5501424122649373573,-7827637149392583990,8968890271275116801,-4709750472157367072,6189495874277959842,2595249274413402099,-2782860479467066698,-2888832546838799708}', '{1,1,8,9,5,8,7,3,3,1,4,4,2,1,1,2,2,2,1,3}', '', '\x', NULL, '["lesson-deploy-failed-the-migration-timed-out-bf904b","project:shop","canonical","project","project","semantic",1768122000.0,["name:lesson-deploy-failed-the-migration-timed-out-on-the-orders-table","link:deploy-failed-the-migration-timed-out","link:the-deploy-broke-because-the-migration","link:rolled-back-the-deploy-after-the","source:deploy-failed-the-migration-timed-out","source:the-deploy-broke-because-the-migration","source:rolled-back-the-deploy-after-the"],8.326671995736745e-08,146.8106819251816,{"see":1,"3":1,"time":8,"deploy":9,"fail":5,"migrat":8,"out":7,"2026":3,"01":3,"07":1,"order":4,"tabl":4,"break":2,"09":1,"lock":1,"roll":2,"back":2,"after":2,"11":1,"lesson":3},68,89,"see 3 time",true,["deploy-failed-the-migration-timed-out","the-deploy-broke-because-the-migration","rolled-back-the-deploy-after-the"],"",false]', '{"id":"lesson-deploy-failed-the-migration-timed-out-bf904b","type":"project","scope":"project","content":"Seen 3 times:\n\n- [[deploy-failed-the-migration-timed-out]] (2026-01-07): Deploy failed: the migration timed out on the orders table.\n\n- [[the-deploy-broke-because-the-migration]] (2026-01-09): The deploy broke because the migration lock timed out.\n\n- [[rolled-back-the-deploy-after-the]] (2026-01-11): Rolled back the deploy after the migration timed out.","title":"Lesson: Deploy failed: the migration timed out on the orders table.","created_at":"2026-01-11T09:00:00+00:00","updated_at":"2026-01-11T09:00:00+00:00","provenance":{"writer":"sleep"},"owner":"shop","receipt":"38eca2444cb0cb1a","tokens":89,"links":["deploy-failed-the-migration-timed-out","the-deploy-broke-because-the-migration","rolled-back-the-deploy-after-the"],"version":"f2def70a27802463","sector_chosen":true,"sources":["deploy-failed-the-migration-timed-out","the-deploy-broke-because-the-migration","rolled-back-the-deploy-after-the"],"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'many-terms', 'c829ea7a7f66f2de', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'semantic', 1768122000, 8.326671995736745e-08, 146.8106819251816, 40, '{2680174784783297619}', '{-2411939988375378485,-3753432790617043159,1889700945508248410,-8342788156737139466,4294004229091306477,-1398217610364926663,8094905236429653275,-5604598205731880411,-2148984679932956191,-2915960104938781621,-5985312120328091110,170159714150104423,4000939217401580255,-3375747935711277982,6235358407034056023,-1512416544731629831,-637475305541238198,-3947684003613778877,-2039720245776273815,-8028634343328225116,-8668060617978386661,7959137858424202972,-2975332777151273765,-3397285555754993746,-7247498935277413901,7731634900214517991,1783706854342374932,3962609834910015877,3142689107742762492,5074816338623340998,-3415089350357242173,-4437434118502961168,8137541317697841508,-1571252655474711437,-5218917065689201013,3255752091930744637,2678502571662764154,-5169070782226653455,5660275104410184396,5960264652761847823}', '{1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1}', '', '\x', NULL, '["many-terms","project:shop","canonical","project","project","semantic",1768122000.0,["unconsolidated"],8.326671995736745e-08,146.8106819251816,{"t0":1,"t1":1,"t2":1,"t3":1,"t4":1,"t5":1,"t6":1,"t7":1,"t8":1,"t9":1,"t10":1,"t11":1,"t12":1,"t13":1,"t14":1,"t15":1,"t16":1,"t17":1,"t18":1,"t19":1,"t20":1,"t21":1,"t22":1,"t23":1,"t24":1,"t25":1,"t26":1,"t27":1,"t28":1,"t29":1,"t30":1,"t31":1,"t32":1,"t33":1,"t34":1,"t35":1,"t36":1,"t37":1,"t38":1,"t39":1},40,38,"",false,[],"",false]', '{"id":"many-terms","type":"project","scope":"project","content":"t0 t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 t12 t13 t14 t15 t16 t17 t18 t19 t20 t21 t22 t23 t24 t25 t26 t27 t28 t29 t30 t31 t32 t33 t34 t35 t36 t37 t38 t39","created_at":"2026-01-11T09:00:00+00:00","updated_at":"2026-01-11T09:00:00+00:00","date_estimated":true,"owner":"shop","tokens":38,"version":"2d6b65b4bab075b8"}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'old', 'a49432d826e8881c', -584800805342870412, 'project:shop', 'archived', 'project', 'project', 'semantic', 1767603600, 8.326671995736745e-08, 146.7675164575557, 2, '{2680174784783297619}', '{-534033219097124653,-45775642123587937}', '{1,1}', '', '\x', NULL, '["old","project:shop","archived","project","project","semantic",1767603600.0,["unconsolidated"],8.326671995736745e-08,146.7675164575557,{"old":1,"note":1},2,3,"",true,[],"",false]', '{"id":"old","type":"project","scope":"project","content":"An old note.","created_at":"2026-01-05T09:00:00+00:00","updated_at":"2026-01-05T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":3,"version":"a67c0d6743482ad1","archived":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'pending', '8050987b7f844b50', 3839189471676208572, 'project:shop', 'pending', 'feedback', 'project', 'semantic', 1768122000, 2.081667998934186e-08, 36.39139235683626, 2, '{2043230388253891417,2680174784783297619}', '{-8356548784595365372,-8361031951954064989}', '{1,1}', '', '\x', NULL, '["pending","project:shop","pending","feedback","project","semantic",1768122000.0,["in-review","unconsolidated"],2.081667998934186e-08,36.39139235683626,{"wait":1,"review":1},2,5,"",true,[],"",false]', '{"id":"pending","type":"feedback","scope":"project","content":"Waits for review.","status":"pending","created_at":"2026-01-11T09:00:00+00:00","updated_at":"2026-01-11T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":5,"version":"b4128dae9c15211b"}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'role', 'dfc5d9cf7c6575fd', -4146793976764119058, 'global:', 'canonical', 'user', 'global', 'semantic', 1767603600, 0, -0.4150374992788438, 4, '{2043230388253891417}', '{8327035657661618114,3817158456031325351,-5421042622185147307,3811555861924027547}', '{1,1,1,1}', '', '\x', NULL, '["role","global:","canonical","user","global","semantic",1767603600.0,["in-review"],0.0,-0.4150374992788438,{"staff":1,"engin":1,"work":1,"go":1},4,9,"",true,[],"",false]', '{"id":"role","type":"user","scope":"global","content":"A staff engineer who works in Go.","revision":{"content":"A principal engineer.","tags":[],"proposed_at":"2026-01-11T09:00:00+00:00","proposed_by":"sample"},"created_at":"2026-01-05T09:00:00+00:00","updated_at":"2026-01-05T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"receipt":"05fae0686d81e724","tokens":9,"version":"381a0ded6f37aa56","pinned":true,"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'rolled-back-the-deploy-after-the', '499a84620675cb9f', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'episodic', 1768122000, 2.51610305958132e-07, 444.46267989202545, 7, '{}', '{-4709750472157367072,6189495874277959842,-5597095468959799802,2595249274413402099,8583334199064389571,6271446651589724256,-5466573600828443648}', '{1,1,1,1,1,1,1}', '', '\x', NULL, '["rolled-back-the-deploy-after-the","project:shop","canonical","project","project","episodic",1768122000.0,[],2.51610305958132e-07,444.46267989202545,{"roll":1,"back":1,"deploy":1,"after":1,"migrat":1,"time":1,"out":1},7,14,"",true,[],"",false]', '{"id":"rolled-back-the-deploy-after-the","type":"project","scope":"project","content":"Rolled back the deploy after the migration timed out.","created_at":"2026-01-11T09:00:00+00:00","updated_at":"2026-01-11T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":14,"version":"79c230d63c0d5b19","sector":"episodic","sector_chosen":true,"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'scratch', 'c967a4bbf342f7ee', 5780761908476381407, 'session:s1', 'canonical', 'project', 'session', 'semantic', 1767603600, 8.326671995736745e-08, 146.7675164575557, 2, '{}', '{-5202868589107144722,2664054695802742197}', '{1,1}', '', '\x', NULL, '["scratch","session:s1","canonical","project","session","semantic",1767603600.0,[],8.326671995736745e-08,146.7675164575557,{"onli":1,"session":1},2,6,"",true,[],"",false]', '{"id":"scratch","type":"project","scope":"session","content":"Only for this session.","created_at":"2026-01-05T09:00:00+00:00","updated_at":"2026-01-05T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"s1","tokens":6,"version":"99e874d7a9540f2c","consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'the-deploy-broke-because-the-migration', '0174acf79b98bdd1', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'episodic', 1767949200, 2.51610305958132e-07, 444.4192016311559, 6, '{}', '{-5597095468959799802,5501424122649373573,8583334199064389571,8968890271275116801,6271446651589724256,-5466573600828443648}', '{1,1,1,1,1,1}', '', '\x', NULL, '["the-deploy-broke-because-the-migration","project:shop","canonical","project","project","episodic",1767949200.0,[],2.51610305958132e-07,444.4192016311559,{"deploy":1,"break":1,"migrat":1,"lock":1,"time":1,"out":1},6,14,"",true,[],"",false]', '{"id":"the-deploy-broke-because-the-migration","type":"project","scope":"project","content":"The deploy broke because the migration lock timed out.","created_at":"2026-01-09T09:00:00+00:00","updated_at":"2026-01-09T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":14,"version":"53a30294538b8909","sector":"episodic","sector_chosen":true,"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'api-v2', '6455efb8d21df4c0', -8945799156483706618, 'project:shop', 'canonical', 'reference', 'project', 'semantic', 1767603600, 1.670140559029448e-08, 29.10969956230259, 20, '{-2119367157899755195,7909589466334562114}', '{4695864098707721844,1995562847860966191,-5773794378693440157,-1479589857881447416,3461421446353845677,-7034391139853285988,1561916406871357660,7213220811291679108,-4951625819856936239,3211869618766715139,-6708387965238633353,-702826949419548414,-8458050257824499829,3254485909853511257,-2559208383126324008,9191952193596169759,4054256586957567654,-2777714643484988053,-1475157781703190034,-7396886436765147897}', '{1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1}', '', '\x', NULL, '["api-v2","project:shop","canonical","reference","project","semantic",1767603600.0,["link:role","mention:api-v1"],1.670140559029448e-08,29.10969956230259,{"api":1,"v2":1,"user":1,"see":1,"role":1,"部署":1,"署前":1,"前先":1,"先运":1,"运行":1,"行测":1,"测试":1,"部":1,"署":1,"前":1,"先":1,"运":1,"行":1,"测":1,"试":1},20,17,"",true,["role"],"",false,0.0]', '{"id":"api-v2","type":"reference","scope":"project","content":"The API is at /v2/users. See [[role]].\r\n部署前先运行测试\n","payload":"{\"n\": 1}","created_at":"2026-01-05T09:00:00+00:00","updated_at":"2026-01-05T09:00:00+00:00","provenance":{"session":"s1","writer":"sample"},"owner":"shop","tokens":17,"links":["role"],"version":"5ab7357e19aa6acc","supersedes":"api-v1","usage":{"strength":0.9962739500372286,"used_at":"2026-01-11T09:00:00+00:00","count":1,"rungs":1},"consolidated":true}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'city/18f4c52a217311cd', 'f042b177548e145f', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-12T09:00:00+00:00", "writer": "", "audience": "global:", "before": "", "after": "2c99852796dbee1f", "left": {}}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'city/18f4c52a22f6764d', '8de034ac6d81039c', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "update", "at": "2026-01-13T09:00:00+00:00", "writer": "", "audience": "global:", "before": "{\"id\":\"city\",\"type\":\"user\",\"scope\":\"global\",\"content\":\"Lives in Oslo.\",\"created_at\":\"2026-01-12T09:00:00+00:00\",\"updated_at\":\"2026-01-12T09:00:00+00:00\",\"provenance\":{\"session\":\"s1\"},\"tokens\":4,\"version\":\"01141b485649bdf3\"}", "after": "1f9531092961d225", "left": {"updated_at": "2026-01-13T09:00:00+00:00"}}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'turn/18f4c52a25be376d', '7f1f07a9b6887f14', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-13T09:00:00+00:00", "writer": "", "audience": "project:shop", "before": "", "after": "c6595ebf926ac8a2", "left": {}}', NULL);
INSERT INTO memp.entries VALUES ('default', 'change', 'words/18f4c52a24a3b1da', '25637cd9baacbce5', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', '\x', NULL, NULL, '{"action": "record", "at": "2026-01-13T09:00:00+00:00", "writer": "", "audience": "project:shop", "before": "", "after": "4da2a74aa21e0608", "left": {}}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'city', '66847ef52ae5a83e', -4146793976764119058, 'global:', 'canonical', 'user', 'global', 'semantic', 1768208400, 2.081667998934186e-08, 36.394989479138424, 2, '{-9199150517789966767,2680174784783297619}', '{-8700494374228602336,9160951223128795909}', '{1,1}', '', '\x', NULL, '["city","global:","canonical","user","global","semantic",1768208400.0,["edited:20466","unconsolidated"],2.081667998934186e-08,36.394989479138424,{"live":1,"bergen":1},2,4,"",true,[],"",false,1768294800.0]', '{"id":"city","type":"user","scope":"global","content":"Lives in Bergen.","created_at":"2026-01-12T09:00:00+00:00","updated_at":"2026-01-13T09:00:00+00:00","provenance":{"session":"s1"},"tokens":4,"version":"bd447e7874c16abe"}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'turn', 'e38339cf4e7048f7', 3481500725556780819, 'project:shop', 'turn', 'project', 'project', 'semantic', 1768294800, 8.326671995736745e-08, 146.82507041439024, 4, '{6829201053806013489,2680174784783297619}', '{-5773794378693440157,3056506641709935109,5543481364968137448,-5015453343862700912}', '{1,1,1,1}', '', '\x', NULL, '["turn","project:shop","turn","project","project","semantic",1768294800.0,["tag:conversation:c1","unconsolidated"],8.326671995736745e-08,146.82507041439024,{"user":1,"prefer":1,"green":1,"tea":1},4,7,"user",true,[],"",false,0.0]', '{"id":"turn","type":"project","scope":"project","owner":"shop","content":"user: I prefer green tea.","tags":["conversation:c1"],"created_at":"2026-01-13T09:00:00+00:00","updated_at":"2026-01-13T09:00:00+00:00","provenance":{"session":"s1"},"tokens":7,"version":"cfbc3705de99282b"}', NULL);
INSERT INTO memp.entries VALUES ('default', 'record', 'words', 'b7b8bf8641a6881c', -8945799156483706618, 'project:shop', 'canonical', 'project', 'project', 'semantic', 1768294800, 8.326671995736745e-08, 146.82507041439024, 8, '{5064433640596745334,2204537180288858028,2680174784783297619}', '{818493025470295061,4879963300717875090,-2756428418900102742,-649571662916077706,-4368887074517772942,2236841068171292113,-7744932923831575544,5849375747328904961}', '{1,1,1,1,1,1,1,1}', '', '\x', NULL, '["words","project:shop","canonical","project","project","semantic",1768294800.0,["pair:fb3bf1f336474bbb","expiring","unconsolidated"],8.326671995736745e-08,146.82507041439024,{"кошк":1,"люб":1,"c++":1,"1":1,"1.2":1,"1.2.3":1,"кошк*":1,"люб*":1},8,8,"",true,[],"",false,0.0,7258118400.0]', '{"id":"words","type":"project","scope":"project","owner":"shop","content":"Кошки любят C++ 1.2.3.","metadata":{"team":"é"},"expires_at":"2200-01-01T00:00:00+00:00","created_at":"2026-01-13T09:00:00+00:00","updated_at":"2026-01-13T09:00:00+00:00","provenance":{"session":"s1"},"tokens":8,"version":"346be57e7a7a09cd"}', 7258118400);
INSERT INTO memp.format VALUES ('memory-protocol', 2);
INSERT INTO memp.labels VALUES (6447964673126769837, 'default', 'api-v1');
INSERT INTO memp.labels VALUES (-456276116089562603, 'default', 'api-v1');
INSERT INTO memp.labels VALUES (-1436066341253976973, 'default', 'api-v1');
INSERT INTO memp.labels VALUES (-2060878006793568303, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (-8443963358405597315, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (3374134819764184969, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (6359656467833841162, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (-8555010656494350904, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (3287262301799286471, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (5144861875177804271, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'many-terms');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'old');
INSERT INTO memp.labels VALUES (2043230388253891417, 'default', 'pending');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'pending');
INSERT INTO memp.labels VALUES (2043230388253891417, 'default', 'role');
INSERT INTO memp.labels VALUES (-2119367157899755195, 'default', 'api-v2');
INSERT INTO memp.labels VALUES (7909589466334562114, 'default', 'api-v2');
INSERT INTO memp.labels VALUES (-9199150517789966767, 'default', 'city');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'city');
INSERT INTO memp.labels VALUES (6829201053806013489, 'default', 'turn');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'turn');
INSERT INTO memp.labels VALUES (5064433640596745334, 'default', 'words');
INSERT INTO memp.labels VALUES (2204537180288858028, 'default', 'words');
INSERT INTO memp.labels VALUES (2680174784783297619, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4695864098707721844, 5, 16, 'default', 'api-v1');
INSERT INTO memp.postings VALUES (-8945799156483706618, 2056464105153104858, 1, 16, 'default', 'api-v1');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5773794378693440157, 7, 16, 'default', 'api-v1');
INSERT INTO memp.postings VALUES (-8945799156483706618, -8700494374228602336, 3, 16, 'default', 'api-v1');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4695864098707721844, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 1995562847860966191, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5773794378693440157, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1479589857881447416, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3461421446353845677, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7034391139853285988, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 1561916406871357660, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 7213220811291679108, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4951625819856936239, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3211869618766715139, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -6708387965238633353, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -702826949419548414, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -8458050257824499829, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3254485909853511257, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2559208383126324008, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 9191952193596169759, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4054256586957567654, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2777714643484988053, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1475157781703190034, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7396886436765147897, 1, 20, 'default', 'api-v2');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5597095468959799802, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4188603546985295521, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8583334199064389571, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6271446651589724256, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5466573600828443648, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4908470338496592349, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7223021689578872902, 1, 7, 'default', 'deploy-failed-the-migration-timed-out');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1479589857881447416, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7051202129513837055, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6271446651589724256, 8, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5597095468959799802, 9, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4188603546985295521, 5, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8583334199064389571, 8, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5466573600828443648, 7, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3728939168164161038, 3, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -6031843296376471937, 3, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3183685370141628796, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4908470338496592349, 4, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7223021689578872902, 4, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5501424122649373573, 2, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7827637149392583990, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8968890271275116801, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4709750472157367072, 2, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6189495874277959842, 2, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, 2595249274413402099, 2, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2782860479467066698, 1, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2888832546838799708, 3, 68, 'default', 'lesson-deploy-failed-the-migration-timed-out-bf904b');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2411939988375378485, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3753432790617043159, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 1889700945508248410, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -8342788156737139466, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4294004229091306477, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1398217610364926663, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8094905236429653275, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5604598205731880411, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2148984679932956191, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2915960104938781621, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5985312120328091110, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 170159714150104423, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4000939217401580255, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3375747935711277982, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6235358407034056023, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1512416544731629831, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -637475305541238198, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3947684003613778877, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2039720245776273815, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -8028634343328225116, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -8668060617978386661, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 7959137858424202972, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2975332777151273765, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3397285555754993746, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7247498935277413901, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 7731634900214517991, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 1783706854342374932, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3962609834910015877, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3142689107742762492, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5074816338623340998, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -3415089350357242173, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4437434118502961168, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8137541317697841508, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -1571252655474711437, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5218917065689201013, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 3255752091930744637, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 2678502571662764154, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5169070782226653455, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5660275104410184396, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5960264652761847823, 1, 40, 'default', 'many-terms');
INSERT INTO memp.postings VALUES (-584800805342870412, -534033219097124653, 1, 2, 'default', 'old');
INSERT INTO memp.postings VALUES (-584800805342870412, -45775642123587937, 1, 2, 'default', 'old');
INSERT INTO memp.postings VALUES (3839189471676208572, -8356548784595365372, 1, 2, 'default', 'pending');
INSERT INTO memp.postings VALUES (3839189471676208572, -8361031951954064989, 1, 2, 'default', 'pending');
INSERT INTO memp.postings VALUES (-4146793976764119058, 8327035657661618114, 1, 4, 'default', 'role');
INSERT INTO memp.postings VALUES (-4146793976764119058, 3817158456031325351, 1, 4, 'default', 'role');
INSERT INTO memp.postings VALUES (-4146793976764119058, -5421042622185147307, 1, 4, 'default', 'role');
INSERT INTO memp.postings VALUES (-4146793976764119058, 3811555861924027547, 1, 4, 'default', 'role');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4709750472157367072, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6189495874277959842, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5597095468959799802, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, 2595249274413402099, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8583334199064389571, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6271446651589724256, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5466573600828443648, 1, 7, 'default', 'rolled-back-the-deploy-after-the');
INSERT INTO memp.postings VALUES (5780761908476381407, -5202868589107144722, 1, 2, 'default', 'scratch');
INSERT INTO memp.postings VALUES (5780761908476381407, 2664054695802742197, 1, 2, 'default', 'scratch');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5597095468959799802, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5501424122649373573, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8583334199064389571, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-8945799156483706618, 8968890271275116801, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-8945799156483706618, 6271446651589724256, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-8945799156483706618, -5466573600828443648, 1, 6, 'default', 'the-deploy-broke-because-the-migration');
INSERT INTO memp.postings VALUES (-4146793976764119058, -8700494374228602336, 1, 2, 'default', 'city');
INSERT INTO memp.postings VALUES (-4146793976764119058, 9160951223128795909, 1, 2, 'default', 'city');
INSERT INTO memp.postings VALUES (3481500725556780819, -5773794378693440157, 1, 4, 'default', 'turn');
INSERT INTO memp.postings VALUES (3481500725556780819, 3056506641709935109, 1, 4, 'default', 'turn');
INSERT INTO memp.postings VALUES (3481500725556780819, 5543481364968137448, 1, 4, 'default', 'turn');
INSERT INTO memp.postings VALUES (3481500725556780819, -5015453343862700912, 1, 4, 'default', 'turn');
INSERT INTO memp.postings VALUES (-8945799156483706618, 818493025470295061, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, 4879963300717875090, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, -2756428418900102742, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, -649571662916077706, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, -4368887074517772942, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, 2236841068171292113, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, -7744932923831575544, 1, 8, 'default', 'words');
INSERT INTO memp.postings VALUES (-8945799156483706618, 5849375747328904961, 1, 8, 'default', 'words');
INSERT INTO memp.tallies VALUES ('default', 5780761908476381407, 'project', 8.326671995736745e-08, 'session:s1', 'canonical', 1, 2, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -8945799156483706618, 'project', 2.51610305958132e-07, 'project:shop', 'canonical', 3, 20, 'episodic', '');
INSERT INTO memp.tallies VALUES ('default', -8945799156483706618, 'reference', 1.670140559029448e-08, 'project:shop', 'canonical', 1, 20, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -584800805342870412, 'project', 8.326671995736745e-08, 'project:shop', 'archived', 1, 2, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -4146793976764119058, 'user', 0, 'global:', 'canonical', 1, 4, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', 3839189471676208572, 'feedback', 2.081667998934186e-08, 'project:shop', 'pending', 1, 2, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -8945799156483706618, 'reference', 2.081667998934186e-08, 'project:shop', 'canonical', 1, 16, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -8945799156483706618, 'project', 8.326671995736745e-08, 'project:shop', 'canonical', 3, 116, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', -4146793976764119058, 'user', 2.081667998934186e-08, 'global:', 'canonical', 1, 2, 'semantic', '');
INSERT INTO memp.tallies VALUES ('default', 3481500725556780819, 'project', 8.326671995736745e-08, 'project:shop', 'turn', 1, 4, 'semantic', '');
ALTER TABLE ONLY memp.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (namespace, kind, key);
ALTER TABLE ONLY memp.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (product);
ALTER TABLE ONLY memp.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (namespace, label, key);
ALTER TABLE ONLY memp.postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (namespace, shelf, term, key) INCLUDE (count, length);
ALTER TABLE ONLY memp.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (namespace, shelf, type, decay, sector, embedder);
CREATE INDEX by_rank ON memp.entries USING btree (namespace, shelf, type, decay, rank DESC, key) WHERE (decay IS NOT NULL);
CREATE INDEX by_shelf_time ON memp.entries USING btree (namespace, shelf, created, key) WHERE (shelf IS NOT NULL);
CREATE INDEX by_time ON memp.entries USING btree (namespace, created, key) WHERE (created IS NOT NULL);
CREATE TRIGGER index_card AFTER INSERT OR DELETE OR UPDATE ON memp.entries FOR EACH ROW EXECUTE FUNCTION memp.index_card();
CREATE TRIGGER refuse_format_1 BEFORE INSERT OR DELETE OR UPDATE ON memp.entries FOR EACH STATEMENT WHEN (((current_setting('plan_cache_mode'::text) = 'force_generic_plan'::text) AND (current_setting('memp.format'::text, true) IS DISTINCT FROM '2'::text))) EXECUTE FUNCTION memp.refuse_format_1();
CREATE TRIGGER tally_deletes AFTER DELETE ON memp.entries REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION memp.tally();
CREATE TRIGGER tally_inserts AFTER INSERT ON memp.entries REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION memp.tally();
CREATE TRIGGER tally_updates AFTER UPDATE ON memp.entries REFERENCING OLD TABLE AS removed NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION memp.tally();
