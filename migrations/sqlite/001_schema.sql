-- +goose Up
-- Times are milliseconds since 1970 in UTC, and 0 is "never".

CREATE TABLE queue (
    id                integer PRIMARY KEY AUTOINCREMENT,
    queue_manager     text NOT NULL,
    name              text NOT NULL,
    uid               blob NOT NULL, -- marks this database's receipts
    profile           text NOT NULL DEFAULT '{}',
    request_queue     text NOT NULL DEFAULT '',
    epoch             bigint NOT NULL DEFAULT 0,
    worker            text NOT NULL DEFAULT '',
    paused            boolean NOT NULL DEFAULT false,
    pass_requested    boolean NOT NULL DEFAULT false,
    backouts          boolean NOT NULL DEFAULT false, -- some message may have a BackoutCount above zero
    last_tick         bigint NOT NULL DEFAULT 0,
    last_pass         text NOT NULL DEFAULT '{}',
    last_complete_at  bigint NOT NULL DEFAULT 0,
    last_good_at      bigint NOT NULL DEFAULT 0,
    last_expiry_at    bigint NOT NULL DEFAULT 0,
    unannounced       bigint NOT NULL DEFAULT 0, -- rows parked since the last messages.parked event
    guard             text NOT NULL DEFAULT '{}',
    fault             text NOT NULL DEFAULT 'null',
    notices           text NOT NULL DEFAULT 'null',
    announced_blocked boolean NOT NULL DEFAULT false,
    UNIQUE (queue_manager, name)
);

CREATE TABLE instance (
    id           text PRIMARY KEY,
    queue_id     bigint NOT NULL REFERENCES queue,
    heard_at     bigint NOT NULL,
    next_pass_at bigint NOT NULL,
    fault        text NOT NULL
);

CREATE TABLE entry (
    key_hash      blob NOT NULL,
    queue_id      bigint NOT NULL,
    key           text NOT NULL,
    order_number  text NOT NULL,
    type          text NOT NULL,
    application   text NOT NULL,
    msg_id        blob NOT NULL,
    correl_id     blob NOT NULL,
    size          bigint NOT NULL,
    sha256        blob NOT NULL,
    attempts      bigint NOT NULL,
    first_seen_at bigint NOT NULL,
    retry_times   text NOT NULL,
    retried_at    bigint NOT NULL,
    seen_at       bigint NOT NULL,
    charged_in    bigint NOT NULL, -- epoch of the pass that last spent an attempt
    charged_body  bigint NOT NULL, -- the start of the hash of the body that spent it
    ended_in      bigint NOT NULL, -- epoch of the pass that ended the budget, or 0
    waiting       boolean NOT NULL,
    reason        text NOT NULL,
    rule          text NOT NULL,
    PRIMARY KEY (key_hash, queue_id)
);
CREATE INDEX entry_waiting ON entry (first_seen_at, key_hash, queue_id) WHERE waiting;
CREATE INDEX entry_order_number ON entry (order_number) WHERE waiting;
CREATE INDEX entry_msg_id ON entry (msg_id) WHERE waiting;
CREATE INDEX entry_correl_id ON entry (correl_id) WHERE waiting;

CREATE TABLE parked (
    id            integer PRIMARY KEY AUTOINCREMENT,
    queue_id      bigint NOT NULL,
    state         text NOT NULL CONSTRAINT parked_state CHECK (state IN ('poison', 'dead-letter', 'replayed', 'discarded')),
    parked_as     text NOT NULL, -- poison or dead-letter: decides expiry, and where an undone discard returns
    key_hash      blob NOT NULL,
    key           text NOT NULL,
    order_number  text NOT NULL,
    type          text NOT NULL,
    application   text NOT NULL,
    msg_id        blob NOT NULL,
    correl_id     blob NOT NULL,
    size          bigint NOT NULL,
    sha256        blob NOT NULL,
    body_hash     blob NOT NULL,
    reason        text NOT NULL,
    detail        text NOT NULL,
    rule          text NOT NULL,
    attempts      bigint NOT NULL,
    first_seen_at bigint NOT NULL,
    retry_times   text NOT NULL,
    parked_at     bigint NOT NULL,
    expiry        bigint NOT NULL, -- the MQMD's: tenths of a second left at parking, or -1
    edited_from   bigint NOT NULL,
    origin        blob NOT NULL, -- SHA-256 of the imported file, or empty
    position      bigint NOT NULL,
    held          boolean NOT NULL DEFAULT false,
    came_back_at  bigint NOT NULL DEFAULT 0
);
CREATE INDEX parked_by_state ON parked (state, parked_at, id);
CREATE INDEX parked_by_queue ON parked (queue_id, state, parked_at, id);
-- The columns after id let a second filter be checked without reading rows.
CREATE INDEX parked_by_reason ON parked (state, reason, parked_at, id, queue_id, type, application);
CREATE INDEX parked_by_type ON parked (state, type, parked_at, id, queue_id, application);
CREATE INDEX parked_by_application ON parked (state, application, parked_at, id, queue_id, type);
CREATE INDEX parked_by_rule ON parked (state, rule, parked_at, id) WHERE rule <> '';
CREATE INDEX parked_held ON parked (state, held, parked_at, id) WHERE held;
CREATE INDEX parked_key ON parked (key_hash);
CREATE INDEX parked_order_number ON parked (order_number) WHERE order_number <> '';
CREATE INDEX parked_msg_id ON parked (msg_id) WHERE length(msg_id) > 0;
CREATE INDEX parked_correl_id ON parked (correl_id) WHERE length(correl_id) > 0;
CREATE INDEX parked_edits ON parked (edited_from) WHERE edited_from > 0;
CREATE INDEX parked_away ON parked (body_hash) WHERE state || '' = 'replayed' AND came_back_at = 0;
CREATE UNIQUE INDEX parked_imported ON parked (origin, position, queue_id) WHERE length(origin) > 0;

CREATE TABLE message_data (
    message_id integer PRIMARY KEY,
    descriptor blob NOT NULL, -- a version 2 MQMD, little-endian
    data       blob NOT NULL
);

-- Rows whose MQ commit is not known to have happened.
CREATE TABLE unconfirmed (
    message_id    integer PRIMARY KEY,
    queue_id      bigint NOT NULL,
    fingerprint   blob NOT NULL,
    token         blob NOT NULL,
    backout_count bigint NOT NULL,
    backed_out_twins bigint NOT NULL
);

-- Triggers keep these tallies, so that pages never count rows.
CREATE TABLE parked_group (
    state       text NOT NULL,
    queue_id    bigint NOT NULL,
    reason      text NOT NULL,
    rule        text NOT NULL,
    type        text NOT NULL,
    application text NOT NULL,
    held        boolean NOT NULL,
    day         bigint NOT NULL, -- of parked_at
    messages    bigint NOT NULL,
    with_expiry bigint NOT NULL,
    bytes       bigint NOT NULL,
    max_id      bigint NOT NULL, -- of any row that has been in the group
    PRIMARY KEY (state, queue_id, reason, rule, type, application, held, day)
);

-- SQLite has no procedures. An insert into this empty view counts one row in or out.
CREATE VIEW tally AS SELECT 0 AS step, id, state, queue_id, reason, rule, type, application, held, expiry, size, parked_at FROM parked WHERE false;
-- +goose StatementBegin
CREATE TRIGGER tally_row INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO parked_group VALUES (new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.parked_at / 86400000,
                                     new.step, new.step * (new.expiry >= 0), new.step * new.size, new.id)
    ON CONFLICT DO UPDATE SET messages = messages + excluded.messages, with_expiry = with_expiry + excluded.with_expiry,
                              bytes = bytes + excluded.bytes, max_id = max(max_id, excluded.max_id);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER tally_insert AFTER INSERT ON parked BEGIN
    INSERT INTO tally VALUES (1, new.id, new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.expiry, new.size, new.parked_at);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER tally_update AFTER UPDATE ON parked BEGIN
    INSERT INTO tally VALUES (-1, old.id, old.state, old.queue_id, old.reason, old.rule, old.type, old.application, old.held, old.expiry, old.size, old.parked_at);
    INSERT INTO tally VALUES (1, new.id, new.state, new.queue_id, new.reason, new.rule, new.type, new.application, new.held, new.expiry, new.size, new.parked_at);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER tally_delete AFTER DELETE ON parked BEGIN
    INSERT INTO tally VALUES (-1, old.id, old.state, old.queue_id, old.reason, old.rule, old.type, old.application, old.held, old.expiry, old.size, old.parked_at);
END;
-- +goose StatementEnd

-- This stands in for foreign keys, which an operator's own client would not enforce.
-- +goose StatementBegin
CREATE TRIGGER cascade_delete AFTER DELETE ON parked BEGIN
    DELETE FROM message_data WHERE message_id = old.id;
    DELETE FROM unconfirmed WHERE message_id = old.id;
END;
-- +goose StatementEnd

CREATE TABLE job (
    id          integer PRIMARY KEY AUTOINCREMENT,
    queue_id    bigint NOT NULL REFERENCES queue,
    kind        text NOT NULL,
    state       text NOT NULL,
    ending_as   text NOT NULL DEFAULT '',
    status      text NOT NULL DEFAULT '',
    options     text NOT NULL,
    actor       text NOT NULL,
    note        text NOT NULL,
    total       bigint NOT NULL DEFAULT 0,
    succeeded   bigint NOT NULL DEFAULT 0,
    failed      bigint NOT NULL DEFAULT 0,
    cancelled   bigint NOT NULL DEFAULT 0,
    in_doubt    bigint NOT NULL DEFAULT 0,
    skipped     bigint NOT NULL DEFAULT 0,
    with_expiry bigint NOT NULL DEFAULT 0,
    trial_over  boolean NOT NULL DEFAULT false,
    uncounted   boolean NOT NULL DEFAULT false, -- members changed since the coordinator counted
    created_at  bigint NOT NULL,
    progress_at bigint NOT NULL,
    not_before  bigint NOT NULL DEFAULT 0,
    finished_at bigint NOT NULL DEFAULT 0
);
CREATE INDEX job_live ON job (queue_id) WHERE finished_at = 0;

CREATE TABLE job_member (
    job_id     bigint NOT NULL,
    message_id bigint, -- null for a record that an import refused
    line       bigint NOT NULL DEFAULT 0,
    state      text NOT NULL,
    reason     text NOT NULL DEFAULT '',
    settled_at bigint NOT NULL DEFAULT 0
);
CREATE INDEX job_member_by_state ON job_member (job_id, state, message_id);
-- A row is in one live job at most.
CREATE UNIQUE INDEX job_member_once ON job_member
    (message_id, (CASE WHEN state IN ('pending', 'in-doubt') THEN 0 ELSE job_id END));

-- A batch that may or may not have gone out: the job's pending members from first_id to last_id.
CREATE TABLE replay_batch (
    receipt       blob PRIMARY KEY,
    job_id        bigint NOT NULL REFERENCES job,
    first_id      bigint NOT NULL,
    last_id       bigint NOT NULL,
    has_receipt   boolean NOT NULL,
    queue_manager text NOT NULL -- its identifier, which differs between two of one name
);

-- The audit log, and the outbox that webhooks read.
CREATE TABLE event (
    id       integer PRIMARY KEY AUTOINCREMENT,
    queue_id bigint NOT NULL REFERENCES queue,
    at       bigint NOT NULL,
    type     text NOT NULL,
    actor    text NOT NULL,
    note     text NOT NULL,
    job_id   bigint NOT NULL,
    data     text NOT NULL
);
CREATE INDEX event_by_queue ON event (queue_id, id);

CREATE TABLE webhook_cursor (
    queue_id   bigint NOT NULL REFERENCES queue,
    webhook    text NOT NULL,
    event_id   bigint NOT NULL,
    failures   bigint NOT NULL DEFAULT 0,
    not_before bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (queue_id, webhook)
);

CREATE TABLE activity (
    queue_id bigint NOT NULL,
    minute   bigint NOT NULL,
    retried  bigint NOT NULL,
    parked   bigint NOT NULL,
    PRIMARY KEY (queue_id, minute)
);

CREATE TABLE secret (
    name  text PRIMARY KEY,
    value blob NOT NULL
);

CREATE VIEW parked_message AS
SELECT p.id, q.queue_manager, q.name AS backout_queue, p.state, p.key, p.order_number, p.type, p.application,
       p.reason, p.detail, p.attempts, datetime(p.parked_at / 1000, 'unixepoch') AS parked_at, p.size, d.descriptor, d.data
FROM parked p JOIN queue q ON q.id = p.queue_id JOIN message_data d ON d.message_id = p.id;

CREATE VIEW poison_message AS SELECT * FROM parked_message WHERE state = 'poison';
CREATE VIEW dead_letter_queue AS SELECT * FROM parked_message WHERE state = 'dead-letter';
