-- Format 2 follows each message from first sight to its end, in one record.
-- Times are milliseconds since 1970 in UTC, and 0 is "never".

-- Step: shut out older instances
-- Every write of format 1 starts by updating queue.epoch. Once that column has gone, an instance
-- that is still running can record nothing, and so takes and sends nothing more.
ALTER TABLE queue RENAME COLUMN epoch TO lease_epoch;
-- Each change of records raises the revision. It starts above any id, so that max_id can hold either.
ALTER TABLE queue ADD COLUMN revision bigint NOT NULL DEFAULT 1000000000000;
ALTER TABLE queue ADD COLUMN database_id text NOT NULL DEFAULT ''; -- differs in a restored or promoted copy
ALTER TABLE queue ADD COLUMN homes_version text NOT NULL DEFAULT ''; -- of the routes that message.home follows
ALTER TABLE queue ADD COLUMN backlog text NOT NULL DEFAULT '{}'; -- what an interrupted pass did not reach
ALTER TABLE queue ADD COLUMN readers text NOT NULL DEFAULT 'null'; -- since when each destination has had a reader
ALTER TABLE queue ADD COLUMN forgotten boolean NOT NULL DEFAULT false;
DROP TABLE instance;
-- An instance has a row for each queue that it serves.
CREATE TABLE instance (
    queue_id       bigint NOT NULL,
    id             text NOT NULL,
    heard_at       bigint NOT NULL,
    next_pass_at   bigint NOT NULL,
    fault          text NOT NULL,
    notices        text NOT NULL,
    open_dashboard boolean NOT NULL,
    PRIMARY KEY (queue_id, id)
);

-- Step: copy the parked messages
CREATE TABLE message (
    id            integer PRIMARY KEY AUTOINCREMENT, -- in the order of first sight
    queue_id      bigint NOT NULL,
    state         text NOT NULL CONSTRAINT message_state CHECK (state IN (
                      'waiting', 'retried', 'recovered', 'gone', 'poison', 'dead-letter', 'expired',
                      'replayed', 'replay-recovered', 'discarded', 'superseded')),
    parked_as     text NOT NULL DEFAULT '', -- poison or dead-letter, once it has been parked and so has its data
    key_hash      blob NOT NULL, -- of its key or, with none, of its body
    key           text NOT NULL,
    order_number  text NOT NULL,
    type          text NOT NULL,
    application   text NOT NULL,
    msg_id        blob NOT NULL,
    first_msg_id  blob NOT NULL DEFAULT x'', -- set once a consumer has changed it
    correl_id     blob NOT NULL,
    size          bigint NOT NULL,
    sha256        blob NOT NULL,
    body_hash     blob NOT NULL,
    expiry        bigint NOT NULL, -- the MQMD's: tenths of a second left, or -1
    reason        text NOT NULL,
    detail        text NOT NULL DEFAULT '',
    rule          text NOT NULL,
    attempts      bigint NOT NULL,
    retry_times   text NOT NULL,
    first_seen_at bigint NOT NULL,
    listed_at     bigint NOT NULL, -- when it was last parked or, if it never was, first seen
    changed_at    bigint NOT NULL, -- when it entered its state
    retried_at    bigint NOT NULL DEFAULT 0,
    due_at        bigint NOT NULL DEFAULT 0,
    came_back_at  bigint NOT NULL DEFAULT 0, -- after its last replay
    held          boolean NOT NULL DEFAULT false,
    edited_from   bigint NOT NULL DEFAULT 0,
    home          text NOT NULL DEFAULT '', -- where it was sent or would be; empty is the request queue
    addressed_to  text NOT NULL DEFAULT '', -- the destination of its dead-letter header, which a retry takes off
    token         blob NOT NULL DEFAULT x'', -- MQ's, while it waits
    fingerprint   bigint NOT NULL DEFAULT 0,
    epoch         bigint NOT NULL DEFAULT 0, -- of the lease that last saw or sent it
    send_order    bigint NOT NULL DEFAULT 0, -- its place among that lease's sends
    replay_job    bigint NOT NULL DEFAULT 0, -- the job that sent it, until it comes back
    revision      bigint NOT NULL DEFAULT 0, -- the queue's, when the record last changed
    history       text NOT NULL DEFAULT '', -- JSON Lines, only ever added to
    -- It is on the backout queue, or may come back there.
    followed      boolean GENERATED ALWAYS AS (
                      state IN ('waiting', 'retried', 'recovered', 'gone', 'replay-recovered')
                      OR state = 'replayed' AND came_back_at = 0) STORED
);

INSERT INTO message (id, queue_id, state, parked_as, key_hash, key, order_number, type, application, msg_id, correl_id,
                     size, sha256, body_hash, expiry, reason, detail, rule, attempts, retry_times, first_seen_at, listed_at,
                     changed_at, came_back_at, held, edited_from, replay_job, history)
SELECT p.id, p.queue_id, p.state, p.parked_as, CASE WHEN p.key_hash = zeroblob(32) THEN p.body_hash ELSE p.key_hash END,
       p.key, p.order_number, p.type, p.application, p.msg_id, p.correl_id,
       p.size, p.sha256, p.body_hash, p.expiry, p.reason, p.detail, p.rule, p.attempts, p.retry_times, p.first_seen_at, p.parked_at,
       coalesce(handled.at, p.parked_at), p.came_back_at, p.held, p.edited_from,
       CASE WHEN p.state = 'replayed' THEN coalesce(handled.job_id, 0) ELSE 0 END,
       CASE WHEN p.retry_times = '' THEN ''
            ELSE '{"kind":"attempt","at":' || replace(p.retry_times, ' ', '}' || char(10) || '{"kind":"attempt","at":') || '}' || char(10) END
       || '{"kind":"parked","at":' || p.parked_at || ',"reason":' || json_quote(p.reason) || ',"rule":' || json_quote(p.rule) || '}' || char(10)
FROM parked p LEFT JOIN (
    SELECT m.message_id, max(m.settled_at) AS at, max(m.job_id) AS job_id
    FROM job_member m JOIN job j ON j.id = m.job_id
    WHERE m.state = 'succeeded' AND j.kind IN ('replay', 'discard', 'restore') GROUP BY m.message_id
) handled ON handled.message_id = p.id
ORDER BY p.id;

-- Format 1 kept an edit's original as discarded, from where it could be restored and sent as well.
UPDATE message SET state = 'superseded', changed_at = (SELECT max(parked_at) FROM parked WHERE edited_from = message.id AND edited_from > 0)
WHERE id IN (SELECT edited_from FROM parked WHERE edited_from > 0)
  AND (state = 'discarded' OR state IN ('poison', 'dead-letter')
       AND id IN (SELECT edited_from FROM parked WHERE edited_from > 0 AND state = 'replayed'))
  AND NOT EXISTS (SELECT 1 FROM job_member m WHERE m.message_id = message.id AND m.state IN ('pending', 'in-doubt'));

-- The ids of deleted rows are not given out again.
DELETE FROM sqlite_sequence WHERE name = 'message';
INSERT INTO sqlite_sequence VALUES ('message', coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'parked'), 0));

-- Step: copy the retry counts
-- A key's count becomes one record, which the next message with that key continues.
INSERT INTO message (queue_id, state, key_hash, key, order_number, type, application, msg_id, correl_id, size, sha256, body_hash,
                     expiry, reason, rule, attempts, retry_times, first_seen_at, listed_at, changed_at, retried_at, history)
SELECT e.queue_id, CASE WHEN e.waiting THEN 'waiting' WHEN e.attempts > 0 THEN 'retried' ELSE 'gone' END,
       e.key_hash, e.key, e.order_number, e.type, e.application, e.msg_id, e.correl_id, e.size, e.sha256, e.sha256,
       -1, e.reason, e.rule, e.attempts, e.retry_times, e.first_seen_at, e.first_seen_at, e.seen_at, e.retried_at,
       CASE WHEN e.retry_times = '' THEN ''
            ELSE '{"kind":"attempt","at":' || replace(e.retry_times, ' ', '}' || char(10) || '{"kind":"attempt","at":') || '}' || char(10) END
FROM entry e WHERE e.ended_in = 0 ORDER BY e.first_seen_at;

-- Step: fingerprint the stored messages
-- Each form in which a message has been stored, by which an import knows it.
CREATE TABLE message_digest (
    digest     blob NOT NULL, -- SHA-256 of the descriptor and of the data's SHA-256
    message_id bigint NOT NULL,
    PRIMARY KEY (digest, message_id)
) WITHOUT ROWID;
INSERT INTO message_digest
SELECT boqd_digest(d.descriptor, p.sha256), p.id FROM parked p JOIN message_data d ON d.message_id = p.id ORDER BY 1;
CREATE INDEX message_digest_owner ON message_digest (message_id);

-- Step: drop the old tables
DROP VIEW poison_message;
DROP VIEW dead_letter_queue;
DROP VIEW parked_message;
DROP TABLE entry;
DROP TABLE parked;
DROP TABLE parked_group;
DROP VIEW tally;

-- Step: index the lists
CREATE INDEX message_by_state ON message (state, listed_at, id);
CREATE INDEX message_by_queue ON message (queue_id, state, listed_at, id);
-- The columns after id let a second filter be checked without reading rows.
CREATE INDEX message_by_reason ON message (state, reason, listed_at, id, queue_id, type, application) WHERE reason <> '';
CREATE INDEX message_by_type ON message (state, type, listed_at, id, queue_id, application);
CREATE INDEX message_by_application ON message (state, application, listed_at, id, queue_id, type);
CREATE INDEX message_by_rule ON message (state, rule, listed_at, id) WHERE rule <> '';
CREATE INDEX message_held ON message (state, held, listed_at, id) WHERE held;

-- Step: index the identifiers
CREATE INDEX message_key ON message (key_hash, followed);
CREATE INDEX message_token ON message (token) WHERE length(token) > 0;
CREATE INDEX message_order_number ON message (order_number) WHERE order_number <> '';
CREATE INDEX message_msg_id ON message (msg_id) WHERE length(msg_id) > 0;
CREATE INDEX message_first_msg_id ON message (first_msg_id) WHERE length(first_msg_id) > 0;
CREATE INDEX message_correl_id ON message (correl_id) WHERE length(correl_id) > 0;
CREATE INDEX message_edits ON message (edited_from) WHERE edited_from > 0;

-- Step: count the messages
-- Triggers keep these tallies, so that pages never count rows.
CREATE TABLE parked_group (
    state       text NOT NULL,
    queue_id    bigint NOT NULL,
    reason      text NOT NULL,
    rule        text NOT NULL,
    type        text NOT NULL,
    application text NOT NULL,
    held        boolean NOT NULL,
    home        text NOT NULL,
    day         bigint NOT NULL, -- of listed_at
    changed_day bigint NOT NULL, -- of changed_at
    messages    bigint NOT NULL,
    with_expiry bigint NOT NULL,
    bytes       bigint NOT NULL,
    PRIMARY KEY (state, queue_id, reason, rule, type, application, held, home, day, changed_day)
);
INSERT INTO parked_group
SELECT state, queue_id, reason, rule, type, application, held, home, listed_at / 86400000, changed_at / 86400000,
       count(*), count(*) FILTER (WHERE expiry >= 0), sum(size)
FROM message GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10;

-- SQLite has no procedures. An insert into this empty view counts one row in or out.
CREATE VIEW tally AS SELECT 0 AS step, state, queue_id, reason, rule, type, application, held, home, listed_at, changed_at, expiry, size FROM message WHERE false;
CREATE TRIGGER tally_row INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO parked_group VALUES (new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.home,
                                     new.listed_at / 86400000, new.changed_at / 86400000,
                                     new.step, new.step * (new.expiry >= 0), new.step * new.size)
    ON CONFLICT DO UPDATE SET messages = messages + excluded.messages, with_expiry = with_expiry + excluded.with_expiry,
                              bytes = bytes + excluded.bytes;
END;
CREATE TRIGGER tally_insert AFTER INSERT ON message BEGIN
    INSERT INTO tally VALUES (1, new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.home, new.listed_at, new.changed_at, new.expiry, new.size);
END;
CREATE TRIGGER tally_update AFTER UPDATE OF state, queue_id, reason, rule, type, application, held, home, listed_at, changed_at, expiry, size ON message BEGIN
    INSERT INTO tally VALUES (-1, old.state, old.queue_id, old.reason, old.rule, old.type, old.application, old.held, old.home, old.listed_at, old.changed_at, old.expiry, old.size);
    INSERT INTO tally VALUES (1, new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.home, new.listed_at, new.changed_at, new.expiry, new.size);
END;
CREATE TRIGGER tally_delete AFTER DELETE ON message BEGIN
    INSERT INTO tally VALUES (-1, old.state, old.queue_id, old.reason, old.rule, old.type, old.application, old.held, old.home, old.listed_at, old.changed_at, old.expiry, old.size);
END;

-- This stands in for foreign keys, which an operator's own client would not enforce.
CREATE TRIGGER cascade_delete AFTER DELETE ON message WHEN old.parked_as <> '' BEGIN
    DELETE FROM message_data WHERE message_id = old.id;
    DELETE FROM message_digest WHERE message_id = old.id;
    DELETE FROM unconfirmed WHERE message_id = old.id;
END;

-- What reports sum, which outlives the records.
CREATE TABLE daily_total (
    queue_id bigint NOT NULL,
    day      bigint NOT NULL,
    measure  text NOT NULL,
    attempts bigint NOT NULL, -- that a recovery took, and otherwise 0
    messages bigint NOT NULL,
    PRIMARY KEY (queue_id, day, measure, attempts)
);

-- Step: update the jobs
ALTER TABLE job DROP COLUMN uncounted;
ALTER TABLE job ADD COLUMN status_queue text NOT NULL DEFAULT ''; -- the destination that its status is about
ALTER TABLE job ADD COLUMN destinations text NOT NULL DEFAULT 'null';
ALTER TABLE job ADD COLUMN trial_left_at bigint NOT NULL DEFAULT 0; -- when its trial's messages were seen to have been read
-- SQLite adds a constraint only along with a column.
ALTER TABLE job ADD COLUMN came_back bigint NOT NULL DEFAULT 0 CONSTRAINT job_state CHECK (
    state IN ('preparing', 'running', 'paused', 'stopping', 'in-doubt') AND finished_at = 0
    OR state IN ('completed', 'failed', 'cancelled', 'timed-out') AND finished_at > 0);
ALTER TABLE job_member ADD COLUMN destination text; -- null is the message's home, found when it is sent
ALTER TABLE job_member ADD COLUMN came_back_at bigint NOT NULL DEFAULT 0;
ALTER TABLE replay_batch ADD COLUMN epoch bigint NOT NULL DEFAULT 0;

UPDATE job_member SET came_back_at = m.came_back_at
FROM message m WHERE m.came_back_at > 0 AND job_member.message_id = m.id AND job_member.job_id = m.replay_job;
UPDATE job SET came_back = (SELECT count(*) FROM job_member m WHERE m.job_id = job.id AND m.came_back_at > 0) WHERE kind = 'replay';
-- Format 1 counted a live job's members only now and then.
UPDATE job SET
    succeeded = (SELECT count(*) FROM job_member m WHERE m.job_id = job.id AND m.state = 'succeeded'),
    failed    = (SELECT count(*) FROM job_member m WHERE m.job_id = job.id AND m.state = 'failed'),
    cancelled = (SELECT count(*) FROM job_member m WHERE m.job_id = job.id AND m.state = 'cancelled'),
    in_doubt  = (SELECT count(*) FROM job_member m WHERE m.job_id = job.id AND m.state = 'in-doubt')
WHERE finished_at = 0 AND kind <> 'import';

-- Step: create the views for operators' own SQL
CREATE VIEW parked AS
SELECT id, queue_id, CASE WHEN state = 'replay-recovered' THEN 'replayed' ELSE state END AS state, parked_as, key_hash, key,
       order_number, type, application, msg_id, correl_id, size, sha256, body_hash, reason, detail, rule, attempts,
       first_seen_at, retry_times, listed_at AS parked_at, expiry, edited_from, held, came_back_at
FROM message WHERE state NOT IN ('waiting', 'retried', 'recovered', 'gone');

CREATE VIEW entry AS
SELECT id, key_hash, queue_id, key, order_number, type, application, msg_id, correl_id, size, sha256, attempts,
       first_seen_at, retry_times, retried_at, changed_at AS seen_at, state = 'waiting' AS waiting, reason, rule, state
FROM message WHERE state IN ('waiting', 'retried', 'recovered', 'gone');

CREATE VIEW parked_message AS
SELECT p.id, q.queue_manager, q.name AS backout_queue, p.state, p.key, p.order_number, p.type, p.application,
       p.reason, p.detail, p.attempts, datetime(p.parked_at / 1000, 'unixepoch') AS parked_at, p.size, d.descriptor, d.data
FROM parked p JOIN queue q ON q.id = p.queue_id JOIN message_data d ON d.message_id = p.id;

CREATE VIEW poison_message AS SELECT * FROM parked_message WHERE state = 'poison';
CREATE VIEW dead_letter_queue AS SELECT * FROM parked_message WHERE state = 'dead-letter';

-- Step: let webhooks summarise
ALTER TABLE webhook_cursor ADD COLUMN pending text NOT NULL DEFAULT 'null'; -- the alert that is being sent
ALTER TABLE webhook_cursor ADD COLUMN streak text NOT NULL DEFAULT 'null'; -- parking that has not stopped yet

-- Step: sum up the tallies
-- PostgreSQL keeps these as tables. Here triggers run for each row, and more tables would slow every write.
CREATE VIEW tally_by_kind AS
SELECT state, queue_id, reason, rule, type, application, held, home, messages, with_expiry, bytes FROM parked_group;
CREATE VIEW tally_by_day AS
SELECT state, queue_id, held, home, day, changed_day, messages, with_expiry, bytes FROM parked_group;
CREATE VIEW tally_by_value AS
SELECT 'reason' AS dimension, reason AS value, state, queue_id, held, home, day, messages, with_expiry, bytes FROM parked_group
UNION ALL SELECT 'rule', rule, state, queue_id, held, home, day, messages, with_expiry, bytes FROM parked_group
UNION ALL SELECT 'type', type, state, queue_id, held, home, day, messages, with_expiry, bytes FROM parked_group
UNION ALL SELECT 'application', application, state, queue_id, held, home, day, messages, with_expiry, bytes FROM parked_group;
