-- Times are microseconds since the Unix epoch. Keep in step with ../postgres.

CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    workspace_id BIGINT NOT NULL,
    recorded_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    body BLOB NOT NULL,
    hash BLOB NOT NULL
);

CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are immutable'); END;

CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are immutable'); END;

-- One row, which every writer locks first. `revision` counts commits and `generation` counts rebuilds.
CREATE TABLE log_head (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    position BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    generation BIGINT NOT NULL
);
INSERT INTO log_head VALUES (1, 0, 0, 0);

-- What must stay out of the log, because it changes with every poll or may hold a secret.
CREATE TABLE latest (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    revision BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, subject)
);
CREATE INDEX latest_by_revision ON latest (revision);

CREATE TABLE target_labels (
    target_id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- Which data was stale when an inventory was exported, where any was.
CREATE TABLE exports (
    position BIGINT NOT NULL,
    exported_at BIGINT NOT NULL,
    silences TEXT NOT NULL,
    PRIMARY KEY (position, exported_at)
);

-- The API requests that would change what the bootstrap file declares.
CREATE TABLE bootstrap_locks (
    request TEXT PRIMARY KEY
);

-- The checksum is of all the parts together.
CREATE TABLE checkpoints (
    fold_version BIGINT NOT NULL,
    part BIGINT NOT NULL DEFAULT 0,
    checksum BLOB NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (fold_version, part)
);

-- The URL and the secret are encrypted, and empty for none.
CREATE TABLE channels (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    host TEXT NOT NULL,
    recipients TEXT NOT NULL,
    sealed_url TEXT NOT NULL,
    sealed_secret TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- `position` is the rule's cursor over the log. Deleted rules stay, so that no id is given twice.
CREATE TABLE notification_rules (
    id BIGINT PRIMARY KEY,
    terms TEXT NOT NULL,
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    deleted_at BIGINT
);

-- What has been gathered for each rule's next digest.
CREATE TABLE notification_digests (
    rule_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    gathered_at BIGINT NOT NULL,
    news TEXT NOT NULL,
    PRIMARY KEY (rule_id, position)
);

-- The outbox. A message waits while it has a `due_at`, where 0 means at once.
CREATE TABLE notification_deliveries (
    id BIGINT PRIMARY KEY,
    channel_id TEXT NOT NULL,
    summary TEXT NOT NULL,
    items BIGINT NOT NULL,
    status TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    error TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempted_at BIGINT,
    due_at BIGINT,
    message TEXT NOT NULL
);
CREATE INDEX deliveries_by_channel ON notification_deliveries (channel_id, id);
CREATE INDEX deliveries_that_wait ON notification_deliveries (channel_id, id) WHERE due_at IS NOT NULL;

CREATE TABLE leader (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
INSERT INTO leader VALUES (1, '', 0);

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT,
    oidc_issuer TEXT,
    oidc_subject TEXT,
    role TEXT NOT NULL,
    -- 1 while the identity provider's groups decide the role.
    role_follows_groups BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    last_sign_in_at BIGINT,
    UNIQUE (oidc_issuer, oidc_subject)
);

-- The audit trail still names them.
CREATE TABLE former_users (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL
);

-- Invitations and sign-in links.
CREATE TABLE user_links (
    token_hash TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    made_by TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE password_attempts (
    scope TEXT PRIMARY KEY,
    first_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL
);

-- The audit trail's changes that are not events. Each was made when the log ended at `after_position`.
CREATE TABLE audit_notes (
    serial BIGINT PRIMARY KEY,
    after_position BIGINT NOT NULL,
    recorded_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT
);
CREATE INDEX events_by_people ON events (position) WHERE actor <> 'system' AND actor NOT LIKE 'agent:%';

CREATE TABLE setup_links (
    token_hash TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
);

-- No user means the person who ran `goliash try` or `goliash demo`.
CREATE TABLE sign_ins (
    token_hash TEXT PRIMARY KEY,
    user_id TEXT REFERENCES users (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    last_used_at BIGINT NOT NULL
);

-- Revoked tokens stay, because events name them as actors.
CREATE TABLE api_tokens (
    id TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

CREATE TABLE agent_tokens (
    token_hash TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL,
    serial BIGINT NOT NULL,
    first_used_at BIGINT,
    UNIQUE (agent_id, serial)
);

CREATE TABLE display_links (
    token_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- What GitHub last said about a repository's releases. It names people, so it is not in the log.
CREATE TABLE release_notes (
    repository TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
