-- A revoked one stays, since the agents that it brought in may come back with it.
CREATE TABLE enrolments (
    id TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    environment_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

CREATE TABLE enrolled_agents (
    agent_id TEXT PRIMARY KEY,
    enrolment_id TEXT NOT NULL
);

CREATE TABLE badges (
    token_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    service TEXT NOT NULL,
    component TEXT,
    app TEXT,
    environment_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
