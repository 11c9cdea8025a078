-- The settings of the server that started last, so that commands on the database answer as it does. No secret is here.
CREATE TABLE server_settings (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
);

-- Test messages that a command asks the leader to send. `outcome` is empty until it has tried.
CREATE TABLE channel_tests (
    id TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    is_taken BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    asked_at BIGINT NOT NULL
);
