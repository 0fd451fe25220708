-- Text is kept as bytes, since `text` refuses NUL. Names are indexed by their digests, since they can be too long
-- for an index. Times are microseconds since 1970, since a memory's may lie outside `timestamptz`.

CREATE SCHEMA IF NOT EXISTS tenter;

CREATE TABLE tenter.store (
    is_the_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_only_row),
    version integer NOT NULL,
    -- Changes with any project's description. A counter could repeat itself after a restore.
    registry_stamp text NOT NULL DEFAULT gen_random_uuid(),
    model text,
    dimensions integer
);
INSERT INTO tenter.store (version) VALUES (0);

CREATE TABLE tenter.projects (
    project integer PRIMARY KEY,
    -- JSON. The global notes have none.
    description bytea,
    memories bigint NOT NULL DEFAULT 0,
    -- Passages are numbered in order of arrival, and no number is used again.
    next_passage bigint NOT NULL DEFAULT 0,
    index_tried_at timestamptz NOT NULL DEFAULT 'epoch'
) WITH (fillfactor = 50);
INSERT INTO tenter.projects (project) VALUES (0);

-- The recallable memories of a project that are visible to the same readers. Audience 0 has no row: it is that of
-- hidden and replaced memories.
CREATE TABLE tenter.audiences (
    project integer,
    audience integer,
    holder bigint NOT NULL,
    is_personal boolean NOT NULL,
    is_bare_prompt boolean NOT NULL,
    passages bigint NOT NULL,
    terms bigint NOT NULL,
    PRIMARY KEY (project, audience)
) WITH (fillfactor = 50);

CREATE TABLE tenter.memories (
    project integer NOT NULL,
    audience integer NOT NULL,
    -- The number of its first passage.
    serial bigint NOT NULL,
    time bigint NOT NULL,
    holder bigint NOT NULL,
    -- The hash by which ranking finds its neighbours, or 0.
    conversation bigint NOT NULL,
    text_bytes integer NOT NULL,
    answer_at integer NOT NULL,
    asks boolean NOT NULL,
    is_bare_prompt boolean NOT NULL,
    is_pinned boolean NOT NULL,
    kind text COLLATE "C" NOT NULL,
    id bytea NOT NULL,
    session bytea,
    branch bytea,
    -- Of a lesson.
    error bytea,
    -- For each passage: its first byte, its end, and its length in terms.
    passages bytea NOT NULL,
    -- The hashes of its terms, by which its postings are found again.
    terms bytea NOT NULL,
    -- JSON, as in an export.
    record bytea NOT NULL,
    PRIMARY KEY (project, serial)
);
CREATE UNIQUE INDEX memories_by_id ON tenter.memories (id, project);
CREATE INDEX memories_by_time ON tenter.memories (project, kind, time, serial);
CREATE INDEX memories_by_holder ON tenter.memories (project, holder, kind, time, serial) WHERE kind IN ('turn', 'rule');
CREATE INDEX memories_by_session ON tenter.memories (project, session, kind, time, serial) WHERE session IS NOT NULL;
CREATE INDEX memories_by_branch ON tenter.memories (project, branch, kind, time, serial) WHERE branch IS NOT NULL;
CREATE INDEX memories_by_conversation ON tenter.memories (project, conversation, serial) WHERE conversation <> 0;
CREATE INDEX memories_by_error ON tenter.memories (project, error, serial) WHERE error IS NOT NULL;
CREATE INDEX memories_pinned ON tenter.memories (project, serial) WHERE is_pinned;

-- Each file that a memory changed is listed under its path, and under its name.
CREATE TABLE tenter.changes (
    project integer,
    serial bigint,
    time bigint NOT NULL,
    file bytea,
    -- For the views, in the row of the path.
    path text,
    PRIMARY KEY (project, serial, file)
);
CREATE INDEX changes_by_file ON tenter.changes (project, file, time, serial);

-- The passages of one block of numbers that have a term, packed as postings.rs describes.
CREATE TABLE tenter.postings (
    project integer,
    block integer,
    term bigint,
    entries bytea NOT NULL,
    PRIMARY KEY (project, term, block)
) WITH (fillfactor = 85, toast_tuple_target = 8160);
ALTER TABLE tenter.postings ALTER entries SET STORAGE EXTERNAL;

-- A large project gets an HNSW index of its own on its partition. Each index slows the planning of all queries of
-- its table, and so they are spread out. A parallel build would need more shared memory than a container has.
CREATE TABLE tenter.vectors (
    project integer,
    audience integer NOT NULL,
    passage bigint,
    serial bigint NOT NULL,
    embedding halfvec NOT NULL,
    -- The same in 8 bits a dimension, as ranking reads it.
    packed bytea NOT NULL,
    PRIMARY KEY (project, passage)
) PARTITION BY HASH (project);
ALTER TABLE tenter.vectors ALTER embedding SET STORAGE PLAIN, ALTER packed SET STORAGE PLAIN;
CREATE INDEX ON tenter.vectors (project, audience);
DO $$ BEGIN
    FOR part IN 0..15 LOOP
        EXECUTE format('CREATE TABLE tenter.vectors_%s PARTITION OF tenter.vectors
            FOR VALUES WITH (MODULUS 16, REMAINDER %1$s) WITH (parallel_workers = 0)', part);
    END LOOP;
END $$;

-- The passages that have no vector yet.
CREATE TABLE tenter.backlog (
    project integer,
    audience integer NOT NULL,
    passage bigint,
    serial bigint NOT NULL,
    time bigint NOT NULL,
    -- Until then it is left to the gateway that took it.
    taken_until timestamptz NOT NULL DEFAULT 'epoch',
    is_short boolean NOT NULL,
    has_failed boolean NOT NULL DEFAULT false,
    text bytea NOT NULL,
    PRIMARY KEY (project, passage)
);
CREATE INDEX backlog_by_urgency ON tenter.backlog (is_short, time, passage);

CREATE TABLE tenter.shelves (
    shelf integer,
    key bytea,
    value bytea NOT NULL,
    -- The ids of the memories that the value quotes, in hexadecimal.
    quotes text[] COLLATE "C",
    PRIMARY KEY (shelf, key)
) WITH (fillfactor = 80);
CREATE INDEX shelves_by_quote ON tenter.shelves USING gin (quotes) WHERE quotes IS NOT NULL;

-- ANALYZE would copy samples of these into the catalog, where forgetting does not reach.
ALTER TABLE tenter.memories ALTER record SET STATISTICS 0, ALTER terms SET STATISTICS 0;
ALTER TABLE tenter.changes ALTER path SET STATISTICS 0;
ALTER TABLE tenter.postings ALTER entries SET STATISTICS 0;
ALTER TABLE tenter.backlog ALTER text SET STATISTICS 0;
ALTER TABLE tenter.shelves ALTER value SET STATISTICS 0;
ALTER TABLE tenter.vectors ALTER embedding SET STATISTICS 0, ALTER packed SET STATISTICS 0;

-- The views are for people, and docs/postgres.md describes them. tenter itself reads none.
CREATE SCHEMA IF NOT EXISTS tenter_views;

-- Escaped backslashes are respelt first, so that only a real NUL becomes U+FFFD.
CREATE FUNCTION tenter_views.as_jsonb(bytes bytea) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
RETURN replace(replace(convert_from(bytes, 'UTF8'), E'\\\\', E'\\u005c'), E'\\u0000', E'\\ufffd')::jsonb;

CREATE FUNCTION tenter_views.as_time(microseconds bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN to_timestamp(greatest(microseconds / 1e6, -210866803200));

CREATE VIEW tenter_views.projects AS
SELECT project, coalesce(described ->> 'name', 'global') AS name, described ->> 'remote' AS remote, memories
FROM tenter.projects, LATERAL (SELECT tenter_views.as_jsonb(description) -> 'project' AS described) parsed;

CREATE VIEW tenter_views.memories AS
SELECT project, encode(id, 'hex') AS id, kind, tenter_views.as_time(time) AS time, fields ->> 'text' AS text,
    fields ->> 'session' AS session, fields ->> 'branch' AS branch, fields ->> 'holder' AS holder,
    audience <> 0 AS is_recallable, fields AS record
FROM tenter.memories, LATERAL (SELECT tenter_views.as_jsonb(record) AS fields) parsed;

CREATE VIEW tenter_views.changed_files AS
SELECT project, encode(id, 'hex') AS turn, path, tenter_views.as_time(memories.time) AS time
FROM tenter.changes JOIN tenter.memories USING (project, serial)
WHERE path IS NOT NULL AND kind = 'turn' AND audience <> 0;

-- A turn that changed more than 20 files is a sweep, and shows none to belong together.
CREATE VIEW tenter_views.changed_together AS
SELECT project, path, other_path, count(*) AS turns
FROM (SELECT project, array_agg(path) AS paths FROM tenter_views.changed_files
      GROUP BY project, turn HAVING count(*) <= 20) turns, unnest(paths) path, unnest(paths) other_path
WHERE path <> other_path
GROUP BY project, path, other_path;

-- A lesson was learnt in the last turn of its session that ran its fix.
CREATE VIEW tenter_views.lessons AS
SELECT project, encode(id, 'hex') AS id, tenter_views.as_time(time) AS time, fields ->> 'text' AS text,
    fields -> 'commands' ->> -1 AS fix,
    (SELECT encode(turn.id, 'hex') FROM tenter.memories turn
     WHERE turn.project = lesson.project AND turn.session = lesson.session AND turn.kind = 'turn'
         AND turn.holder = lesson.holder AND turn.time <= lesson.time AND turn.audience <> 0
         AND tenter_views.as_jsonb(turn.record) -> 'commands' ? (fields -> 'commands' ->> -1)
     ORDER BY turn.time DESC LIMIT 1) AS turn
FROM tenter.memories lesson, LATERAL (SELECT tenter_views.as_jsonb(record) AS fields) parsed
WHERE kind = 'lesson' AND audience <> 0;

CREATE VIEW tenter_views.replacements AS
SELECT project, id AS replaced, record ->> 'replaced_by' AS replaced_by
FROM tenter_views.memories WHERE NOT is_recallable AND record ? 'replaced_by';

CREATE VIEW tenter_views.stated_rules AS
SELECT project, id AS turn, rule
FROM tenter_views.memories, jsonb_array_elements_text(record -> 'rules') rule WHERE kind = 'turn';
